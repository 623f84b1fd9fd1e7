// What the emulated boards' C files need from each other.
#pragma once

#include <stdint.h>

// SHARED_MEMORY is 16 MiB of RAM that the host backs with a file: the flash, spare RAM, then the settings.
#define FLASH ((uint8_t *)SHARED_MEMORY)
#define SPARE_RAM (FLASH + (8 << 20))
#define SPARE_RAM_SIZE (7 << 20)
#define SETTINGS ((const settings_t *)(SPARE_RAM + SPARE_RAM_SIZE))

typedef struct {
    uint32_t heap_size;
    uint32_t flash_size;
} settings_t;

// While Python runs, the console is checked for Ctrl-C this often.
#define BUSY_TICK_MS (10)

// cpu_arm.c or cpu_rv32.c
uint64_t cpu_nanoseconds(void); // Under -icount shift=0, an instruction takes one.
void cpu_tick_every(unsigned ms); // Calls console_receive() from an interrupt; 0 stops that.
int cpu_semihost(int operation, const void *arguments);

// console.c
void console_open(void);
void console_receive(void);
__attribute__((noreturn)) void console_halt(const char *format, ...);

// boot.c
__attribute__((noreturn)) void boot(void);

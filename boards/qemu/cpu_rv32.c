// Start-up, traps and timers for QEMU's RISC-V virt machine.
#include "board.h"

#define MTIMECMP (*(volatile uint64_t *)0x2004000)
#define MTIME ((volatile uint32_t *)0x200bff8)

#define MIE_TIMER (1 << 7)
#define MSTATUS_MIE (1 << 3)
#define MCAUSE_ILLEGAL_INSTRUCTION (2)
#define MCAUSE_TIMER (0x80000007)
#define NANOSECONDS_PER_COUNT (100)

#define READ_CSR(name) ({ uint32_t value; __asm volatile ("csrr %0, " #name : "=r" (value)); value; })

static uint32_t counts_per_tick;

static uint64_t counts(void) {
    uint32_t high, low;
    do {
        high = MTIME[1];
        low = MTIME[0];
    } while (high != MTIME[1]);
    return (uint64_t)high << 32 | low;
}

uint64_t cpu_nanoseconds(void) {
    return counts() * NANOSECONDS_PER_COUNT;
}

void cpu_tick_every(unsigned ms) {
    __asm volatile ("csrc mie, %0" : : "r" (MIE_TIMER) : "memory");
    if (ms) {
        counts_per_tick = ms * (1000000 / NANOSECONDS_PER_COUNT);
        MTIMECMP = counts() + counts_per_tick;
        __asm volatile ("csrs mie, %0" : : "r" (MIE_TIMER) : "memory");
    }
}

int cpu_semihost(int operation, const void *arguments) {
    register int a0 __asm("a0") = operation;
    register const void *a1 __asm("a1") = arguments;
    // QEMU recognises these three instructions only uncompressed and within one page.
    __asm volatile (
        ".balign 16\n .option push\n .option norvc\n"
        "slli zero, zero, 31\n ebreak\n srai zero, zero, 7\n"
        ".option pop"
        : "+r" (a0) : "r" (a1) : "memory");
    return a0;
}

__attribute__((interrupt, aligned(4))) static void trap(void) {
    uint32_t cause = READ_CSR(mcause);
    if (cause != MCAUSE_TIMER) {
        console_halt("hard fault: %s at pc=0x%08x (mcause=%u, mtval=0x%08x)",
            cause == MCAUSE_ILLEGAL_INSTRUCTION ? "illegal instruction" : "bad address or state",
            READ_CSR(mepc), cause, READ_CSR(mtval));
    }
    MTIMECMP = counts() + counts_per_tick;
    console_receive();
}

__attribute__((used)) static void start(void) {
    __asm volatile ("csrw mtvec, %0\n csrs mstatus, %1" : : "r" (trap), "r" (MSTATUS_MIE));
    boot();
}

__attribute__((naked, section(".entry"))) void cpu_reset(void) {
    __asm volatile ("la sp, stack_top\n tail start");
}

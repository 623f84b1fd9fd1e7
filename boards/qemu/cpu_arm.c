// Start-up, faults and timers for the Cortex-M cores of QEMU's MPS2 machines.
#include "board.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define TIMER_CONTROL REGISTER(0x40000000)
#define TIMER_VALUE REGISTER(0x40000004)
#define TIMER_RELOAD REGISTER(0x40000008)
#define SYSTICK_CONTROL REGISTER(0xe000e010)
#define SYSTICK_RELOAD REGISTER(0xe000e014)
#define SYSTICK_VALUE REGISTER(0xe000e018)
#define CCR REGISTER(0xe000ed14)
#define CFSR REGISTER(0xe000ed28)
#define CPACR REGISTER(0xe000ed88)

#define CCR_UNALIGN_TRP (1 << 3)
#define CFSR_UNDEFINSTR (1 << 16)
#define CFSR_UNALIGNED (1 << 24)
#define NANOSECONDS_PER_COUNT (40)

uint64_t cpu_nanoseconds(void) {
    static uint64_t counts;
    __asm volatile ("cpsid i" ::: "memory");
    counts += (uint32_t)(~TIMER_VALUE - (uint32_t)counts);
    uint64_t now = counts;
    __asm volatile ("cpsie i" ::: "memory");
    return now * NANOSECONDS_PER_COUNT;
}

void cpu_tick_every(unsigned ms) {
    SYSTICK_CONTROL = 0;
    if (ms) {
        SYSTICK_RELOAD = ms * (1000000 / NANOSECONDS_PER_COUNT) - 1;
        SYSTICK_VALUE = 0;
        SYSTICK_CONTROL = 7; // enabled, interrupting, on the CPU clock
    }
}

int cpu_semihost(int operation, const void *arguments) {
    register int r0 __asm("r0") = operation;
    register const void *r1 __asm("r1") = arguments;
    __asm volatile ("bkpt 0xab" : "+r" (r0) : "r" (r1) : "memory");
    return r0;
}

static void tick(void) {
    cpu_nanoseconds(); // so that no wrap of the 32-bit timer goes unseen
    console_receive();
}

__attribute__((used)) static void report_fault(const uint32_t *frame) {
    const char *cause = CFSR & CFSR_UNALIGNED ? "unaligned access"
        : CFSR & CFSR_UNDEFINSTR ? "illegal instruction" : "bad address or state";
    console_halt("hard fault: %s at pc=0x%08x (lr=0x%08x, CFSR=0x%08x)", cause, frame[6], frame[5], CFSR);
}

__attribute__((naked)) static void fault(void) {
    __asm volatile ("mov r0, sp\n bl report_fault");
}

void cpu_reset(void) {
    #ifdef __ARM_FP
    CPACR |= 0xf << 20;
    __asm volatile ("dsb\n isb");
    #endif
    #ifndef __ARM_FEATURE_UNALIGNED
    CCR |= CCR_UNALIGN_TRP; // QEMU's core is an M3, which would allow what an M0+ does not
    #endif
    TIMER_RELOAD = UINT32_MAX;
    TIMER_CONTROL = 1;
    boot();
}

extern char stack_top[];

__attribute__((used, section(".entry"))) static const void *const vectors[16] = {
    stack_top, cpu_reset, [2 ... 14] = fault, tick,
};

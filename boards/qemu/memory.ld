/* QEMU loads every section in place into zeroed RAM, so start-up has nothing to copy or clear. */
ENTRY(cpu_reset)

SECTIONS
{
    . = CODE_START;
    .text : { KEEP(*(.entry)) *(.text*) *(.rodata* .srodata*) }
    .ARM.exidx : { *(.ARM.exidx*) }

    . = DATA_START;
    .data : { *(.data* .sdata*) }
    .bss : { *(.bss* .sbss* COMMON) }

    /* On pages of its own: QEMU is slow to write to a page that also holds native code. */
    heap_start = ALIGN(4096);
    stack_top = DATA_START + 4M;
}

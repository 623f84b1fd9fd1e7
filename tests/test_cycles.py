"""The benchmarks' estimate of cycles, on a trace that is small enough to count by hand."""

import runpy
from pathlib import Path

TRACE = """
IN: emulator_start
0x00000100:  b510       push     {r4, lr}
Trace 0: 0xa [0/00000100/0/0] emulator_start
IN:
0x00000102:  6801       ldr      r1, [r0]
0x00000104:  6842       ldr      r2, [r0, #4]
0x00000106:  e9d0 3402  ldrd     r3, r4, [r0, #8]
0x0000010a:  d1fa       bne      #0x102
Trace 0: 0xb [0/00000102/0/0]
Trace 0: 0xb [0/00000102/0/0]
Stopped execution of TB chain before 0xb [00000102]
Trace 0: 0xb [0/00000102/0/0]
IN: emulator_stop
0x0000010c:  4770       bx       lr
Trace 0: 0xc [0/0000010c/0/0] emulator_stop
Trace 0: 0xa [0/00000100/0/0] emulator_start
"""


def test_a_loop_that_runs_twice():
    read_trace = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks/cycles.py"))["read_trace"]
    trace = read_trace(TRACE.splitlines())
    assert trace.instructions() == 9
    assert trace.cycles() == 3 + 2 * (2 + 1 + 3 + 1) + 2

"""A pair that is to run on this computer only, and so has no budget to meet."""

from sipnn_tools.pair import Pair
from sipnn_tools.param_lines import to_lines
from sipnn_tools.plan.planner import plan
from sipnn_tools.program import Program
from sipnn_tools.write.pair import write_pair


def unbudgeted_pair(program: Program, input_rows: bool = False) -> Pair:
    lines = to_lines(program, input_rows)
    return write_pair(program, lines, plan(lines))

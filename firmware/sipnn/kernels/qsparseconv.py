from ..language import ptr8, ptr32, ptrf
from ._convolution import convolve
from ._patch import OFFSET


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    convolve(op, a8, a32, w8, w32, op[OFFSET])

from ...language import ptr8, ptr32, ptrf
from ._tiling import convolve_in_tiles


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    convolve_in_tiles(op, a8, w8, 0)

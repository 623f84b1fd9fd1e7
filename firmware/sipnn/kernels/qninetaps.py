"""Only its tuned variant differs from the general depthwise convolution."""

from ..language import ptr8, ptr32, ptrf
from .qdepthwise import run as run_depthwise


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    run_depthwise(op, a8, a32, af, w8, w32, wf)

"""The ids of layers that only the host reads, or of which it reads more options than a board does."""

from sipnn.layers.ncnn import ids

_HOST_ONLY = """\
Input - 0:w 1:h 11:d 2:c 30:hint=[]
Split -
Noop -
Bias - 0:size
Power - 0:power=1. 1:scale=1. 2:shift=0.
Exp - 0:base=-1. 1:scale=1. 2:shift=0.
Log - +Exp
BNLL -
"""
TABLE = ids.TABLE.replace("8:int8=!0", "8:int8").replace("18:quantize_term=!0", "18:int8") + _HOST_ONLY

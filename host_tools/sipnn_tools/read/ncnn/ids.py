"""The ids of layers that only the host reads, or of which it reads more options than a board does."""

from sipnn.layers.ncnn import ids

_WITH_INT8 = ids.TABLE.replace("8:int8=!0", "8:int8").replace("18:quantize_term=!0", "18:int8")
_HOST_ONLY = """\
Input - 0:w 1:h 11:d 2:c 30:hint=[]
Split -
Noop -
Deconvolution1D - 0:out 1:kernel_w 2:dilation_w=1 3:stride_w=1 4:pad_left 15:pad_right=@pad_left 18:extra_w \
20:out_w 5:bias 6:weight_count 9:activation 10:activation_params=[.] 28:dynamic_weight=!0
DeconvolutionDepthWise1D - +Deconvolution1D 7:group=1
Deconvolution - +Deconvolution1D 11:kernel_h=@kernel_w 12:dilation_h=@dilation_w 13:stride_h=@stride_w \
14:pad_top=@pad_left 16:pad_bottom=@pad_top 19:extra_h=@extra_w 21:out_h=@out_w
DeconvolutionDepthWise - +Deconvolution 7:group=1
MultiHeadAttention - 0:size 1:heads=1 2:weight_count 3:key_width=@size 4:value_width=@size 5:attn_mask=!0 \
6:scale=0. 7:kv_cache=!0 18:int8
InstanceNorm - 0:channels 1:eps=.001 2:affine=1
GroupNorm - 0:group=1 1:channels 2:eps=.001 3:affine=1
RMSNorm - +LayerNorm
Normalize - 0:across_space 1:shared 2:eps=.0001 3:scales 4:across_channels=1 9:eps_mode
Bias - 0:size
Power - 0:power=1. 1:scale=1. 2:shift=0.
Exp - 0:base=-1. 1:scale=1. 2:shift=0.
Log - +Exp
BNLL -
GLU - 0:axis
Reorg - +PixelShuffle
"""
TABLE = (
    _WITH_INT8.replace('expression="', 'expression=!"').replace("batch_axis=", "batch_axis=!") + _HOST_ONLY
)

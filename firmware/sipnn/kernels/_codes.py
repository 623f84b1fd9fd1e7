"""What float layers ask of their kernels. `sipnn build` writes these out, so they take no heap."""

# `strided` sets y to one of these of x and b.
COPY = 0  # b
ADD = 1
SUBTRACT = 2
MULTIPLY = 3
DIVIDE = 4
MAXIMUM = 5
MINIMUM = 6
RECTIFY = 7  # max(b, 0)
SLOPE = 8  # x, times b if it is negative
ACCUMULATE = 9  # y + x * b
ADD_MAGNITUDE = 10  # x + |b|

# Where `strided` finds b.
IN_ARENA = 0
STREAMED = 1
IMMEDIATE = 2

# `function` sets y to one of these of x and two parameters.
EXP = 0
SIGMOID = 1
TANH = 2
SWISH = 3
HARD_SIGMOID = 4
HARD_SWISH = 5
ELU = 6
CELU = 7
GELU = 8
FAST_GELU = 9
MISH = 10
SOFTPLUS = 11
ERF = 12
LOG = 13
SQRT = 14
RSQRT = 15
ABS = 16
LEVEL = 17  # ncnn's int8: halves are rounded away from zero, and the limit is 127
INVERSE_OR_ZERO = 18
DEVIATION = 19  # of BatchNorm, where it is never 0

# `special` does the same for rarer ones. From POWER on, the first parameter is a second operand.
SPECIAL = 32
FLOOR = 32
CEIL = 33
ROUND = 34
TRUNCATE = 35
SIGN = 36
RECIPROCAL = 37
SIN = 38
COS = 39
TAN = 40
ASIN = 41
ACOS = 42
ATAN = 43
SINH = 44
COSH = 45
ASINH = 46
ACOSH = 47
ATANH = 48
EXPM1 = 49
LOG1P = 50
LOG10 = 51
SHRINK = 52
THRESHOLD = 53
POWER = 54
ATAN2 = 55
FMOD = 56
REMAINDER = 57
FLOOR_DIVIDE = 58
LOG_ADD_EXP = 59

# `cell` finishes a time step of one of these.
RNN = 0
LSTM = 1
GRU = 2
GRU_RESET = 3  # the first half of a GRU that resets its state before the hidden weights
GRU_AFTER_RESET = 4

# `expand` decodes one of these, or indices into the table at its argument.
FP16 = -1
INT8 = -2

# The types of `resample`, as in ncnn's Interp.
NEAREST = 1
LINEAR = 2
CUBIC = 3

"""The int32 record through which the scheduler tells a kernel what to do.

A layer becomes one or more operations. The table holds each one's fields from KERNEL on, packed; the
scheduler unpacks one at a time and sets the fields before KERNEL. `sipnn build` writes these constants
into the modules that import them, so this one takes no heap.
"""

# The step: a band of output rows, for a slice of the weights' units.
ROW = 0
ROW_END = 1
UNIT = 2
UNIT_END = 3
WEIGHTS = 4  # where UNIT starts in the kernel's view of the weights
READ_AT = 5
READ_SIZE = 6

# The scheduler's place.
BAND_START = 7
BAND_END = 8
TICK = 9
NEXT = 10
GROUP = 11
PENDING = 12
LENGTH = 13  # of this record
TABLE_SIZE = 14
IN_PLACE = 15  # the weights are a buffer that kernels can read where it lies

KERNEL = 16
LINE = 17  # in the .param
FLAGS = 18
ROWS = 19
BAND = 20  # after n ticks, (n * BAND - LAG) // PERIOD rows are done
LAG = 21
PERIOD = 22
UNITS = 23  # a unit is the least part of the weights that a kernel can work on
STORED_AT = 24
STORED_UNIT = 25
UNIT_SIZE = 26  # once decoded
SLICE = 27  # units that the window holds
WINDOW = 28
DECODER = 29  # one more than the index of the kernel that expands the window's units, or 0
DECODER_ARGUMENT = 30
SCRATCH_SIZE = 31
ARGUMENTS = 32  # the kernel's own fields
RECORD_SIZE = 81

# FLAGS
JOINS = 1  # takes turns, tick by tick, with the next operation
RESIDENT = 2  # keeps its window between ticks
READ_EARLIER = 4  # its weights came with those of an earlier operation
KEPT = 8  # nothing else uses its window, so its weights may stay there between runs
AHEAD_SHIFT = 4  # above the flags: the bytes of later operations' weights that it reads with its own

# After the record, what the scheduler keeps for a whole run.
STAGE = RECORD_SIZE
STEP_CYCLES = STAGE + 1  # about how long one call of a kernel may take
BUDGET = STAGE + 2  # the cycles left until a pause
CODE = STAGE + 3  # the next kernel's number among those that it is joined with
BEGUN = STAGE + 4  # the number of the run that has paused, or 0
RUN = STAGE + 5  # the number of the run under way
ASKED = STAGE + 6  # that of the run to go on with or to start, until the scheduler has seen it
WHOLE = 1  # the number of a run by `run()`
STEPPED = 2  # and by `step()`
UNREAD = STAGE + 7  # the FLAGS with which an operation's weights are in its window already
PUT_OFF = STAGE + 8  # the units of this slice that are left for later steps
KERNEL_FACTS = STAGE + 9  # for each kernel, its CODE, these flags, and its cycles for a unit of work
JOINED = 256  # with the scheduler
ON_STATE = 512
HAS_TENSORS = 1024
SLIDES = 2048
DIVISIBLE = 4096  # a step may take only some of the units that are at hand
CYCLES_SHIFT = 13

# STAGE
BETWEEN_STEPS = 0
AFTER_STATE = 1  # no pause here, so that a run changes all of the state or none
DECODE = 2  # the interpreter reads weights only ahead of these two
COMPUTE = 3

CYCLES_PER_MS = 125000
RUN_CYCLES = 4 * CYCLES_PER_MS  # so that Ctrl-C and callbacks need not wait for a whole layer
MOST_CYCLES = 1 << 28

# What the scheduler returns, or else a kernel's index.
READ = -1
DONE = -2
PAUSED = -3
CALL_AGAIN = -4  # not a pause: only so that the interpreter sees to what is pending
IN_WINDOW = 256

MAX_TICKS = 32767

# The arguments of an int8 operation: its scratch, its output, its inputs, then its .param ids in order.
SCRATCH = ARGUMENTS
Y = SCRATCH + 1
X = Y + 5
X2 = X + 5
IDS = X + 5  # with one input

# A tensor. Row y lies at AT + y % RING * WIDTH * CHANNELS.
AT = 0
RING = 1
HEIGHT = 2
WIDTH = 3
CHANNELS = 4

# The first ids of every sliding window.
KERNEL_H = IDS
KERNEL_W = IDS + 1
STRIDE_H = IDS + 2
STRIDE_W = IDS + 3
DILATION_H = IDS + 4
DILATION_W = IDS + 5
PAD_TOP = IDS + 6
PAD_LEFT = IDS + 7
PAD_VALUE = IDS + 8

# A unit of int8 weights serves four output channels: four int32 biases, four int32 multipliers, the weights.
UNIT_HEADER = 32

# The ids of a line that are not its kernel's arguments.
FOUR_BITS = 27
SHAPE = 28  # of an int8 operation's output, outermost axis first
PLAN = 29  # the one id that no ncnn layer reads

RAW_SHIFT = 3  # above its layout, a sensor's port has the number of its type

MAX_BYTES = 1 << 28  # of a tensor, and of the arena

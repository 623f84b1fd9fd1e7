"""From a detector's output to boxes. It is all integers, so every board finds the same ones.

The output has cells, a cell has anchors, and each of those is a candidate with some fields: by the head, x,
y, width and height, then an objectness, then each class's score. `sipnn.detector` fills in the job.
"""

from ..language import const, ptr8, ptr32

# HEAD
HEAT_MAP = const(0)
V2 = const(1)
V5 = const(2)
V8 = const(3)

ONE = const(1 << 15)  # as a score. There are at most so many candidates too
SIGMOIDS = const(97)  # in the table: from 0 to 12 in eighths
BOX_SIZE = const(8)  # left, top, width, height, x, y, class and score
_BEST_KEY = const(0x3FFFFFFF)

# The job. Where there are two places, the first is for x and the second for y.
HEAD = const(0)
SCALES = const(1)  # none for float32, or one, or one for each place on the innermost axis
SCALES_AT = const(2)  # each has a multiplier, a zero point and a shift
CELLS = const(3)
COLUMNS = const(4)
ANCHORS = const(5)
CELL_STEP = const(6)  # in values
FIELD_STEP = const(7)
FIELDS = const(8)
CLASS_0 = const(9)  # its field
FIRST_CLASS = const(10)  # the field of the first that is no background
THRESHOLD = const(11)
OVERLAP = const(12)  # in 1,024ths
MOST = const(13)
QUEUE_SIZE = const(14)
QUEUE_AT = const(15)
BOXES_AT = const(16)
DROP = const(17)  # the bits that a coordinate loses, so that areas stay within 31
EXTENT = const(19)  # of the model's input, without those bits
ORIGIN = const(21)  # of the model's input in the frame, in sixteenths of a pixel
SPAN = const(23)
TABLE = const(25)
LOG_ANCHORS = const(TABLE + SIGMOIDS)  # a width and a height for each


def detect(job: ptr32, data: ptr8) -> int:
    """Return how many boxes there are. The best comes first."""
    count = 0
    key = _BEST_KEY
    while key > 0 and count < job[MOST]:  # again only if suppression has used up a full queue
        _queue_best(job, data, key)
        _sort(job)
        for place in range(job[QUEUE_SIZE]):
            key = job[job[QUEUE_AT] + place]
            if key == 0 or count == job[MOST]:
                break
            box = job[BOXES_AT] + count * BOX_SIZE
            _decode(job, data, ONE - 1 - (key & ONE - 1), box)
            job[box + 7] = key >> 15
            if _is_suppressed(job, box) == 0:
                count += 1
        key -= 1
    for place in range(2 * count):
        _to_pixels(job, job[BOXES_AT] + (place >> 1) * BOX_SIZE, place & 1)
    return count


def _sort(job: ptr32) -> None:
    queue = job[QUEUE_AT]
    size = job[QUEUE_SIZE]
    while size > 1:
        size -= 1
        key = job[queue + size]
        job[queue + size] = job[queue]
        _sink(job, key, size)


def _queue_best(job: ptr32, data: ptr8, highest_key: int) -> None:
    """The queue is a heap, its worst at the top. A key is a score, then a number that favours the first."""
    queue = job[QUEUE_AT]
    for place in range(job[QUEUE_SIZE]):
        job[queue + place] = 0
    least = job[THRESHOLD]
    number = ONE
    for cell in range(job[CELLS]):
        at = cell * job[CELL_STEP]
        for _ in range(job[ANCHORS]):
            number -= 1
            score = _score(job, data, at, least)
            key = score << 15 | number if score > least else 0
            if 0 < key <= highest_key and (job[HEAD] != HEAT_MAP or _is_peak(job, data, cell) != 0):
                _sink(job, key, job[QUEUE_SIZE])
                least = max(least, job[queue] >> 15)
            at += job[FIELDS] * job[FIELD_STEP]


def _sink(job: ptr32, key: int, size: int) -> None:
    """The key takes the top's place."""
    queue = job[QUEUE_AT]
    at = 0
    child = 1
    while child < size:
        if child + 1 < size and job[queue + child + 1] < job[queue + child]:
            child += 1
        if job[queue + child] >= key:
            break
        job[queue + at] = job[queue + child]
        at = child
        child += child + 1
    job[queue + at] = key


def _score(job: ptr32, data: ptr8, at: int, least: int) -> int:
    """It may be inexact if it is no more than `least`."""
    step = job[FIELD_STEP]
    head = job[HEAD]
    score = ONE
    if head == V2 or head == V5:
        score = _value(job, data, at + 4 * step)
        score = _sigmoid(job, score) if head == V2 else min(score >> 1, ONE - 1)
        if score <= least or (head == V2 and job[FIELDS] <= 6):
            return score
    best = _value(job, data, at + _best_field(job, data, at) * step)
    if head != V2:
        return score * max(0, min(best >> 1, ONE - 1)) >> 15
    total = 0  # of a softmax
    for field in range(5, job[FIELDS]):
        total += _exp(_value(job, data, at + field * step) - best) >> 4
    return (score << 12) // max(total, 1 << 12)


def _best_field(job: ptr32, data: ptr8, at: int) -> int:
    found = job[FIRST_CLASS]
    best = -1 << 29
    for field in range(job[FIRST_CLASS], job[FIELDS]):
        value = _value(job, data, at + field * job[FIELD_STEP])
        if value > best:
            best = value
            found = field
    return found


def _is_peak(job: ptr32, data: ptr8, cell: int) -> int:
    """Of its class, among the eight cells round it. Of equals, the first is."""
    columns = job[COLUMNS]
    column = cell % columns
    at = _best_field(job, data, cell * job[CELL_STEP]) * job[FIELD_STEP]
    own = _value(job, data, at + cell * job[CELL_STEP])
    for row in range(3):
        for x in range(max(column - 1, 0), min(column + 2, columns)):
            other = cell + (row - 1) * columns + x - column
            if 0 <= other < job[CELLS]:
                value = _value(job, data, at + other * job[CELL_STEP])
                if value > own or (value == own and other < cell):
                    return 0
    return 1


def _decode(job: ptr32, data: ptr8, candidate: int, box: int) -> None:
    """Until `_to_pixels`, a box starts with its left, top, right and bottom, and then its area."""
    step = job[FIELD_STEP]
    cell = candidate // job[ANCHORS]
    anchor = candidate - cell * job[ANCHORS]
    row = cell // job[COLUMNS]
    at = cell * job[CELL_STEP] + anchor * job[FIELDS] * step
    place = cell - row * job[COLUMNS]
    for axis in range(2):
        centre = (place << 16) + ONE
        size = 2 * ONE
        if job[HEAD] != HEAT_MAP:
            centre = _value(job, data, at + axis * step)
            size = max(0, _value(job, data, at + (axis + 2) * step))
        if job[HEAD] == V2:
            centre = (place << 16) + 2 * _sigmoid(job, centre)
            size = _exp(_value(job, data, at + (axis + 2) * step) + job[LOG_ANCHORS + 2 * anchor + axis])
        job[box + axis] = max(-4096, min(centre - (size >> 1) >> job[DROP + axis], 12288))
        job[box + axis + 2] = max(-4096, min(centre + (size >> 1) >> job[DROP + axis], 12288))
        place = row
    job[box + 4] = (job[box + 2] - job[box]) * (job[box + 3] - job[box + 1])
    job[box + 6] = _best_field(job, data, at) - job[CLASS_0]


def _is_suppressed(job: ptr32, box: int) -> int:
    """By one before it of the same class."""
    other = job[BOXES_AT]
    while other < box:
        width = min(job[box + 2], job[other + 2]) - max(job[box], job[other])
        if width > 0 and job[box + 6] == job[other + 6]:
            shared = width * (min(job[box + 3], job[other + 3]) - max(job[box + 1], job[other + 1]))
            both = job[box + 4] + job[other + 4] - shared
            if shared > (both >> 10) * job[OVERLAP] + ((both & 1023) * job[OVERLAP] >> 10):
                return 1
        other += BOX_SIZE
    return 0


def _to_pixels(job: ptr32, box: int, axis: int) -> None:
    extent = job[EXTENT + axis]
    low = job[ORIGIN + axis] + max(0, min(job[box + axis], extent)) * job[SPAN + axis] // extent
    high = job[ORIGIN + axis] + max(0, min(job[box + axis + 2], extent)) * job[SPAN + axis] // extent
    job[box + axis] = low + 8 >> 4
    job[box + axis + 2] = (high + 8 >> 4) - (low + 8 >> 4)
    job[box + axis + 4] = low + high >> 5


def _value(job: ptr32, data: ptr8, index: int) -> int:
    """With 16 bits of fraction, and at most 4,096 either way. NaN is the lowest."""
    if job[SCALES] != 0:
        at = job[SCALES_AT]
        if job[SCALES] > 1:
            at += 3 * (index % job[SCALES])
        return (data[index] - job[at + 1]) * job[at] >> job[at + 2]
    at = 4 * index
    field = (data[at + 3] & 127) << 1 | data[at + 2] >> 7
    value = (data[at + 2] | 128) << 16 | data[at + 1] << 8 | data[at]
    if field == 255 and value > 1 << 23:
        return -1 << 28
    value = 1 << 28 if field > 138 else value << 4 >> min(138 - field, 28)
    return -value if data[at + 3] > 127 else value


def _sigmoid(job: ptr32, x: int) -> int:
    size = min(max(x, -x), (SIGMOIDS - 1 << 13) - 1)
    at = TABLE + (size >> 13)
    y = job[at] + ((job[at + 1] - job[at]) * (size & 8191) >> 13)
    return ONE - y if x < 0 else y


def _exp(x: int) -> int:
    """With 16 bits of fraction before and after. It is a power of two, by a cubic between whole ones."""
    power = (max(-11 << 16, min(x, 8 << 16)) >> 4) * 5909 >> 9
    part = power & ONE - 1
    y = ONE + (part * (22801 + (part * (7412 + (part * 2555 >> 15)) >> 15)) >> 15)
    return y << 13 >> 12 - (power >> 15)

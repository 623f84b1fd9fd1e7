"""Runs on the interpreter: loads a case between guards, and uses all that a Net offers.

A model that loads runs twice: at the start of its memory, then at the end, amid other guard bytes. So a
stray write changes a guard, and a stray read that matters changes the answer. On the unix port, memory that
may not even be read lies beyond both ends.
"""

import binascii
import gc
import hashlib
import sys

import uctypes
from sipnn.loading_files import Loading

import sipnn
from sipnn.loading import under_way

UNIX = sys.platform == "linux"
MOST_REALS = 6000 if UNIX else 300  # a longer tensor is run, but not turned into a list


class Fenced:
    def __init__(self, size):
        self.size = size
        if UNIX:
            self.margin, self.start = 0, _between_forbidden_pages(size)
        else:
            self.margin, self._kept = 512, bytearray(size + 1024)
            self.start = uctypes.addressof(self._kept) + 512

    def place(self, size, last, byte):
        self._at = self.start + ((self.size - size) & -4 if last else 0)
        self._pattern = bytes([byte]) * (4096 if UNIX else 512)
        for piece in self._pieces(self.start - self.margin, self.start + self.size + self.margin):
            piece[:] = self._pattern[: len(piece)]
        return uctypes.bytearray_at(self._at, size)

    def check(self, used):
        before = self.start - self.margin, self._at
        after = self._at + used, self.start + self.size + self.margin
        for start, end in (before, after):
            for piece in self._pieces(start, end):
                assert piece == self._pattern[: len(piece)], "a guard byte was overwritten"

    def _pieces(self, start, end):
        for at in range(start, end, len(self._pattern)):
            yield uctypes.bytearray_at(at, min(len(self._pattern), end - at))


def _between_forbidden_pages(size):
    import ffi

    libc, reach = ffi.open(None), 1 << 34  # farther than any int32 index leads
    private_anonymous_unreserved, read_write = 0x4022, 3
    base = libc.func("p", "mmap", "pLiiil")(0, 2 * reach, 0, private_anonymous_unreserved, -1, 0)
    assert libc.func("i", "mprotect", "pLi")(base + reach, size, read_write) == 0
    return base + reach


arenas = Fenced(65536 if UNIX else 24576)
buffers = Fenced(73728 if UNIX else 8192)
frames = Fenced(16384 if UNIX else 2048)
under_way.append(None)  # so that the loader stays, with what is done to it here
parsed = []
_parse = Loading.parse
Loading.parse = lambda *arguments: parsed.append(True) or _parse(*arguments)


def attempt(param, buffered, verify, stepping):
    """Print "refused", or "ran" or "restored" and the answers' digest. Whatever is raised is a fault."""
    gc.collect()
    parsed.clear()
    try:
        size, answers = _guarded(param, buffered, verify, stepping, None)
    except sipnn.ModelError:
        print("refused")
        return
    try:
        again = _guarded(param, buffered, verify, stepping, size)[1]
    except sipnn.ModelTooBigError:  # a board's heap was only just enough
        again = answers
    assert again == answers, "the answer depends on memory that is not the model's"
    print("ran" if parsed else "restored", binascii.hexlify(answers[:8]).decode())


def _guarded(param, buffered, verify, stepping, size):
    """Return the arena's size and the digest."""
    last = size is not None
    byte = 0x5A if last else 0xC3
    arena = arenas.place(size or arenas.size, last, byte)
    weights = _buffer(param.split(".")[0] + ".bin", last, byte) if buffered else None
    before = weights and hashlib.sha256(weights).digest()
    with sipnn.load(param, weights, arena, verify) as net:
        try:
            _fill_with_noise(memoryview(arena)[: net.arena_size])
            return net.arena_size, _use(net, stepping, _frame(net.inputs[0], last, byte))
        finally:
            arenas.check(net.arena_size)
            if weights:
                buffers.check(len(weights))
                assert hashlib.sha256(weights).digest() == before, "the weights were overwritten"


def _buffer(path, last, byte):
    with open(path, "rb") as file:
        size = file.seek(0, 2)
        if size > buffers.size:
            return None
        weights = buffers.place(size, last, byte)
        file.seek(0)
        file.readinto(weights)
    return weights


_NOISE = bytes(index * 167 + 13 & 255 for index in range(256))  # as floats, of every size and both signs


def _fill_with_noise(view):
    for at in range(0, len(view), 256):
        view[at : at + 256] = _NOISE[: len(view) - at]


def _frame(tensor, last, byte):
    """For a camera's model, between guards of its own."""
    if tensor.data is not None or tensor.dtype not in ("rgb565", "rgb565be", "rgb888", "grey", "yuv422"):
        return None
    size = tensor.shape[0] * len(tensor._rows[0])
    if size > frames.size:
        return None
    frame = frames.place(size, last, byte)
    _fill_with_noise(memoryview(frame))
    return frame


def _count(tensor):
    count = 1
    for length in tensor.shape:
        count *= length
    return count


def _run(net, read_rows, stepping):
    if stepping:
        while net.step(read_rows):
            pass
    else:
        net.run(read_rows)


# Proper answers to noise, to predict() where a sensor's bytes are due, and to a frame of another size.
_REFUSALS = ("a lookup's indices", "takes the sensor's integers", "takes a camera's", "the frame has")


def _unless_refused(digest, function, *arguments):
    """Return whether it ran."""
    try:
        function(*arguments)
    except ValueError as error:
        if not any(words in str(error) for words in _REFUSALS):
            raise
        digest.update(str(error))
        return False
    return True


def _decide(net, digest):
    """Most models suit neither, which is a ValueError."""
    for decision in (sipnn.Trigger, sipnn.Detector):
        try:
            digest.update(repr(decision(net)()))
        except ValueError as error:
            digest.update(str(error))


def _use(net, stepping, frame):
    digest = hashlib.sha256()
    read_rows = (lambda view: None) if net.inputs[0].data is None else None
    _unless_refused(digest, _run, net, read_rows, stepping)
    if frame and _unless_refused(digest, _run, net, frame, stepping):
        digest.update(net.outputs[0].data)
    tensors = net.inputs + net.outputs
    listed = max(_count(tensor) for tensor in tensors) <= MOST_REALS
    for tensor in net.outputs:
        assert 0 <= tensor.argmax() < _count(tensor) if listed else tensor.data
    if listed:
        _decide(net, digest)
    net.reset()
    if listed:
        for shift in (2.5, 2, 0):  # lookups and sensors take only whole numbers, some from 0 up
            values = [[index % 7 - shift for index in range(_count(tensor))] for tensor in net.inputs]
            if _unless_refused(digest, net.predict, *values):
                break
    for tensor in net.outputs:
        digest.update(tensor.data)
        assert not listed or len(tensor.tolist()) == _count(tensor)
    for tensor in tensors:
        digest.update(repr((tensor.name + tensor.layout, tensor.shape, tensor.scale, tensor.zero_point)))
    labels = net.labels
    for index in list(range(min(len(labels), 4))) + [-1] * bool(len(labels)):
        digest.update(labels[index])
    return digest.digest()

"""Seeded random graphs of one operator, with every option and with ranks that ncnn does not have."""

import math

import numpy as np

from sipnn_tools.graph import ops
from sipnn_tools.graph.functions import FUNCTIONS
from sipnn_tools.graph.model import Graph, Node, Port

_ARGUMENTS = {"clip": 2, "selu": 2, "hard_sigmoid": 2, "hard_swish": 2, "shrink": 2, "affine": 2}
_ARGUMENTS |= dict.fromkeys(["leaky_relu", "elu", "celu", "thresholded_relu"], 1)
_DOMAINS = dict.fromkeys(["log", "sqrt", "reciprocal", "power"], (0.1, 3)) | {"acosh": (1.1, 3)}
_DOMAINS |= dict.fromkeys(["asin", "acos", "atanh", "tan"], (-0.9, 0.9))


class SingleOp:
    """`graph` holds `node`, after any constants that it reads. `sample` has values for the graph's inputs."""

    def __init__(self, kind, seed):
        self.seed, self.rng, self.domain = seed, np.random.default_rng(seed), (-3, 3)
        op, inputs, outputs = getattr(self, f"make_{kind}")()
        shapes = {f"x{at}": tuple(each) for at, each in enumerate(inputs)}
        self.node = Node("node", op, list(shapes), [f"y{at}" for at in range(len(outputs))])
        shapes |= dict(zip(self.node.outputs, map(tuple, outputs), strict=True))
        values = {x: self.rng.uniform(*self.domain, shapes[x]).astype(np.float32) for x in self.node.inputs}
        if kind == "argmax":
            values["x0"] = values["x0"].round()
        fixed = [x for x in self.node.inputs[1:] if self.pick(0, 1)]
        nodes = [
            Node(x, ops.Constant(values[x] * self.pick(1, 1, kind != "recurrent")), [], [x]) for x in fixed
        ]
        fed = [x for x in self.node.inputs if x not in fixed]
        wanted = self.node.outputs[: self.pick(1, 3)]
        ports = ([Port(x, x, shapes[x]) for x in each] for each in (fed, wanted))
        self.graph = Graph([*nodes, self.node], shapes, *ports)
        self.sample = [values[x] for x in fed]

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def some(self, count, low, high):
        return tuple(self.rng.integers(low, high + 1, count).tolist())

    def shape(self):
        """Lengths of 4 and 8 make ncnn pack its channels."""
        rank = self.pick(1, 2, 3, 3, 4, 4, 5, 6)
        lengths = [self.pick(1, 2, 3, 4, 5, 8) if rank < 5 else self.pick(1, 2, 2, 3) for _ in range(rank)]
        return (self.pick(1, lengths[0]), *lengths[1:])

    def shape_and_axis(self):
        shape = self.shape()
        return shape, int(self.rng.integers(len(shape)))

    def weights(self, *shape):
        return (self.rng.uniform(-1, 1, shape) / math.prod(shape[1:]) ** 0.5).astype(np.float32)

    def clip(self):
        return self.pick(ops.UNBOUNDED, (0, math.inf), (0, 1), (-0.5, math.inf), (-math.inf, 0.25))

    def image(self, op, channels, size, new_channels, new_size):
        op.channels_last = self.pick(False, False, True)
        if op.channels_last:
            return op, [(1, *size, channels)], [(1, *new_size, new_channels)]
        return op, [(1, channels, *size)], [(1, new_channels, *new_size)]

    def make_conv(self):
        groups, depth, each = self.pick(1, 1, 2, 8), self.pick(1, 1, 3, 4), self.pick(1, 1, 2, 4)
        kernel, stride, dilation, pads = (
            self.some(2, 1, 3),
            self.some(2, 1, 3),
            self.some(2, 1, 2),
            self.some(4, 0, 2),
        )
        reach = [(k - 1) * d + 1 for k, d in zip(kernel, dilation, strict=True)]
        size = [n + self.pick(0, 1, 4) for n in reach]
        new = [(size[i] + pads[i] + pads[2 + i] - reach[i]) // stride[i] + 1 for i in (0, 1)]
        weight, bias = self.weights(groups * each, depth, *kernel), self.weights(groups * each)
        op = ops.Conv(weight, bias, stride, dilation, pads, groups, self.clip())
        return self.image(op, groups * depth, size, groups * each, new)

    def make_pool(self):
        kernel, stride, channels = self.some(2, 1, 4), self.some(2, 1, 3), self.pick(1, 3, 8)
        pads = tuple(self.some(1, 0, k - 1)[0] * self.pick(0, 1) for k in kernel * 2)
        size, rounding = [k + self.pick(0, 0, 1, 4) for k in kernel], self.pick(math.floor, math.ceil)
        new = [rounding((size[i] + pads[i] + pads[2 + i] - kernel[i]) / stride[i]) + 1 for i in (0, 1)]
        new = [min(new[i], (size[i] + pads[i] - 1) // stride[i] + 1) for i in (0, 1)]
        op = ops.Pool(self.pick("max", "average", "average"), kernel, stride, pads, self.pick(False, True))
        return self.image(op, channels, size, channels, new)

    def make_resize(self):
        size, channels, mode = self.some(2, 1, 5), self.pick(1, 3, 4), self.pick("nearest", "linear")
        new = [self.pick(n, 2 * n, 3 * n, n + 1, max(n // 2, 1)) for n in size]
        step = tuple(n / count for n, count in zip(size, new, strict=True))
        corners = tuple((n - 1) / max(count - 1, 1) for n, count in zip(size, new, strict=True))
        step, origin = self.pick((step, [s / 2 - 0.5 for s in step]), (step, (0, 0)), (corners, (0, 0)))
        nudge = 1e-4 * (mode == "nearest")  # as the readers do: a tie is a matter of luck
        op = ops.Resize(mode, step, tuple(at + nudge for at in origin))
        return self.image(op, channels, size, channels, new)

    def make_dense(self):
        shape, size = self.shape(), self.pick(1, 3, 8)
        op = ops.Dense(self.weights(size, shape[-1]), self.weights(size), self.clip())
        return op, [shape], [(*shape[:-1], size)]

    def make_matmul(self):
        batch, m, k, n = self.pick(1, 3, 4), *self.some(3, 1, 5)
        return ops.MatMul(), [(batch, m, k), (batch, k, n)], [(batch, m, n)]

    def make_reduce(self):
        shape, first = self.shape_and_axis()
        axes = tuple(range(first, self.pick(*range(first, len(shape))) + 1))
        op = ops.Reduce(self.pick("mean", "sum", "max", "min"), axes)
        return op, [shape], [[1 if axis in axes else n for axis, n in enumerate(shape)]]

    def make_unary(self):
        function, shape = list(FUNCTIONS)[self.seed % len(FUNCTIONS)], self.shape()
        self.domain = _DOMAINS.get(function, self.domain)
        arguments = tuple(sorted(self.rng.uniform(0.1, 1.5, _ARGUMENTS.get(function, 0)).tolist()))
        return ops.Unary(function, (1.7,) if function == "power" else arguments), [shape], [shape]

    def make_power(self):
        exponent, shape = self.pick(2, 3, 4, 7, 1, -1, -2, 0, 0.5, -0.5, 1.5), self.shape()
        self.domain = (0.5, 2) if exponent % 1 or exponent <= 0 else (-2, 2)
        return ops.Unary("power", (exponent,)), [shape], [shape]

    def make_binary(self):
        kind = self.pick("add", "sub", "mul", "div", "max", "min", "pow", "prelu", "prelu")
        shape = self.pick(self.shape(), self.shape(), (2,) * 6)
        self.domain = (0.5, 2) if kind in ("div", "pow") else self.domain
        shapes = [self.pick(shape, [self.pick(1, n) for n in shape]), [self.pick(1, n) for n in shape]]
        shapes = [shape, shapes[1]] if kind == "prelu" else shapes[:: self.pick(1, -1)]
        return ops.Binary(kind, self.clip()), shapes, [np.broadcast_shapes(*shapes)]

    def make_softmax(self):
        shape, axis = self.shape_and_axis()
        self.domain = self.pick(self.domain, (-200, 200))
        return ops.Softmax(axis, self.pick(False, True)), [shape], [shape]

    def make_layer_norm(self):
        shape = self.shape()
        return ops.LayerNorm(self.weights(shape[-1]), self.weights(shape[-1]), 0.01), [shape], [shape]

    def make_argmax(self):
        shape, axis = self.shape_and_axis()
        return ops.ArgMax(axis, self.pick(False, True)), [shape], [(*shape[:axis], 1, *shape[axis + 1 :])]

    def make_reshape(self):
        shape = self.shape()
        return ops.Reshape(), [shape], [self.pick(shape, shape[::-1], (math.prod(shape),))]

    def make_transpose(self):
        shape = self.pick(self.shape(), (2, 3, 2, 2, 3, 2))
        order = tuple(self.rng.permutation(len(shape)).tolist())
        return ops.Transpose(order), [shape], [[shape[axis] for axis in order]]

    def make_concat(self):
        shape, axis = self.shape_and_axis()
        lengths = self.some(self.pick(2, 3), 1, 4)
        *parts, whole = ((*shape[:axis], n, *shape[axis + 1 :]) for n in (*lengths, sum(lengths)))
        return ops.Concat(axis), parts, [whole]

    def make_slice(self):
        shape, choices = self.shape(), self.pick([1], [1, 1, 2, 3], [1, 1, 2, -1, -2])
        starts, steps = [self.pick(0, *range(n)) for n in shape], [self.pick(*choices) for _ in shape]
        most = [len(range(n)[at::step]) for n, at, step in zip(shape, starts, steps, strict=True)]
        return ops.Slice(tuple(starts), tuple(steps)), [shape], [[self.pick(n, max(n - 1, 1)) for n in most]]

    def make_pad(self):
        shape = self.shape()
        first = self.pick(0, 1, 2, max(len(shape) - 2, 0))
        before, after = (
            tuple(self.pick(0, 0, 1, 4) * (at >= first) for at in range(len(shape))) for _ in "ab"
        )
        op = ops.Pad(before, after, self.pick("constant", "edge", "reflect"), self.pick(0, 1.5))
        return op, [shape], [list(map(sum, zip(before, shape, after, strict=True)))]

    def make_recurrent(self):
        kind, (steps, width, size) = self.pick("rnn", "gru", "lstm"), self.some(3, 1, 5)
        rows, states = size * {"rnn": 1, "gru": 3, "lstm": 4}[kind], [(1, size)] * (1 + (kind == "lstm"))
        weights = self.weights(rows, width), self.weights(rows, size), self.weights(rows), self.weights(rows)
        op = ops.Recurrent(kind, *weights, self.pick(False, True), self.pick(True, True, False))
        return op, [(steps, width), *states], [(steps, size), *states]


KINDS = [name.removeprefix("make_") for name in vars(SingleOp) if name.startswith("make_")]

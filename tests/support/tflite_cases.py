"""Small models that between them use every TFLite operator that converts. Each takes a `Model` to fill."""

import numpy as np

from support.tflite_models import RELU, RELU6, RELU_N1_TO_1, SAME, TANH, VALID, Model, schema

CASES = {}
BYTES = {"dtype": "int8", "scale": 0.05, "zero": -7}


def case(name, build, **how):
    """`how` goes to `compare`."""
    assert name not in CASES
    CASES[name] = build, how


def built(name):
    CASES[name][0](m := Model())
    return m


def plain(name, kind, shape, *constants, scale_kept=True, steps=1.01, **options):
    """The operator in float and, unless `scale_kept` is None, in int8."""

    def build(m, **how):
        out = None if scale_kept or not how else m.tensor(dtype="int8", scale=0.08, zero=5)
        getattr(m, kind)(m.input(*shape, **how), *constants, out=out, **options)

    case(name, build)
    if scale_kept is not None:
        case(f"{name}, int8", lambda m: build(m, **BYTES), steps=steps)


def truth(m, *shape):
    return m.GREATER(m.input(*shape), 0.0, out=m.tensor(dtype="bool"))


def whole(m):
    return m.tensor(dtype="int32")


for kind in ("CEIL", "COS", "FLOOR", "NEG", "ROUND", "SIGN", "SIN", "SQUARE", "EXP", "ELU", "LOG_SOFTMAX"):
    plain(kind, kind, (2, 9), scale_kept=None)
for kind in ("ABS", "GELU", "HARD_SWISH", "RELU", "RELU6", "RELU_0_TO_1", "RELU_N1_TO_1"):
    plain(kind, kind, (2, 9), scale_kept=False)
for kind in ("LOG", "SQRT", "RSQRT"):
    case(kind, lambda m, kind=kind: getattr(m, kind)(m.EXP(m.input(2, 9))))
for kind, scale, zero, options in [
    ("LOGISTIC", 1 / 256, -128, {}),
    ("TANH", 1 / 128, 0, {}),
    ("SOFTMAX", 1 / 256, -128, {"beta": 0.7}),
    ("L2_NORMALIZATION", 1 / 128, 0, {}),
]:
    plain(kind, kind, (2, 3, 9), scale_kept=None, **options)
    case(
        f"{kind}, int8",
        lambda m, kind=kind, scale=scale, zero=zero, options=options: getattr(m, kind)(
            m.input(2, 9, **BYTES), out=m.tensor(dtype="int8", scale=scale, zero=zero), **options
        ),
    )
plain("GELU by tanh", "GELU", (9,), scale_kept=None, approximate=True)
plain("LEAKY_RELU", "LEAKY_RELU", (9,), scale_kept=False, alpha=0.3)
plain("FAKE_QUANT", "FAKE_QUANT", (40,), scale_kept=None, min=-1.1, max=2.0, numBits=5)
plain(
    "LRN",
    "LOCAL_RESPONSE_NORMALIZATION",
    (1, 2, 3, 7),
    scale_kept=None,
    radius=2,
    bias=2,
    alpha=0.3,
    beta=0.6,
)

for kind in ("ADD", "SUB", "MUL", "DIV"):
    case(kind, lambda m, kind=kind: getattr(m, kind)(m.input(2, 1, 4), m.input(3, 1), activation=RELU6))
for kind in ("MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE", "FLOOR_DIV", "FLOOR_MOD", "PRELU"):
    case(kind, lambda m, kind=kind: getattr(m, kind)(m.input(2, 3, 4), m.weights(3, 4)))
for kind in ("ADD", "SUB", "MUL", "SQUARED_DIFFERENCE"):
    case(
        f"{kind}, int8",
        lambda m, kind=kind: getattr(m, kind)(
            m.input(2, 4, **BYTES), m.int8_weights(4), out=m.tensor(dtype="int8", scale=0.02, zero=9)
        ),
    )
for kind in ("DIV", "FLOOR_DIV", "FLOOR_MOD"):
    case(
        f"{kind} of integers",
        lambda m, kind=kind: getattr(m, kind)(m.MUL(m.input(4, 3, dtype="int32"), [49, -49, 5]), [49, 3, -2]),
    )
for kind in ("EQUAL", "NOT_EQUAL", "GREATER", "GREATER_EQUAL", "LESS", "LESS_EQUAL"):
    case(
        kind, lambda m, kind=kind: getattr(m, kind)(m.input(9, dtype="int32"), 1, out=m.tensor(dtype="bool"))
    )
for kind in ("LOGICAL_AND", "LOGICAL_OR"):
    case(kind, lambda m, kind=kind: getattr(m, kind)(m.LOGICAL_NOT(truth(m, 9)), truth(m, 2, 9)))
for kind in ("REDUCE_ANY", "REDUCE_ALL"):
    case(kind, lambda m, kind=kind: getattr(m, kind)(truth(m, 9, 2), [1]))
case("POW", lambda m: m.POW(m.EXP(m.input(5)), m.weights(5)))
case("ADD_N", lambda m: m.ADD_N(m.input(5), m.input(5), m.weights(5)))
case("SELECT", lambda m: m.SELECT(truth(m, 3), m.input(3, 3), m.weights(3, 3), out=m.tensor()))
case("SELECT_V2", lambda m: m.SELECT_V2(truth(m, 3), m.input(3, 3), 0.5, out=m.tensor()))
case("CAST to integers", lambda m: m.CAST(m.input(20), out=whole(m)))
case("CAST to truth", lambda m: m.CAST(m.input(20, dtype="int32"), out=m.tensor(dtype="bool")))
case("CAST of pixels", lambda m: m.CAST(m.input(20, dtype="uint8"), out=m.tensor()))
case("CAST drops a scale", lambda m: m.CAST(m.input(20, **BYTES), out=m.tensor()))
case("QUANTIZE", lambda m: m.QUANTIZE(m.input(40), out=m.tensor(dtype="int8", scale=0.01, zero=30)))
case("QUANTIZE again", lambda m: m.QUANTIZE(m.input(40, **BYTES), out=m.tensor(dtype="uint8", scale=0.02)))
case("DEQUANTIZE", lambda m: m.DEQUANTIZE(m.input(40, **BYTES), out=m.tensor()))
case("float16 weights", lambda m: m.MUL(m.input(6), m.DEQUANTIZE(m.weights(6).astype("f2"), out=m.tensor(6))))
case(
    "weights that the model quantises itself",
    lambda m: m.MUL(
        m.input(9), m.DEQUANTIZE(m.QUANTIZE(m.weights(9) * 9, out=m.tensor(**BYTES)), out=m.tensor())
    ),
)

for kind in ("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN"):
    plain(kind, kind, (1, 4, 3, 5), [1, 2], scale_kept="REDUCE" in kind)
    plain(f"{kind} of axes apart", kind, (2, 3, 5), [-1, 0, 2], scale_kept=None, keepDims=True)
plain("REDUCE_PROD", "REDUCE_PROD", (2, 5), 1, scale_kept=None)
plain("CUMSUM", "CUMSUM", (5, 3), 0, scale_kept=None, exclusive=True, reverse=True)
for kind in ("ARG_MAX", "ARG_MIN"):
    case(kind, lambda m, kind=kind: getattr(m, kind)(m.input(2, 7, 3), 1, out=whole(m), outputType=2))

for kind in ("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D"):
    how = {"scale_kept": None if "L2" in kind else True, "filterHeight": 3, "filterWidth": 2}
    plain(kind, kind, (1, 8, 7, 3), padding=SAME, strideH=2, strideW=1, **how)
    plain(
        f"{kind} of a batch", kind, (2, 8, 7, 3), padding=VALID, strideH=2, strideW=3, activation=RELU, **how
    )
for kind in ("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"):
    for mode in ({}, {"alignCorners": True}, {"halfPixelCenters": True}):
        for size in ([12, 14], [4, 23]):
            plain(f"{kind} to {size} {[*mode]}", kind, (1, 6, 7, 2), size, steps=2, **mode)
plain("nearest places on no line", "RESIZE_NEAREST_NEIGHBOR", (1, 2, 2, 1), [82, 94], scale_kept=None)

plain("RESHAPE", "RESHAPE", (2, 6), [3, -1])
plain("RESHAPE by option", "RESHAPE", (2, 6), newShape=[4, 3])
plain("SQUEEZE", "SQUEEZE", (1, 6, 1), squeezeDims=[-1])
plain("SQUEEZE all", "SQUEEZE", (1, 6, 1))
plain("EXPAND_DIMS", "EXPAND_DIMS", (2, 6), -2)
plain("TRANSPOSE", "TRANSPOSE", (2, 3, 4), [2, 0, 1])
plain("UNPACK", "UNPACK", (2, 3, 4), outputs=3, num=3, axis=-2)
plain("SPLIT_V", "SPLIT_V", (2, 7), [2, -1, 1], -1, outputs=3, numSplits=3)
plain("SLICE", "SLICE", (4, 7), [1, 2], [2, -1])
plain("STRIDED_SLICE", "STRIDED_SLICE", (5, 7, 4), [-1, 1, 9], [0, -1, 0], [-2, 3, -1], endMask=4)
plain(
    "STRIDED_SLICE to one item",
    "STRIDED_SLICE",
    (2, 7, 4),
    [1, -1],
    [0, 0],
    [1, 1],
    shrinkAxisMask=2,
    endMask=1,
)
plain(
    "STRIDED_SLICE, ellipsis",
    "STRIDED_SLICE",
    (2, 3, 4),
    [0, 0, 1],
    [0, 0, 3],
    [1, 1, 1],
    ellipsisMask=1,
    newAxisMask=2,
)
plain("STRIDED_SLICE by offset", "STRIDED_SLICE", (5, 7), [1, 2], [2, 4], [1, 2], offset=True)
plain("REVERSE_V2", "REVERSE_V2", (2, 3, 4), [1])
plain("PAD", "PAD", (1, 3, 4, 2), [[0, 0], [1, 2], [0, 1], [0, 3]])
plain("PADV2", "PADV2", (3, 4), [[1, 2], [0, 1]], 1.5, scale_kept=None)
plain("MIRROR_PAD", "MIRROR_PAD", (3, 4), [[1, 2], [3, 0]], mode=0)
plain("MIRROR_PAD with the edge", "MIRROR_PAD", (3, 4), [[1, 3], [2, 0]], mode=1)
plain("MIRROR_PAD by the edge alone", "MIRROR_PAD", (3, 4), [[1, 1], [1, 0]], mode=1)
plain("TILE", "TILE", (2, 3), [2, 3])
plain("BROADCAST_TO", "BROADCAST_TO", (3, 1), [2, 3, 4])
plain("DEPTH_TO_SPACE", "DEPTH_TO_SPACE", (1, 2, 3, 8), blockSize=2)
plain("SPACE_TO_DEPTH", "SPACE_TO_DEPTH", (1, 4, 6, 3), blockSize=2)
plain("SPACE_TO_BATCH_ND", "SPACE_TO_BATCH_ND", (2, 5, 4, 2), [2, 3], [[1, 0], [1, 1]])
plain("BATCH_TO_SPACE_ND", "BATCH_TO_SPACE_ND", (12, 3, 2, 2), [2, 3], [[1, 0], [1, 1]])
plain("SPACE_TO_BATCH_ND in 1-D", "SPACE_TO_BATCH_ND", (1, 7, 2), [4], [[1, 0]])
plain("BATCH_TO_SPACE_ND in 1-D", "BATCH_TO_SPACE_ND", (4, 3, 2), [4], [[0, 2]])
plain("GATHER", "GATHER", (2, 5, 3), [[4, 0], [1, 1]], axis=1)
plain("GATHER in a batch of one", "GATHER", (1, 5, 3), [[4, 0]], axis=1, batchDims=1)
plain("GATHER_ND", "GATHER_ND", (2, 5, 3), [[1, 4], [0, 2]])
case("EMBEDDING_LOOKUP", lambda m: m.EMBEDDING_LOOKUP([2, 0], m.input(3, 4)))
case("an embedding", lambda m: m.GATHER(m.weights(3, 4), m.input(1, 5, dtype="int32"), out=m.tensor()))
case("an embedding, int8", lambda m: m.GATHER(m.int8_weights(3, 4), m.input(1, 5, dtype="int32")))
case(
    "an embedding of dynamic range",
    lambda m: m.EMBEDDING_LOOKUP(m.input(5, dtype="int32"), m.int8_weights(3, 4, axis=0), out=m.tensor()),
)
case("GATHER between inputs", lambda m: m.GATHER(m.input(2, 3, 4), m.input(5, dtype="int32"), axis=1))
case("TOPK_V2", lambda m: m.TOPK_V2(m.input(2, 9), 3, out=[m.tensor(), whole(m)]))
case("TOPK_V2, int8", lambda m: m.TOPK_V2(m.input(2, 9, **BYTES), 3, out=[m.tensor(**BYTES), whole(m)]))
case("SPLIT", lambda m: m.SPLIT(1, m.input(2, 6), outputs=3, numSplits=3))
case("PACK", lambda m: m.PACK(m.input(2, 3), m.weights(2, 3), valuesCount=2, axis=-1))
case("CONCATENATION", lambda m: m.CONCATENATION(m.input(2, 3), m.input(2, 1), m.weights(2, 2), axis=-1))
case(
    "CONCATENATION of two scales",
    lambda m: m.CONCATENATION(*(m.input(9, dtype="uint8", scale=scale, zero=128) for scale in (0.01, 0.04))),
)
case(
    "RESHAPE to another scale",
    lambda m: m.RESHAPE(m.input(6, **BYTES), [2, 3], out=m.tensor(dtype="int8", scale=0.3)),
)
case("DYNAMIC_UPDATE_SLICE", lambda m: m.DYNAMIC_UPDATE_SLICE(m.input(4, 5, 2), m.input(2, 3, 2), [1, 4, 0]))
case("ONE_HOT", lambda m: m.ONE_HOT(m.input(2, 4, dtype="int32"), 3, 2.0, -1.0, out=m.tensor(), axis=1))


def computed_shapes(m):
    x = m.input(-1, 3, 4)
    shape = m.SHAPE(x, out=whole(m), outType=2)
    first = m.STRIDED_SLICE(shape, [0], [1], [1], shrinkAxisMask=1)
    rest = m.REDUCE_PROD(m.GATHER(shape, m.RANGE(1, m.RANK(x, out=whole(m)), 1)), [0])
    flat = m.BROADCAST_ARGS(m.PACK(first, rest, valuesCount=2), [1])
    m.ADD(m.RESHAPE(m.ADD(x, m.ZEROS_LIKE(x)), flat), m.FILL(flat, 0.5, out=m.tensor()))


def convolution(kind, shape, kernel, dtype, **options):
    axis = 3 if kind == "DEPTHWISE_CONV_2D" else 4 if kind == "CONV_3D" else 0
    options = {"strideH": 1, "strideW": 1} | options if "CONV" in kind else options

    def build(m):
        out = m.tensor()
        if dtype in ("float32", "dynamic range"):
            x, bias = m.input(*shape), m.weights(kernel[axis])
            weights = m.weights(*kernel) if dtype == "float32" else m.int8_weights(*kernel, axis=axis)
        elif dtype == "uint8":
            x, out = (
                m.input(*shape, dtype=dtype, scale=0.03, zero=120),
                m.tensor(dtype=dtype, scale=0.06, zero=99),
            )
            weights = m.constant(m.rng.integers(0, 256, kernel).astype(dtype), scale=0.006, zero=150)
            bias = m.bias(kernel[axis], x, weights)
        else:
            zero = 11 * (dtype == "int8")
            x, out = (
                m.input(*shape, dtype=dtype, scale=0.03, zero=-zero),
                m.tensor(dtype=dtype, scale=0.06, zero=zero),
            )
            weights = m.int8_weights(*kernel, axis=axis)
            bias = m.bias(kernel[axis], x, weights)
        inputs = [options["size"], weights, x] if kind == "TRANSPOSE_CONV" else [x, weights]
        getattr(m, kind)(*inputs, bias, out=out, **{key: options[key] for key in options.keys() - {"size"}})

    name = f"{kind} of {shape} by {kernel}, {dtype}"
    case(name, build, tolerance=0.03 if dtype == "dynamic range" else 1e-4)


case("computed shapes", computed_shapes)
for dtype in ("float32", "dynamic range", "int8", "uint8", "int16"):
    convolution("CONV_2D", (1, 8, 7, 3), (4, 3, 2, 3), dtype, padding=SAME, strideH=2, activation=RELU)
    convolution(
        "DEPTHWISE_CONV_2D", (1, 6, 8, 2), (1, 3, 3, 6), dtype, strideW=2, depthMultiplier=3, activation=RELU6
    )
    convolution("FULLY_CONNECTED", (1, 2, 3, 4), (5, 12), dtype, activation=RELU_N1_TO_1)
for dtype in ("float32", "int8"):
    convolution("CONV_2D", (2, 8, 7, 4), (6, 3, 2, 2), dtype, padding=VALID, dilationHFactor=2)
    convolution("DEPTHWISE_CONV_2D", (1, 1, 9, 3), (1, 1, 3, 3), dtype, depthMultiplier=1, dilationWFactor=3)
    convolution("FULLY_CONNECTED", (1, 3, 4), (5, 4), dtype, keepNumDims=True)
    up = {"strideH": 2, "strideW": 3}
    convolution(
        "TRANSPOSE_CONV", (1, 3, 4, 2), (3, 3, 4, 2), dtype, size=[1, 6, 12, 3], activation=RELU, **up
    )
    convolution("TRANSPOSE_CONV", (1, 3, 4, 2), (3, 3, 2, 2), dtype, size=[1, 8, 12, 3], padding=VALID, **up)
convolution("CONV_3D", (1, 5, 4, 4, 2), (3, 2, 3, 2, 4), "float32", strideD=2, dilationHFactor=2)
case("FULLY_CONNECTED of two inputs", lambda m: m.FULLY_CONNECTED(m.input(2, 4), m.input(3, 4), m.input(3)))
case("FULLY_CONNECTED without a bias", lambda m: m.FULLY_CONNECTED(m.input(2, 4), m.weights(3, 4), None))
case("BATCH_MATMUL", lambda m: m.BATCH_MATMUL(m.input(2, 1, 4, 3), m.input(3, 5, 4), adjX=True, adjY=True))
case(
    "BATCH_MATMUL by weights",
    lambda m: m.BATCH_MATMUL(m.input(2, 3, 4, **BYTES), m.int8_weights(5, 4), adjY=True),
)


def four_bits(m):
    x, weights = m.input(1, 7, **BYTES), m.tensor(3, 7, dtype="int4", scale=0.1)
    weights.table.buffer = m.buffer(m.rng.bytes(11))
    m.FULLY_CONNECTED(x, weights, m.bias(3, x, weights))


def sparse(m):
    """Three blocks of 1 x 2 in a matrix of 3 x 4."""

    def level(size=0, **lists):
        table = schema.DimensionMetadataT()
        table.format, table.denseSize = bool(lists), size
        for name, values in lists.items():
            setattr(table, name, vector := schema.Uint8VectorT())
            setattr(table, f"{name}Type", schema.SparseIndexVector.Uint8Vector)
            vector.values = values
        return table

    weights = m.constant(m.weights(6))
    weights.table.shape, weights.table.sparsity = [3, 4], (form := schema.SparsityParametersT())
    form.traversalOrder, form.blockMap = [0, 1, 2], [1]
    form.dimMetadata = [level(3), level(arraySegments=[0, 1, 1, 3], arrayIndices=[1, 0, 1]), level(2)]
    m.MUL(m.input(3, 4), m.DENSIFY(weights))


case("int4 weights", four_bits)
case("sparse weights", sparse)


def delay_line(m, initial=0.0, **how):
    """As a streaming convolution keeps its last inputs. `initial` is in the file's own integers, if any."""
    start, x = Model(m), m.input(1, 1, 1, 3, **how)
    first = np.broadcast_to(initial, (1, 2, 1, 3)).astype(how.get("dtype", "float32"))
    handle = start.VAR_HANDLE(out=start.tensor(dtype="resource"), sharedName="line", container="")
    start.ASSIGN_VARIABLE(handle, start.constant(first, **how), outputs=0)
    m.CALL_ONCE(outputs=0, initSubgraphIndex=start.returns())
    handle = m.VAR_HANDLE(out=m.tensor(dtype="resource"), sharedName="line", container="")
    old = m.READ_VARIABLE(handle, out=m.tensor(1, 2, 1, 3, **how))
    line = m.CONCATENATION(old, x, out=m.tensor(1, 3, 1, 3, name="line", **how), axis=1)
    m.ASSIGN_VARIABLE(handle, m.SLICE(line, [0, 1, 0, 0], [1, 2, 1, 3]), outputs=0)
    weights = m.int8_weights(2, 3, 1, 3, axis=0, reach=0.4) if how else m.weights(2, 3, 1, 3)
    bias = m.bias(2, x, weights) if how else m.weights(2)
    m.CONV_2D(line, weights, bias, padding=VALID, strideH=1, strideW=1)


case("a delay line", delay_line)
case("a delay line that starts full", lambda m: delay_line(m, [1, -2, 3]))
case("a delay line, int8", lambda m: delay_line(m, BYTES["zero"], **BYTES))
case("a delay line that starts level, int8", lambda m: delay_line(m, 40, **BYTES))
case("a delay line that starts full, int8", lambda m: delay_line(m, [100, -90, 3], **BYTES))


def lstm_weights(m, width, size, coupled=False, peepholes=False, gates=None):
    def each(*shape):
        return [None if coupled and gate == 0 else m.weights(*shape) for gate in range(4)]

    biases = each(size) if gates is None else [np.full(size, bias, np.float32) for bias in gates]
    return [
        *each(size, width),
        *each(size, size),
        *(each(size)[:3] if peepholes else [None] * 3),
        *biases,
        None,
        None,
    ]


def lstm(m, shape=(1, 6, 3), kind="UNIDIRECTIONAL_SEQUENCE_LSTM", options=(), **how):
    options = {"activation": TANH, "cellClip": 10.0} | dict(options)
    batch = shape[bool(options.get("timeMajor"))]
    states = [m.tensor(batch, 4, variable=True) for _ in range(2)]
    getattr(m, kind)(m.input(*shape), *lstm_weights(m, 3, 4, **how), *states, *[None] * 4, **options)


def int8_lstm(m):
    x, hidden = m.input(1, 5, 3, **BYTES), {"dtype": "int8", "scale": 1 / 127, "zero": -1}
    weights = [m.int8_weights(4, width, reach=0.6) for width in (3, 4) for _ in range(4)]
    biases = [m.bias(4, x, each) for each in weights[:4]]
    states = (
        m.tensor(1, 4, variable=True, **hidden),
        m.tensor(1, 4, dtype="int16", scale=2**-12, variable=True),
    )
    between = [*(m.tensor(0) for _ in range(4)), m.tensor(0, **hidden)]
    inputs = [x, *weights, None, None, None, *biases, None, None, *states, *[None] * 4]
    out = m.tensor(1, 5, 4, **hidden)
    m.UNIDIRECTIONAL_SEQUENCE_LSTM(*inputs, out=out, intermediates=between, activation=TANH, cellClip=10.0)


def bidirectional(m, merge):
    weights, states = (
        lstm_weights(m, 3, 4) + lstm_weights(m, 3, 4),
        [m.tensor(1, 4, variable=True) for _ in range(4)],
    )
    options = {"activation": TANH, "mergeOutputs": merge, "timeMajor": False, "outputs": 2 - merge}
    m.BIDIRECTIONAL_SEQUENCE_LSTM(m.input(1, 5, 3), *weights, *states, *[None] * 9, **options)


def rnn(m, kind, shape, activation):
    weights = m.weights(4, 3), m.weights(4, 4), m.weights(4)
    getattr(m, kind)(m.input(*shape), *weights, m.tensor(2, 4, variable=True), activation=activation)


def int8_svdf(m):
    x, state = m.input(1, 5, **BYTES), m.tensor(1, 18, dtype="int16", scale=1e-3, variable=True)
    taps = m.constant(m.rng.integers(-999, 999, (6, 3)).astype(np.int16), scale=5e-4)
    m.SVDF(x, m.int8_weights(6, 5), taps, m.bias(3, state, taps), state, rank=2, activation=RELU)


case("LSTM", lstm)
case("LSTM, time major", lambda m: lstm(m, (5, 2, 3), options={"timeMajor": True}))
case("LSTM of a batch, with coupled gates", lambda m: lstm(m, (2, 5, 3), coupled=True))
case("LSTM with peepholes", lambda m: lstm(m, peepholes=True, options={"cellClip": 0.5}))
case("LSTM with coupled peepholes", lambda m: lstm(m, peepholes=True, coupled=True))
case("LSTM with a ReLU", lambda m: lstm(m, options={"activation": RELU}))
case("LSTM whose cell saturates", lambda m: lstm(m, gates=(3, 3, 3, 0), options={"cellClip": 1.5}))
case("LSTM of one step", lambda m: lstm(m, (2, 3), "LSTM"))
case("LSTM, int8", int8_lstm, steps=3)
case("LSTM both ways", lambda m: bidirectional(m, False))
case("LSTM both ways, merged", lambda m: bidirectional(m, True))
case("RNN", lambda m: rnn(m, "UNIDIRECTIONAL_SEQUENCE_RNN", (2, 5, 3), TANH))
case("RNN of one step", lambda m: rnn(m, "RNN", (2, 3), RELU))
case(
    "SVDF",
    lambda m: m.SVDF(
        m.input(2, 5),
        m.weights(6, 5),
        m.weights(6, 3),
        m.weights(3),
        m.tensor(2, 18, variable=True),
        rank=2,
        activation=RELU,
    ),
)
case("SVDF, int8", int8_svdf)


def loop(m):
    """As Keras writes a recurrent layer: each round puts its result into a list, by slices."""

    def arguments(part):
        return part.input(dtype="int32"), part.input(1, 3), part.input(4, 1, 3), part.input(4, 1, 3)

    test, body = Model(m), Model(m)
    test.LESS(arguments(test)[0], 4, out=test.tensor(dtype="bool"))
    at, state, steps, results = arguments(body)
    state = body.TANH(body.ADD(body.GATHER(steps, at), body.FULLY_CONNECTED(state, m.weights(3, 3), None)))
    after = body.ADD(at, 1)
    head = body.SLICE(results, [0, 0, 0], body.CONCATENATION(body.RESHAPE(at, [1]), [-1, -1]))
    tail = body.SLICE(results, body.CONCATENATION(body.RESHAPE(after, [1]), [0, 0]), [-1, -1, -1])
    body.returns(after, state, steps, body.CONCATENATION(head, body.EXPAND_DIMS(state, 0), tail))
    out = [whole(m), m.tensor(1, 3), m.tensor(4, 1, 3), m.tensor(4, 1, 3)]
    given = 0, np.zeros((1, 3), np.float32), m.input(4, 1, 3), np.zeros((4, 1, 3), np.float32)
    m.WHILE(*given, out=out, condSubgraphIndex=test.number, bodySubgraphIndex=body.number)
    m.returns(out[1], out[3])


def branch(m):
    yes, no = Model(m), Model(m)
    yes.NEG(yes.input(5)), no.ABS(no.input(5))
    m.IF([False], m.input(5), out=m.tensor(5), thenSubgraphIndex=yes.number, elseSubgraphIndex=no.number)


def composite(m):
    inner = Model(m)
    inner.MUL(x := inner.input(5), inner.LOGISTIC(x))
    m.STABLEHLO_COMPOSITE(
        m.input(5), name="swish", decompositionSubgraphIndex=inner.number, compositeAttributes=[]
    )


case("WHILE", loop)
case("IF", branch)
case("STABLEHLO_COMPOSITE", composite)


def fourier(m, kind, length):
    bins = m.RFFT2D(m.input(3, 1, 12), [1, length], out=m.tensor(dtype="complex64"))
    getattr(m, kind)(m.RESHAPE(bins, [3, -1]), out=m.tensor())


for kind, length in (("COMPLEX_ABS", 16), ("REAL", 8), ("IMAG", 32)):
    case(kind, lambda m, kind=kind, length=length: fourier(m, kind, length))

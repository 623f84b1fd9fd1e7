"""What it costs to take a sensor's integers, and what is left of a model's accuracy. Counts are emulated.

python benchmarks/motion.py feed [BOARD...]      instructions a value, for --raw and --features
python benchmarks/motion.py set [BOARD...]       instructions for set() on 490 values
python benchmarks/motion.py exercises [MODELS]   a forest and a Conv1d on MODELS/exercises, on the M0+
"""

import runpy
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

import sipnn_tools
from sipnn_tools.board.connection import connect
from sipnn_tools.board.profiles import load_board
from sipnn_tools.host_runtime.net import load_here
from sipnn_tools.packaging.packs import own_modules, runtime_files
from sipnn_tools.packaging.variant import Variant
from sipnn_tools.recordings.model_inputs import model_inputs
from sipnn_tools.sensors.choice import stored_front_end
from sipnn_tools.sensors.motion.series import Series

ROOT = Path(__file__).resolve().parents[1]
WINDOW, STRIDE, CHANNELS = 200, 50, 3
SCALED = {"mean": [30, 50, 70], "std": [20, 30, 25]}
BASIC = "mean,std,min,max"
COUNT = """
import binascii, emulator, gc, micropython, sipnn
from array import array

def counted(action, *arguments):
    action(*arguments)
    gc.collect()
    emulator.start()
    action(*arguments)
    return emulator.stop()

def one_run(stem, digits):
    counts = []
    with sipnn.load(stem + ".param") as net:
        for _ in range(6):
            net.inputs[0].data[:] = binascii.unhexlify(digits)
            micropython.heap_lock()
            emulator.start()
            net.run()
            count = emulator.stop()
            micropython.heap_unlock()
            counts.append(count)
    print(sum(counts[3:]) // 3)  # a window's copy takes longer in some runs

def sets(stem, first):
    reals = [index * 7919 % 1000 / 11 for index in range(490)]
    with sipnn.load(stem + ".param") as net:
        forms = reals, array("f", reals), [int(x) for x in reals], array("h", map(int, reals))
        for values in forms[first:]:
            print(counted(net.inputs[0].set, values))
"""


def small_model(path: Path, shape: tuple[int, ...], layout: str = "") -> Path:
    """One cheap layer, which for a layout of CW or WC is a convolution."""
    node, random = helper.make_node, np.random.default_rng(0)
    nodes = [node("Transpose", ["x"], ["t"], perm=[0, 2, 1])] * (layout == "WC")
    if layout:
        weight = random.normal(size=(4, CHANNELS, 10))
        nodes += [node("Conv", ["t" if nodes else "x", "w"], ["y"], strides=[10])]
    else:
        weight = random.normal(size=(np.prod(shape), 4))
        nodes += [node("Flatten", ["x"], ["flat"]), node("MatMul", ["flat", "w"], ["y"])]
    ports = [helper.make_tensor_value_info("x", 1, [1, *shape])], [onnx.ValueInfoProto(name="y")]
    graph = helper.make_graph(nodes, "small", *ports, [numpy_helper.from_array(np.float32(weight), "w")])
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]), path)
    return path


def on_board(board: str, pairs: list, calls: list[str]) -> list[str]:
    """The pairs are 0.param, 1.param and so on."""
    files, modules = {}, {}
    for index, pair in enumerate(pairs):
        files |= {f"{index}.param": pair.param, f"{index}.bin": pair.bin}
        with load_here(pair) as net:
            modules[f"{index}.param"] = own_modules(net.files)
    runtime = runtime_files(Variant(load_board(board).cpu), modules)
    with connect(board, files | {f"lib/{path}": data for path, data in runtime.items()}) as device:
        device.exec(COUNT)
        return [device.exec(call) for call in calls]


def print_table(heading: str, columns: list[str], rows: dict[str, list[str]]) -> None:
    print(f"| {heading} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")


def feed_cases():
    """A name, the model's shape, layout and type, and its front end."""
    first, last, flat = ((CHANNELS, WINDOW), "CW"), ((WINDOW, CHANNELS), "WC"), ((WINDOW * CHANNELS,), "")
    int16 = {"raw": "int16", **SCALED}
    yield "int8 model, channels first", *first, "int8", int16
    yield "channels last", *last, "int8", int16
    yield "flat, channels first", first[0], "", "int8", int16
    yield "flat", *flat, "int8", int16
    for raw in ("int8", "uint8", "int16be", "uint16", "int32"):
        yield f"`--raw {raw}`", *first, "int8", int16 | {"raw": raw}
    yield f"`--stride {STRIDE}`", *first, "int8", int16 | {"stride": STRIDE}
    yield f"`--stride {STRIDE}`, flat, channels first", first[0], "", "int8", int16 | {"stride": STRIDE}
    yield f"`--stride {STRIDE}`, float model", *first, "fp32", int16 | {"stride": STRIDE}
    yield "float model or forest", *first, "fp32", {"raw": "int16"}
    yield "float model, `--raw int16be`", *first, "fp32", {"raw": "int16be"}
    yield "float model, with `--mean` and `--std`", *first, "fp32", int16
    yield "float model, `--raw int32`", *first, "fp32", int16 | {"raw": "int32"}
    yield f"`--features {BASIC}`", (12,), "", "fp32", {"features": BASIC, "window": WINDOW}
    yield "`--features bands8`", (24,), "", "fp32", {"features": "bands8", "window": WINDOW}


def feed(folder: Path, boards: list[str]) -> None:
    """A run with the front end, less one of the same model without, for each value that the run takes."""
    recording = np.random.default_rng(0).integers(0, 128, (20 * WINDOW, CHANNELS))
    names, pairs, calls, taken = [], [], [], []
    for name, shape, layout, dtype, options in feed_cases():
        model = small_model(folder / "model.onnx", shape, layout)
        pair = sipnn_tools.convert(model, calibration=recording, dtype=dtype, **options).pair
        with load_here(pair) as net:
            front = stored_front_end(net.files.metadata)
        data = front.recording(Series("", recording))
        samples = model_inputs(front, [data])[0][front.runs_to_fill - 1 :]
        plain = sipnn_tools.convert(model, calibration=samples, dtype=dtype).pair
        with load_here(plain) as net:
            inputs = data.runs[0], net.encode([samples[0]])[0]
        calls += [f"one_run('{len(pairs) + index}', {each.hex()!r})" for index, each in enumerate(inputs)]
        names.append(name)
        taken.append([front.stride * CHANNELS])
        pairs += [pair, plain]
    counts = np.array([list(map(int, on_board(board, pairs, calls))) for board in boards])
    each = (counts[:, ::2] - counts[:, 1::2]).T / taken
    print_table(
        "instructions a value",
        boards,
        {x: [f"{n:.1f}" for n in row] for x, row in zip(names, each, strict=True)},
    )


def set_values(folder: Path, boards: list[str]) -> None:
    model = small_model(folder / "model.onnx", (49, 10))
    samples = np.random.default_rng(0).uniform(0, 91, (50, 49, 10))
    pairs = [sipnn_tools.convert(model, calibration=samples, dtype=dtype).pair for dtype in ("int8", "fp32")]
    pairs.append(sipnn_tools.convert(model, calibration=samples.astype(int), raw="int16").pair)
    calls = ["sets('0', 0)", "sets('1', 0)", "sets('2', 2)"]
    counts = np.array([" ".join(on_board(board, pairs, calls)).split() for board in boards])
    forms = ["a list of floats", '`array("f")`', "a list of integers", '`array("h")`']
    names = [f"{dtype} model, {form}" for dtype in ("int8", "float") for form in forms]
    names += [f"`--raw int16`, {form}" for form in forms[2:]]
    print_table(
        "set() on 490 values",
        boards,
        {x: [f"{int(n):,}" for n in row] for x, row in zip(names, counts.T, strict=True)},
    )


def exercises(folder: Path, models: Path) -> None:
    """Each fourth recording is held out. The forest's own result is from NumPy's statistics, in float64."""
    training = runpy.run_path(str(ROOT / "examples" / "motion" / "train.py"))
    with np.load(models / "exercises" / "recordings.npz") as data:
        x, y = data["x"], np.unique(data["y"], return_inverse=True)[1]
    held = np.arange(len(x)) % 4 == 0
    np.savez(folder / "test.npz", x=x[held], y=y[held])
    windows, classes = training["windows_of"](x[~held], y[~held], WINDOW, STRIDE)
    unseen, truth = training["windows_of"](x[held], y[held], WINDOW, STRIDE)
    common = {"raw": "int16", "stride": STRIDE, "board": "pico"}

    rows = sipnn_tools.features(x[~held], features=BASIC, window=WINDOW, stride=STRIDE)
    forest = training["RandomForestClassifier"](10, random_state=0).fit(rows, classes)
    exact = np.hstack([each(unseen.astype(float), 1) for each in (np.mean, np.std, np.min, np.max)])
    onnx.save(training["forest_as_onnx"](forest), folder / "forest.onnx")
    sipnn_tools.convert(folder / "forest.onnx", folder / "forest", features=BASIC, window=WINDOW, **common)

    mean, std = x[~held].mean((0, 1)), x[~held].std((0, 1))
    weights = training["train_network"]((windows - mean) / std, classes)
    onnx.save(training["network_as_onnx"](weights, WINDOW), folder / "conv.onnx")
    sipnn_tools.convert(
        folder / "conv.onnx", folder / "conv", calibration=x[~held], mean=mean, std=std, **common
    )

    scores = training["forward"](weights, (unseen - mean) / std)[-1]
    table = {}
    for stem, answers in (("forest", forest.predict(exact)), ("conv", scores.argmax(1))):
        result = sipnn_tools.run(folder / f"{stem}.param", folder / "test.npz", on="qemu-m0")
        table[stem] = [f"{np.mean(answers == truth):.1%}", f"{result.top_one:.1%}"]
    print_table(f"top-1 on {len(truth)} windows", ["in float", "from int16, on qemu-m0"], table)


def main(folder: Path, part: str = "feed", *rest: str) -> None:
    if part == "exercises":
        exercises(folder, Path(rest[0]) if rest else ROOT.parent / "shared" / "models")
    else:
        {"feed": feed, "set": set_values}[part](folder, list(rest or ("qemu-m0", "qemu-m4")))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), *sys.argv[1:])

"""Read, lower, plan, check against the float model, and only then write."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from numpy.typing import ArrayLike

from sipnn_tools import int8
from sipnn_tools.board.profiles import Board, load_board
from sipnn_tools.conversion import flags, pixel_scales, remarks
from sipnn_tools.conversion.assembly import Assembler
from sipnn_tools.conversion.budgets import Budgets
from sipnn_tools.conversion.classes import Labels
from sipnn_tools.conversion.flags import FilePath
from sipnn_tools.conversion.inputs import Inputs
from sipnn_tools.conversion.job import Job
from sipnn_tools.conversion.limits import check_ports
from sipnn_tools.conversion.result import Conversion
from sipnn_tools.conversion.source import read_source
from sipnn_tools.conversion.timing import estimate
from sipnn_tools.errors import SipnnError
from sipnn_tools.files import check_writable, write_files
from sipnn_tools.host_runtime.net import load_here
from sipnn_tools.host_runtime.ports import port_facts
from sipnn_tools.input_shapes import InputShapes, named_shapes
from sipnn_tools.progress import Progress, quiet
from sipnn_tools.read.formats import open_model
from sipnn_tools.read.result import ReadOptions
from sipnn_tools.read.wake_words import Manifest
from sipnn_tools.samples import (
    Data,
    Pixels,
    TableLayout,
    with_shape_of,
)
from sipnn_tools.sensors.camera.heap import frame_size
from sipnn_tools.sensors.choice import sensor_options


def convert(
    model: FilePath,
    output: FilePath | None = None,
    *,
    calibration: Data | None = None,
    validation: Data | None = None,
    dtype: str | None = None,
    board: Board | FilePath = "generic",
    arena: int | str | None = None,
    flash: int | str | None = None,
    reserve: int | str = 0,
    input_rows: bool = False,
    prune: bool = True,
    input_shape: InputShapes = None,
    outputs: Sequence[str] = (),
    stateful: bool = False,
    state: Mapping[str, str] | None = None,
    fix: Mapping[str, ArrayLike] | None = None,
    labels: Labels | None = None,
    mean: float | Sequence[float] | None = None,
    std: float | Sequence[float] | None = None,
    keep_float: Sequence[str] = (),
    float_output: bool = False,
    columns: str | Sequence[str | int] | None = None,
    class_column: str | int | None = None,
    header: int | None = None,
    audio: FilePath | None = None,
    raw: str | None = None,
    features: str | Sequence[str] = (),
    window: int | None = None,
    stride: int | None = None,
    channels_first: bool | None = None,
    camera: str | None = None,
    detector: str | None = None,
    anchors: ArrayLike | None = None,
    progress: Progress = quiet,
) -> Conversion:
    """Convert an ONNX, TFLite or ncnn model, and write `output`.param and .bin if that stem is given.

    The options are those of `sipnn convert`. Samples may also be arrays. Any failure raises SipnnError.
    """
    sizes = (
        flags.size_of("--arena", arena),
        flags.size_of("--flash", flash),
        flags.size_of("--reserve", reserve) or 0,
    )
    budgets = Budgets(board if isinstance(board, Board) else load_board(os.fspath(board)), *sizes)
    progress("Reading the model", 0, 1)
    file = open_model(Path(model))
    if isinstance(file, Manifest):
        audio = file.audio(audio)
    sensor = sensor_options(audio, raw, features, window, stride, camera, mean, std, channels_first)
    pixels = None if sensor and camera is None else Pixels.given(mean, std)
    outputs, keep_float = ([names] if isinstance(names, str) else names for names in (outputs, keep_float))
    stateful = stateful or bool(state)
    asked = ReadOptions({}, outputs, stateful, dict(state or {}), dict(fix or {}), afresh=bool(sensor))
    given = validation if calibration is None else calibration
    source, shape_notes = with_shape_of(
        None if input_shape or sensor else given,
        lambda shape: read_source(file, replace(asked, shapes=named_shapes(shape or input_shape))),
    )
    paths = [] if output is None else flags.pair_paths(output)
    check_writable(paths, spared=source.model.files)
    chosen = flags.choose_dtype(dtype, source, calibration is not None)
    layout = TableLayout.given(columns, class_column, header)
    inputs = Inputs.of(source, pixels, sensor, layout, progress, given)
    inputs.find_head(detector, anchors)
    front = inputs.front
    options = int8.Options(prune, None, keep_float, float_output, pixel_input=inputs.pixels is not None)
    if front and input_rows and not front.in_rows:
        raise SipnnError(
            "--input-rows is for images. To take a sensor's values a few at a time, use --stride."
        )
    frame = 0 if input_rows else frame_size(front)
    budgets = replace(budgets, frame=frame, seconds_a_run=front.seconds_a_run if front else None)
    input_rows = input_rows and not front
    flags.check_for_dtype(source.graph, chosen, input_rows, options)
    owner = f"board {budgets.board.name}"
    check_ports(
        source.graph, 1 if chosen == "int8" else 4, input_rows or bool(front), budgets.board.heap, owner
    )

    graph, notes = inputs.graph(chosen, labels, spare_flash=flash is not None)
    calibrating = inputs.load(calibration, to_calibrate=True)
    validating = inputs.load(validation, to_calibrate=False)
    notes += dict.fromkeys(note for each in (calibrating, validating) if each for note in each.notes)
    if calibrating and calibrating.left_out:
        found = len(calibrating) + calibrating.left_out
        notes.append(f"Calibration took {len(calibrating)} of the {found} images, evenly spread.")
    samples = validating or calibrating or inputs.noise()
    assembler = Assembler(
        graph, chosen, budgets, input_rows, calibrating or samples, progress, front, inputs.sensor_example()
    )
    job = Job(
        inputs,
        assembler,
        options,
        calibrating,
        validating,
        samples,
        lambda other: inputs.graph(other, labels, spare_flash=flash is not None)[0],
        flags.int8_flag(source, dtype, calibration is not None),
    )

    made = job.assemble()
    accuracy = job.measure(made, chosen)
    with load_here(made.pair) as net:
        ports = port_facts(net.net, net.files.metadata)
    timing = estimate(made.lines, made.plan, budgets.board, front.seconds_a_run if front else None)
    warnings = [
        pixel_scales.misfit(source, pixels) if pixels else None,
        *job.accuracy_warnings(made, accuracy),
        remarks.float_cost(made.program, budgets.board),
        remarks.too_slow(timing, budgets.board),
        remarks.beyond_filesystem(made.needs, budgets.board),
        remarks.frame_lacks_room(made.needs, budgets),
        remarks.needs_snapshot(made.needs, budgets.board, budgets.reserve),
    ]
    notes += filter(None, [pixel_scales.assumed(source) if camera and not pixels else None])
    notes += shape_notes + made.program.notes + made.plan.notes
    hint = job.trials.int8_hint(made) if chosen == "fp32" and dtype is None else None
    notes += filter(None, (remarks.in_romfs(made.needs, budgets.board), hint))
    notes += filter(None, [remarks.frame_has_room(made.needs, budgets)])
    write_files(dict(zip(paths, (made.pair.param, made.pair.bin), strict=False)))
    return Conversion(
        made.pair,
        chosen,
        budgets.board,
        *ports,
        arena_size=made.plan.arena_size,
        peak=made.plan.peak,
        needs=made.needs,
        macs=sum(layer.macs for layer in made.program.layers),
        original_macs=source.macs,
        accuracy=accuracy,
        layer_errors=made.layer_errors,
        notes=notes,
        warnings=[warning for warning in warnings if warning],
        paths=paths,
        labels=list(graph.labels),
        sensor=front.describe() if front else None,
        timing=timing,
    )

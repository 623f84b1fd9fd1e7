"""`sipnn convert`"""

from collections.abc import Callable
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from sipnn_tools.cli import values
from sipnn_tools.cli.terminal import showing_progress

if TYPE_CHECKING:
    from sipnn_tools.conversion import Conversion

_DATA = ".npy, .npz, CSV, WAV, or a folder of images or recordings. Give it once for each input."


def conversion_keywords(
    calibration: Annotated[
        list[Path] | None, Option(metavar="DATA", help=f"About 100 typical inputs, for int8: {_DATA}")
    ] = None,
    dtype: Annotated[
        str | None,
        Option(metavar="int8|fp16|fp32", help="int8 with --calibration or for a quantised model, else fp32."),
    ] = None,
    board: values.BoardOption = "generic",
    arena: Annotated[str | None, Option(metavar="SIZE", help="The budget for RAM: 49152 or 48K.")] = None,
    flash: Annotated[str | None, Option(metavar="SIZE", help="The budget for the .bin.")] = None,
    reserve: Annotated[
        str | None,
        Option(metavar="SIZE", help="Heap that your program needs beside the model, in one piece."),
    ] = None,
    input_rows: Annotated[
        bool, Option("--input-rows", help="Take the image row by row, so that it is never whole in RAM.")
    ] = False,
    no_prune: Annotated[bool, Option("--no-prune", help="Keep dead and constant channels.")] = False,
    input_shape: values.ShapesOption = None,
    outputs: Annotated[
        list[str] | None, Option(metavar="NAME,...", help="Cut the graph at these tensors.")
    ] = None,
    stateful: Annotated[bool, Option("--stateful", help="Keep recurrent state between runs.")] = False,
    state: Annotated[
        list[str] | None,
        Option(
            metavar="INPUT=OUTPUT",
            help="This output is that input's next value. Implies --stateful; repeatable.",
        ),
    ] = None,
    fix: Annotated[
        list[str] | None,
        Option(metavar="INPUT=VALUE", help="Make an input a constant, such as a sample rate; repeatable."),
    ] = None,
    labels: Annotated[
        Path | None, Option(metavar="FILE", help="Class names, one a line, to travel with the model.")
    ] = None,
    mean: values.MeanOption = None,
    std: values.StdOption = None,
    keep_float: Annotated[
        list[str] | None,
        Option(metavar="LAYER", help="Leave a layer in float32. A name or a glob; repeatable."),
    ] = None,
    float_output: Annotated[
        bool, Option("--float-output", help="Leave the last layer in float32, as suits a regression.")
    ] = False,
    validation: Annotated[
        list[Path] | None,
        Option(metavar="DATA", help="Samples to measure on; labelled, for top-1."),
    ] = None,
    columns: values.ColumnsOption = None,
    class_column: values.ClassColumnOption = None,
    header: values.HeaderOption = None,
    audio: Annotated[
        str | None,
        Option(
            metavar="PRESET|FILE.toml",
            help="Take 16-bit sound. Presets: micro-wake-word, micro-speech, mlperf-kws.",
        ),
    ] = None,
    raw: Annotated[
        str | None,
        Option(
            metavar="TYPE", help="Take a sensor's integers: int8, uint8, int16, int16be, uint16 or int32."
        ),
    ] = None,
    features: Annotated[
        list[str] | None,
        Option(
            metavar="NAME,...", help="The model takes these statistics of each channel, such as mean,std."
        ),
    ] = None,
    window: Annotated[
        int | None, Option(metavar="STEPS", help="The time steps that the model or its --features take.")
    ] = None,
    stride: Annotated[
        int | None,
        Option(
            metavar="STEPS",
            help="A run takes so many new time steps, or frames of sound, and keeps the rest.",
        ),
    ] = None,
    channels_first: Annotated[
        bool | None,
        Option(
            "--channels-first/--channels-last",
            help="With --raw: the model takes one channel after another, or one step after another.",
            show_default=False,
        ),
    ] = None,
    camera: Annotated[
        str | None,
        Option(metavar="WxH:FORMAT", help="Take a camera's frame: rgb565, rgb565be, rgb888, grey or yuv422."),
    ] = None,
    detector: Annotated[
        str | None,
        Option(
            metavar="HEAD", help="The model finds things in a picture: fomo, yolo-v2, yolo-v5 or yolo-v8."
        ),
    ] = None,
    anchors: Annotated[
        str | None, Option(metavar="W,H,...", help="For yolo-v2, each anchor's width and height in cells.")
    ] = None,
) -> dict[str, Any]:
    """From the options of each command that converts, to those of `conversion.convert`."""
    return dict(
        calibration=calibration or None,
        validation=validation or None,
        dtype=dtype,
        board=board,
        arena=arena,
        flash=flash,
        reserve=0 if reserve is None else reserve,
        input_rows=input_rows,
        prune=not no_prune,
        input_shape=values.parse_shapes(input_shape),
        outputs=[name.strip() for names in outputs or () for name in names.split(",") if name.strip()],
        stateful=stateful,
        state=values.parse_states(state),
        fix=values.parse_fixed(fix),
        labels=labels,
        mean=values.parse_numbers("--mean", mean),
        std=values.parse_numbers("--std", std),
        keep_float=keep_float or (),
        float_output=float_output,
        columns=columns,
        class_column=class_column,
        header=header,
        audio=audio,
        raw=raw,
        features=",".join(features or ()),
        window=window,
        stride=stride,
        channels_first=channels_first,
        camera=camera,
        detector=detector,
        anchors=values.parse_numbers("--anchors", anchors),
    )


def with_conversion_options(command: Callable[..., None]) -> Callable[..., None]:
    """They arrive in the command's `**options`, but for those that it declares itself."""
    own = [each for each in signature(command).parameters.values() if each.kind != each.VAR_KEYWORD]
    shared = signature(conversion_keywords).parameters.values()
    added = [each for each in shared if each.name not in signature(command).parameters]
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *added)]
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    return command


@with_conversion_options
def convert(
    model: Annotated[
        Path,
        typer.Argument(
            metavar="MODEL", help="An .onnx or .tflite file, a wake word's .json, or an ncnn .param."
        ),
    ],
    output: Annotated[str, Option("-o", "--output", metavar="STEM", help="Write STEM.param and STEM.bin.")],
    **options: Any,
) -> None:
    """Convert a model into a .param and a .bin that fit a board."""
    convert_and_report(model, output, conversion_keywords(**options))


def convert_and_report(model: Path, output: str | None, keywords: dict[str, Any]) -> "Conversion":
    from sipnn_tools import conversion
    from sipnn_tools.cli.convert_report import show_conversion

    with showing_progress() as progress:
        result = conversion.convert(model, output, **keywords, progress=progress)
        progress("Compiling kernels", 0, 1)
        result.needs.on(result.board)  # for the report, while there is a progress line to say so
    show_conversion(result)
    return result

"""Options' values as people type them, and the options that several commands share."""

import re
from pathlib import Path
from typing import Annotated, Literal

import typer

from sipnn_tools.errors import SipnnError
from sipnn_tools.input_shapes import only_shape

PairArgument = Annotated[
    Path, typer.Argument(metavar="STEM.param", help="A converted or a stock ncnn model.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print everything as one JSON object.")]
BoardOption = Annotated[
    str, typer.Option("--board", metavar="NAME", help="One of `sipnn boards`, or your own TOML profile.")
]
OnOption = Annotated[
    str,
    typer.Option(
        "--on",
        metavar="WHERE",
        help="host, unix, qemu-m4, qemu-m0, qemu-rv32, qemu-xtensa, auto or a serial port.",
    ),
]
KernelsOption = Annotated[
    Literal["compiled", "viper", "bytecode"] | None,
    typer.Option("--kernels", help="The default is the fastest that the board can load."),
]
ShapesOption = Annotated[
    list[str] | None,
    typer.Option(
        "--input-shape",
        metavar="[NAME=]SHAPE",
        help="Where the model leaves it open: 1,3,96,96 or 1x3x96x96.",
    ),
]
MeanOption = Annotated[
    str | None,
    typer.Option(
        "--mean", metavar="R,G,B", help="The model takes (pixel - mean) / std, for pixels of 0 to 255."
    ),
]
StdOption = Annotated[
    str | None,
    typer.Option("--std", metavar="R,G,B", help="See --mean. 255 is for a model that takes 0 to 1."),
]

ColumnsOption = Annotated[
    str | None,
    typer.Option("--columns", metavar="NAME,...", help="A table's columns of values: x,y,z or 2-4."),
]
ClassColumnOption = Annotated[
    str | None, typer.Option("--class-column", metavar="NAME", help="A table's column of classes.")
]
HeaderOption = Annotated[
    int | None,
    typer.Option(
        "--header", metavar="LINE", min=0, help="The line that names a table's columns; 0 for none."
    ),
]

_BRACKETS = "()[] "


def parse_shapes(texts: list[str] | None) -> dict[str, tuple[int, ...]]:
    """A shape without a name has the key ""."""
    shapes = {}
    for text in texts or ():
        name, _, shape = text.rpartition("=")
        lengths = re.split(r"[\s,xX\N{MULTIPLICATION SIGN}]+", shape.strip(_BRACKETS + ","))
        if not all(re.fullmatch(r"0*[1-9]\d{0,8}", length, re.ASCII) for length in lengths):
            raise SipnnError(
                f"--input-shape {text!r} is not a shape. Write lengths above 0, as in 1,3,96,96 or "
                "image=1x3x96x96."
            )
        if name.strip() in shapes:
            raise SipnnError("--input-shape is given twice for one input. Name each, as in image=1,3,96,96.")
        shapes[name.strip()] = tuple(map(int, lengths))
    return shapes


def parse_only_shape(texts: list[str] | None) -> tuple[int, ...] | None:
    return only_shape(parse_shapes(texts))


def parse_states(texts: list[str] | None) -> dict[str, str]:
    pairs = [each for text in texts or () for each in (text.split(",") if text.count("=") > 1 else [text])]
    return _assignments("--state", pairs, "INPUT=OUTPUT, as in h0=hn")


def parse_fixed(texts: list[str] | None) -> dict[str, list[int | float]]:
    fixed = {}
    for name, text in _assignments("--fix", texts or [], "INPUT=VALUE, as in rate=16000").items():
        words = re.split(r"[\s,]+", text.lower().strip(_BRACKETS + ","))
        words = [{"false": "0", "true": "1"}.get(word, word) for word in words]
        try:
            fixed[name] = [int(word) if word.lstrip("+-").isdigit() else float(word) for word in words]
        except ValueError:
            raise SipnnError(
                f"--fix: {text!r} is not a value for {name!r}. Write a number, true or false, or several "
                "with commas between."
            ) from None
    return fixed


def _assignments(flag: str, texts: list[str], form: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in texts:
        name, _, value = (part.strip() for part in text.partition("="))
        if not name or not value:
            raise SipnnError(f"{flag} {text!r} lacks a part. Write {form}.")
        if found.setdefault(name, value) != value:
            raise SipnnError(f"{flag} is given twice for the input {name!r}. Keep one.")
    return found


def parse_numbers(flag: str, text: str | None) -> list[float] | None:
    if text is None:
        return None
    try:
        return [float(each) for each in re.split(r"[\s,()\[\]]+", text.strip(_BRACKETS + ",\n"))]
    except ValueError:
        form = "one, as in 127.5, or one for each channel, as in 123.7,116.3,103.5"
        if flag == "--anchors":
            form = "a width and a height for each anchor, as in 1.1,1.2,3.4,4.4"
        raise SipnnError(f"{flag} {text!r} is not a list of numbers. Write {form}.") from None

"""What `deploy` and `build` share: each takes a pair, or a model that it converts first."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from sipnn_tools.cli.convert import conversion_keywords, convert_and_report
from sipnn_tools.cli.terminal import say
from sipnn_tools.errors import SipnnError
from sipnn_tools.pair import find_param, is_param, weights_path

if TYPE_CHECKING:
    from sipnn_tools.board.profiles import Board

MODEL_HELP = "A .param, or a model to convert first: an .onnx or .tflite file, or a wake word's .json."
DebugOption = Annotated[
    bool,
    Option("--debug", help="Errors on the board name their file and line. It takes more heap and flash."),
]

_ORIGINALS = (".onnx", ".tflite", ".json")
_DEBUG_HEAP = 16 << 10  # that `--debug` takes more, by `benchmarks/debug_build.py`


@dataclass(frozen=True)
class Ready:
    param: Path
    input_shape: tuple[int, ...] | None  # for a stock pair that is not converted


def flags_given(options: dict[str, Any]) -> list[str]:
    """Of the options for converting, those that are not at their defaults."""
    defaults = {name: each.default for name, each in signature(conversion_keywords).parameters.items()}
    given = [name for name, value in options.items() if value not in (None, defaults.get(name))]
    return [f"--{name.replace('_', '-')}" for name in given]


@contextmanager
def ready_pair(
    model: Path,
    options: dict[str, Any],
    flags: list[str],
    board: "Callable[[str], Board]",
    debug: bool,
    output: str | None = None,
) -> Iterator[Ready]:
    """`flags` ask for a conversion. `board` gives, for the pair's stem, what it must fit."""
    from sipnn_tools.cli.values import parse_only_shape
    from sipnn_tools.files import write_files
    from sipnn_tools.sizes import parse_size

    if not _is_original(model):
        model = find_param(model)
        flags = [flag for flag in flags if flag != "--input-shape"]
        if not flags:
            yield Ready(model, parse_only_shape(options["input_shape"]))
            return
        _check_is_stock(model, flags)
    elif not model.is_file():
        raise SipnnError(f"there is no file {model}.")
    named = Path(output) if output else model if is_param(model) else Path(model.stem)
    stem = weights_path(named).stem
    keywords = conversion_keywords(**options)
    if debug:
        keywords["reserve"] = parse_size(str(keywords["reserve"])) + _DEBUG_HEAP
    result = convert_and_report(model, output, keywords | {"board": board(stem)})
    say()
    with tempfile.TemporaryDirectory(prefix="sipnn-") as folder:
        param = Path(folder, f"{stem}.param")
        write_files({param: result.pair.param, weights_path(param): result.pair.bin})
        yield Ready(param, None)


def load_line(param: str, input_shape: tuple[int, ...] | None) -> str:
    return f"On the board: net = sipnn.load({param!r}{f', input_shape={input_shape}' * bool(input_shape)})"


def _is_original(model: Path) -> bool:
    """A pair may also be named by its stem or its .bin."""
    if is_param(model) or model.suffix == ".bin" or Path(f"{model}.param").is_file():
        return False
    return model.is_file() or model.suffix.lower() in _ORIGINALS


def _check_is_stock(param: Path, flags: list[str]) -> None:
    from sipnn_tools.host_runtime.loading import checked_param

    with checked_param(param) as loading:
        if loading.header:
            raise SipnnError(
                f"{param} is converted already, so {', '.join(flags)} would have no effect. Leave "
                f"{'them' if flags[1:] else 'it'} out, or give the original model in place of the .param."
            )

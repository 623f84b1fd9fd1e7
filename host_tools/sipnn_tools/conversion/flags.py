"""What the options of `convert` mean for a model, and which of them do not suit it."""

import os
from pathlib import Path
from typing import cast, get_args

from sipnn_tools import int8
from sipnn_tools.conversion.assembly import Dtype, can_take_rows
from sipnn_tools.conversion.source import Source
from sipnn_tools.errors import SipnnError
from sipnn_tools.graph import ops
from sipnn_tools.graph.evaluate import macs
from sipnn_tools.graph.model import Graph
from sipnn_tools.sizes import parse_size

FilePath = str | os.PathLike[str]


def size_of(flag: str, size: int | str | None) -> int | None:
    try:
        return None if size is None else parse_size(str(size))
    except SipnnError as error:
        raise SipnnError(f"{flag}: {error}") from None


def pair_paths(output: FilePath) -> list[Path]:
    """Dots in a stem stay. A suffix of either file is taken to mean both."""
    path = Path(output)
    stem = path.name.removesuffix(".bin").removesuffix(".param")
    if stem in ("", "..") or os.fspath(output).endswith(("/", os.sep)):
        raise SipnnError(f"-o takes the files' name without a suffix, not a folder. Try -o {path / 'model'}.")
    return [path.with_name(stem + suffix) for suffix in (".param", ".bin")]


def has_only_trees(graph: Graph) -> bool:
    """Whether its weights are all in trees, which work in integers whatever the type."""
    return any(isinstance(node.op, ops.Trees) for node in graph.nodes) and not any(
        macs(node, graph) for node in graph.nodes
    )


def int8_flag(source: Source, asked: str | None, calibrated: bool) -> str | None:
    """What turns this conversion into an int8 one."""
    if calibrated or source.quantised:
        return "--dtype int8"
    return None if has_only_trees(source.graph) else "--dtype int8 " * bool(asked) + "--calibration DATA"


def choose_dtype(asked: str | None, source: Source, calibrated: bool) -> Dtype:
    can_quantise = calibrated or source.quantised
    dtype = asked.lower() if asked else "int8" if can_quantise else "fp32"
    if dtype not in get_args(Dtype):
        raise SipnnError(f"--dtype {asked!r} is not one of {', '.join(get_args(Dtype))}.")
    if dtype == "int8" and not can_quantise:
        if has_only_trees(source.graph):
            return "fp32"
        raise SipnnError(
            "int8 needs samples to find each layer's range. Give about 100 typical inputs with "
            "--calibration, or use --dtype fp16 or fp32."
        )
    return cast(Dtype, dtype)


def check_for_dtype(graph: Graph, dtype: Dtype, input_rows: bool, options: int8.Options) -> None:
    flags = {
        "--input-rows": input_rows,
        "--keep-float": options.keep_float,
        "--float-output": options.float_outputs,
    }
    for flag, given in flags.items():
        if given and dtype != "int8":
            raise SipnnError(
                f"{flag} is for int8 models, and this one is {dtype}. Give --calibration for int8."
            )
    if input_rows and not can_take_rows(graph):
        inputs = ", ".join(f"{port.name!r} {list(port.shape)}" for port in graph.inputs)
        raise SipnnError(
            f"--input-rows needs a model whose only input is an image that it convolves or pools, and this "
            f"one takes {inputs}. Convert it without that flag."
        )

"""The report of `sipnn convert`."""

import math

from sipnn_tools.board.clock import rough_time
from sipnn_tools.board.profiles import Board
from sipnn_tools.cli.confusion import most_confused
from sipnn_tools.cli.terminal import complain, plain, say, table
from sipnn_tools.conversion import Conversion
from sipnn_tools.conversion.result import Accuracy, OutputError
from sipnn_tools.conversion.timing import Timing
from sipnn_tools.host_runtime.ports import PortFacts
from sipnn_tools.int8 import LayerError
from sipnn_tools.sizes import format_size

_MOST_LAYERS = 16


def show_conversion(result: Conversion) -> None:
    board, pair = result.board, result.pair
    use = result.needs.on(board)
    done = f"Wrote {' and '.join(map(str, result.paths))}" if result.paths else "Converted"
    say(f"{done}: {result.dtype}, for board {board.name}")
    pruned = f" ({result.original_macs:,} in the original)" if result.original_macs > result.macs else ""
    table(
        [
            *port_rows(result.inputs, result.outputs, result.sensor),
            (
                "arena",
                f"{exact_size(result.arena_size)} of the board's {format_size(board.heap)} heap; "
                f"loading takes about {format_size(use.heap.from_snapshot)} more once deployed, or "
                f"{format_size(result.runtime_size)} without deploy's snapshot",
            ),
            ("peak", f"at layer {result.peak}"),
            (
                "left",
                f"about {format_size(result.heap_left)} for your program in one piece, and "
                f"{format_size(use.beside_arena - use.heap.loaded)} in all once the model is loaded",
            ),
            (
                "flash",
                f"{exact_size(len(pair.bin))} of .bin and {len(pair.param)} of .param; with the runtime, "
                f"{format_size(use.flash)} of the {format_size(use.flash_room)} in the board's "
                + ("ROMFS" if use.in_romfs else "filesystem"),
            ),
            ("MACs", f"{result.macs:,}{pruned}"),
            *([("time", _time(result.timing, board))] if result.timing else []),
        ]
    )
    _show_accuracy(result.accuracy, result.labels)
    if result.layer_errors:
        _show_layers(result.layer_errors)
    if result.notes:
        say()
    for note in result.notes:
        say(f"note: {note}")
    for warning in result.warnings:
        complain(f"warning: {plain(warning)}")


def _time(timing: Timing, board: Board) -> str:
    if timing.seconds is None:
        count = float(f"{timing.instructions:.2g}")
        return (
            f"an estimate: about {count:,.0f} instructions a run. For a time, add mhz to the board's profile"
        )
    share = f", which is {timing.share:.0%} of real time" if timing.share else ""
    return f"an estimate: about {rough_time(timing.seconds)} a run at {board.mhz:g} MHz{share}"


def exact_size(size: int) -> str:
    return f"{size} bytes" + f" ({format_size(size)})" * (size >= 1024)


def port_rows(
    inputs: list[PortFacts], outputs: list[PortFacts], sensor: str | None = None
) -> list[tuple[str, str]]:
    rows = []
    if sensor:
        (port,), inputs = inputs, []
        rows += [("input", f"{port.name}: {port.dtype} {list(port.shape)}"), ("", f"a run takes {sensor}")]
    for kind, ports, verb in (("input", inputs, "predict() takes"), ("output", outputs, "tolist() gives")):
        for port in ports:
            rows.append((kind, _port(port)))
            if kind == "input" or port.values_layout != port.layout:
                rows.append(("", f"{verb} {_values(port)}"))
            if port.was_int8:
                rows.append(("", _from_int8(port, kind)))
    return rows


def _values(port: PortFacts) -> str:
    count = math.prod(port.shape)
    text = f"{count} real number{'s' * (count > 1)}"
    if len(port.shape) > 1:
        text += f", flat, in the order of {list(port.values_shape)} {port.values_layout}".rstrip()
    return text + ", unlike .data" * (port.values_layout != port.layout)


def _from_int8(port: PortFacts, kind: str) -> str:
    became = f"the original's int8 became {port.dtype}"
    if not port.same_steps:
        return f"{became}{' on another scale' * (port.dtype == 'uint8')}: .data does not hold its bytes"
    return f"{became}: " + (
        "add 128 to each int8 value for .data" if kind == "input" else "each byte is the int8 value plus 128"
    )


def _port(port: PortFacts) -> str:
    text = f"{port.name}: {port.dtype} {list(port.shape)} {port.layout}".strip()
    if isinstance(port.scale, tuple):
        text += ", with a scale and a zero point for each channel"
    elif port.dtype == "uint8":
        text += f", scale {port.scale:.6g}, zero point {port.zero_point}"
    return text + ", read in rows" * port.in_rows


def _show_accuracy(accuracy: Accuracy, labels: list[str]) -> None:
    say()
    say(f"Error against {accuracy.reference}, on {accuracy.samples} {accuracy.origin} samples")
    rows = [
        (each.name, f"mean {each.mean:.3g}, largest {each.largest:.3g}, {_relative(each)}")
        for each in accuracy.outputs
    ]
    if accuracy.agreement is not None:
        rows.append(("same best class", f"{accuracy.agreement:.1%}"))
    if accuracy.top_one:
        rows.append(("top-1", f"{accuracy.top_one.before:.1%} before, {accuracy.top_one.after:.1%} after"))
        rows.append(("most confused", most_confused(accuracy.top_one.judged, labels, 3)))
    table(rows)
    if accuracy.origin == "random" and not all(each.telling for each in accuracy.outputs):
        say("  For a check that shows more, give real samples with --validation.")


def _relative(error: OutputError) -> str:
    if error.telling:
        return f"relative {error.relative:.2%}"
    return "but the results saturate or hardly vary on these samples, so that shows little"


def _show_layers(layers: list[LayerError]) -> None:
    worst = set(sorted(layers, key=lambda layer: -layer.added)[:_MOST_LAYERS])
    which = f" (the worst {len(worst)} of {len(layers)})" if len(layers) > _MOST_LAYERS else ""
    say()
    say(f"Relative error by layer{which}")
    rows = [
        (f"{each.added:.1%}", f"{each.error:.1%}", each.kind, each.name) for each in layers if each in worst
    ]
    table([("its own", "so far", "type", "layer"), *rows], ">>")

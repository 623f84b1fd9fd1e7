"""`sipnn run --against` and `--layer`"""

import io
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from sipnn_tools.cli.terminal import complain, say, showing_progress, table
from sipnn_tools.errors import SipnnError
from sipnn_tools.files import write_files
from sipnn_tools.pair import find_param

if TYPE_CHECKING:
    from sipnn_tools.board.run import Results
    from sipnn_tools.debugging.comparing import Comparison, Row

AgainstOption = Annotated[
    Path | None,
    Option(
        "--against",
        metavar="ORIGINAL",
        help="Compare each layer with the model that was converted, and name the first that goes wrong.",
    ),
]
LayerOption = Annotated[
    str | None,
    Option("--layer", metavar="NAME", help="Have -o save this layer's results. For int8, add --against."),
]


def check_layer_output(layer: str | None, output: Path | None) -> None:
    if layer is not None and not (output and output.suffix.lower() == ".npy"):
        raise SipnnError("--layer saves a tensor as a NumPy file. Add -o FILE.npy.")


def look_inside(
    model: Path, results: "Results", reset: bool, against: Path | None, layer: str | None, output: Path | None
) -> None:
    """On this computer, wherever the results came from."""
    import numpy as np

    from sipnn_tools.debugging import inner_tensor
    from sipnn_tools.debugging.comparing import compare
    from sipnn_tools.debugging.feeding import runs_of
    from sipnn_tools.debugging.original import read_original
    from sipnn_tools.debugging.taps import read_lines
    from sipnn_tools.host_runtime.net import load_here

    param = find_param(model)
    lines, comparison, inner = read_lines(param), None, None
    with showing_progress() as progress, load_here(param) as net:
        runs = runs_of(results, net, reset)
        if against:
            progress("Reading the original", 0, 1)
            original = read_original(against, net, lines, results.front)
            asked = None if layer is None else inner_tensor.find_layer(layer, original)
            comparison = compare(net, lines, original, results, runs, progress)
            if asked:
                inner = inner_tensor.as_in_original(asked, lines, runs, original, comparison)
        elif layer is not None:
            inner = inner_tensor.as_stored(layer, lines, runs)
    if comparison:
        _show(comparison, f"{against}, on {comparison.runs} of {len(runs)} runs")
    if inner and output:
        saved = io.BytesIO()
        np.save(saved, inner.values)
        write_files({output: saved.getvalue()})
        for note in inner.notes:
            complain(f"note: {note}")
        say(f"Wrote {output}: {inner.values.dtype} {list(inner.values.shape)}")


def _show(comparison: "Comparison", against: str) -> None:
    from sipnn_tools.debugging.comparing import WRONG

    wrong = comparison.first_wrong
    say(f"Relative error by layer, against {against}")
    rows = [
        (f"{row.own:.1%}", f"{row.so_far:.1%}", row.kind, row.name + _mark(row, wrong))
        for row in comparison.rows
    ]
    table([("its own", "so far", "type", "layer"), *rows], ">>")
    if wrong:
        what = wrong.kind.lower() if wrong.kind in ("Input", "Output") else "layer"
        say(f"The first to go wrong is {what} {wrong.name!r}: {_cause(wrong)}.")
    elif comparison.output_error > WRONG:
        worst = max(comparison.rows, key=lambda row: row.own * (not row.harmless))
        say(f"No one layer goes wrong, but small errors add up, most of all in {worst.name!r}.")
    else:
        say("No layer goes wrong.")
    little = ", which is little" * bool(wrong and comparison.output_error < WRONG / 2)
    say(f"The outputs are off by {comparison.output_error:.1%} of their spread{little}.")


def _mark(row: "Row", wrong: "Row | None") -> str:
    return "  <--" if row is wrong else f"  ({row.cause} that the next layer hardly notices)" * row.harmless


def _cause(row: "Row") -> str:
    return {
        "clipping": f"{row.clipped:.1%} of its values lie beyond the range that it was calibrated for",
        "rounding": "its values are too small for the range that it was calibrated for",
        "four bits": "its weights were cut to 4 bits, to fit the flash",
        "arithmetic": "it computes something else, so its weights or those just before it differ from the "
        "original's, or were rounded too coarsely",
    }[row.cause]

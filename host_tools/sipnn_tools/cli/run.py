"""`sipnn run`"""

import io
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sipnn_tools.cli import values
from sipnn_tools.cli.confusion import ConfusionOption, show_confusion
from sipnn_tools.cli.run_inside import AgainstOption, LayerOption, check_layer_output, look_inside
from sipnn_tools.cli.terminal import complain, say, showing_progress, table
from sipnn_tools.errors import SipnnError
from sipnn_tools.files import check_writable, write_files

if TYPE_CHECKING:
    from sipnn_tools.board.run import Results
    from sipnn_tools.graph.ops import Floats

_MOST_SHOWN = 16


def run(
    model: values.PairArgument,
    inputs: Annotated[
        list[Path],
        typer.Argument(
            metavar="INPUT...", help="For each input: .npy, .npz, CSV, an image or a folder of them."
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "-o",
            "--output",
            metavar="OUT.npy",
            help="Save the first output, a row a sample; or all, by name, as OUT.npz.",
        ),
    ] = None,
    on: values.OnOption = "host",
    input_shape: values.ShapesOption = None,
    mean: values.MeanOption = None,
    std: values.StdOption = None,
    columns: values.ColumnsOption = None,
    class_column: values.ClassColumnOption = None,
    header: values.HeaderOption = None,
    reset: Annotated[
        bool, typer.Option("--reset", help="Forget the model's state before each sample.")
    ] = False,
    confusion: ConfusionOption = False,
    against: AgainstOption = None,
    layer: LayerOption = None,
) -> None:
    """Run a model on samples: here, on an emulated board or on a real one."""
    from sipnn_tools.board.run import run as run_model

    check_layer_output(layer, output)
    if output:
        if output.suffix.lower() not in (".npy", ".npz"):
            raise SipnnError(f"-o writes a NumPy file, so {output} should end in .npy or .npz.")
        check_writable([output], spared=inputs)
    with showing_progress() as progress:
        results = run_model(
            model,
            inputs,
            on=on,
            input_shape=values.parse_only_shape(input_shape),
            mean=values.parse_numbers("--mean", mean),
            std=values.parse_numbers("--std", std),
            columns=columns,
            class_column=class_column,
            header=header,
            reset=reset,
            progress=progress,
        )
    for note in results.notes:
        complain(f"note: {note}")
    if output and layer is None:
        _save(results, output)
    if against or layer is not None:
        look_inside(model, results, reset, against, layer, output)
    elif not (output or confusion):
        _show(results)
    if confusion:
        show_confusion(results.judged, results.labels)
    if results.top_one is not None:
        say(f"top-1: {results.top_one:.1%} of {len(results.values)} labelled samples")


def _save(results: "Results", path: Path) -> None:
    import numpy as np

    saved = io.BytesIO()
    if path.suffix.lower() == ".npy":
        np.save(saved, results.values)
        contents = str(list(results.values.shape))
    else:
        # Not numpy.savez, whose own keywords an output could be named after.
        with zipfile.ZipFile(saved, "w") as archive:
            for name, rows in results.outputs.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, rows)
        contents = ", ".join(f"{name} {list(rows.shape)}" for name, rows in results.outputs.items())
    write_files({path: saved.getvalue()})
    say(f"Wrote {path}: float32 {contents}")


def _show(results: "Results") -> None:
    """The best class where the output is a list of scores, and the values where they are few."""
    width, labels = results.values.shape[1], results.labels
    scores = width > 1 and (len(labels) == width or (results.flat and not labels))
    rows = []
    for index, row in enumerate(results.values):
        cells: dict[str, object] = {"sample": results.names[index] if results.names else index}
        if scores:
            cells |= {"best": row.argmax()} | ({"label": labels[row.argmax()]} if labels else {})
            cells["score"] = f"{row.max():.4g}"
        elif width == 1 and row[0] in range(len(labels)):
            cells["label"] = labels[int(row[0])]
        if not scores or (width <= _MOST_SHOWN and not labels):
            cells["values"] = _listed(row)
        cells |= {f"output {name}": _listed(other[index]) for name, other in [*results.outputs.items()][1:]}
        rows.append(cells)
    columns = list(dict.fromkeys(column for cells in rows for column in cells))
    table([columns, *([cells.get(column, "") for column in columns] for cells in rows)])


def _listed(row: "Floats") -> str:
    more = f" ... ({len(row)} in all; -o saves them)" if len(row) > _MOST_SHOWN else ""
    return " ".join(f"{value:.4g}" for value in row[:_MOST_SHOWN]) + more

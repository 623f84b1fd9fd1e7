"""`sipnn run`"""

import io
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sipnn_tools.cli import run_decisions, run_pictures, values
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
            metavar="INPUT...",
            help="For each input: .npy, .npz, CSV, an image, a WAV file, a folder, or a board's .raw file.",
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
    threshold: run_decisions.ThresholdOption = None,
    smoothing: run_decisions.SmoothingOption = None,
    pause: run_decisions.PauseOption = None,
    ignore: run_decisions.IgnoreOption = None,
    overlap: run_decisions.OverlapOption = None,
    most: run_decisions.MostOption = None,
    rate: Annotated[
        float | None, typer.Option("--rate", metavar="HZ", help="The sensor's rate, for times in seconds.")
    ] = None,
    each_run: Annotated[
        bool, typer.Option("--each-run", help="Print each run's scores instead of the decisions.")
    ] = False,
    show: run_pictures.ShowOption = None,
    draw: run_pictures.DrawOption = None,
    confusion: ConfusionOption = False,
    against: AgainstOption = None,
    layer: LayerOption = None,
) -> None:
    """Run a model on samples: here, on an emulated board or on a real one."""
    from sipnn_tools.board.run import run as run_model
    from sipnn_tools.decisions.deciding import decide, has_recordings
    from sipnn_tools.decisions.timing import Clock, run_names

    run_pictures.check_pictures(show, draw, inputs)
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
    clock = Clock.of(results, rate)
    choices = dict(threshold=threshold, smoothing=smoothing, pause=pause, ignore=ignore or None)
    decisions = decide(results, reset, **choices, overlap=overlap, most=most)
    pictures = run_pictures.draw_pictures(show, draw, inputs[0], results, decisions, clock)
    lists_results = not (output or confusion or against)
    for note in results.notes + decisions.notes * lists_results:
        complain(f"note: {note}")
    if output and layer is None:
        _save(results, output)
    if against or layer is not None:
        look_inside(model, results, reset, against, layer, output)
    if lists_results:
        if decisions.boxes and not each_run:
            run_decisions.show_boxes(results, decisions, run_names(results, clock))
        elif decisions.courses and not each_run:
            run_decisions.show_firings(results, decisions, clock)
        else:
            _show(results, run_names(results, clock))
    if confusion:
        show_confusion(results.judged, results.labels)
    # A wake word fills few of its recording's runs, so their top-1 would mislead.
    if results.top_one is not None and not (decisions.courses and results.values.shape[1] == 1):
        what = "windows" if has_recordings(results) else "samples"
        say(f"top-1: {results.top_one:.1%} of {len(results.judged)} labelled {what}")
    run_pictures.save_pictures(pictures)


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


def _show(results: "Results", names: list[str]) -> None:
    """The best class where the output is a list of scores, and the values where they are few."""
    from sipnn_tools.samples.classes import best_classes, class_names

    width, labels = results.values.shape[1], results.labels
    is_chance = width == len(labels) == 1 and 0 <= results.values.min() <= results.values.max() <= 1.01
    lone = best_classes(results.values) if is_chance else None
    scores = width > 1 and (len(labels) == width or (results.flat and not labels))
    rows = []
    for index, row in enumerate(results.values):
        cells: dict[str, object] = {"sample": names[index]}
        if scores:
            cells |= {"best": row.argmax()} | ({"label": labels[row.argmax()]} if labels else {})
            cells["score"] = f"{row.max():.4g}"
        elif lone is not None:
            cells |= {"label": class_names(labels)[lone[index]], "score": f"{row[0]:.4g}"}
        elif width == 1 and row[0] in range(len(labels)):
            cells["label"] = labels[int(row[0])]
        if (not scores and lone is None) or (width <= _MOST_SHOWN and not labels):
            cells["values"] = _listed(row)
        cells |= {f"output {name}": _listed(other[index]) for name, other in [*results.outputs.items()][1:]}
        rows.append(cells)
    columns = list(dict.fromkeys(column for cells in rows for column in cells))
    table([columns, *([cells.get(column, "") for column in columns] for cells in rows)])


def _listed(row: "Floats") -> str:
    more = f" ... ({len(row)} in all; -o saves them)" if len(row) > _MOST_SHOWN else ""
    return " ".join(f"{value:.4g}" for value in row[:_MOST_SHOWN]) + more

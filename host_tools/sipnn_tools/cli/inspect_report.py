"""The report of `sipnn inspect`."""

from collections.abc import Sequence
from pathlib import Path

from sipnn_tools.cli.convert_report import exact_size, port_rows
from sipnn_tools.cli.terminal import say, table
from sipnn_tools.inspection import OnnxReport, PairReport, TfliteReport
from sipnn_tools.inspection.footprint import Fit, Footprint
from sipnn_tools.inspection.layers import LayerFacts, Region
from sipnn_tools.inspection.pair import AS_IS
from sipnn_tools.read.onnx import ValueFacts
from sipnn_tools.sizes import format_size
from sipnn_tools.wording import listed

_MAP_WIDTH = 40
_MARKS = {"activations": "#", "scratch": "s", "weights": "w"}
_MOST_LABELS = 12
_MOST_TEXT = 400


def show_inspection(path: Path, report: OnnxReport | TfliteReport | PairReport) -> None:
    if isinstance(report, OnnxReport):
        _show_onnx(path, report)
    elif isinstance(report, TfliteReport):
        _show_tflite(path, report)
    else:
        _show_pair(path, report)
    _show_footprints({dtype: each for dtype, each in report.footprints.items() if dtype != AS_IS})
    if report.boards:
        rows = [(board, *map(_verdict, fits.values())) for board, fits in report.boards.items()]
        _section("Boards that it fits", [("board", *report.footprints), *rows])
    for problem in report.problems:
        for line in f"\nproblem: {problem}".split("\n"):
            say(line)


def _section(title: str, rows: Sequence[Sequence[object]], align: str = "") -> None:
    say()
    say(title)
    table(rows, align)


def _show_onnx(path: Path, report: OnnxReport) -> None:
    say(f"{path}: ONNX")
    rows = [
        ("IR version", str(report.ir_version)),
        ("producer", report.producer),
        ("domain", report.domain),
        ("model version", str(report.model_version)),
        ("opsets", ", ".join(f"{domain} {version}" for domain, version in report.opsets.items())),
        ("doc string", _shortened(report.doc_string)),
    ]
    _show_file(report, rows, {})


def _show_tflite(path: Path, report: TfliteReport) -> None:
    say(f"{path}: TFLite")
    rows = [
        ("description", _shortened(report.description)),
        ("quantisation", report.quantisation or "none"),
        ("state", f"{report.variables} variables" if report.variables else "none"),
    ]
    scales = {
        name: f", scale {scale:.6g}, zero point {zero}" for name, (scale, zero) in report.scales.items()
    }
    _show_file(report, rows, scales)


def _show_file(
    report: OnnxReport | TfliteReport, rows: list[tuple[str, str]], scales: dict[str, str]
) -> None:
    rows = [
        *rows,
        *(("input", _declared(value) + scales.get(value.name, "")) for value in report.inputs),
        *(("output", _declared(value) + scales.get(value.name, "")) for value in report.outputs),
        ("parameters", f"{report.parameters:,}"),
        ("MACs", _count(report.macs)),
    ]
    table([(name, text or "-") for name, text in rows])
    _show_metadata(report.metadata)
    operators = report.operators.items()
    _section(
        "Operators", [(n, name, "unsupported" * (name in report.unsupported)) for name, n in operators], ">"
    )


def _show_pair(path: Path, report: PairReport) -> None:
    say(f"{path}: {'a converted model' if report.format == 'sipnn' else 'a stock ncnn model'}")
    checks = "every CRC of the .param and the .bin holds" if report.verified else "none: it is unverified"
    rows = [("checksums", checks), *port_rows(report.inputs, report.outputs, report.sensor)]
    if loaded := report.footprints.get(AS_IS):
        rows += [("arena", exact_size(loaded.arena)), ("flash", f"{exact_size(loaded.flash)} of .bin")]
    rows.append(("MACs", _count(report.macs)))
    if report.labels:
        rows.append(("labels", listed(report.labels, _MOST_LABELS)))
    for name, settings in report.settings.items():
        shown = (
            f"{key} {value:g}" if isinstance(value, float) else f"{key} {value}"
            for key, value in settings.items()
        )
        rows.append((name, ", ".join(shown)))
    table(rows)
    _show_metadata(report.metadata)
    if loaded:
        legend = ", ".join(f"{mark} {use}" for use, mark in _MARKS.items())
        legend += "; + fused with the next" * any(layer.fused for layer in report.layers)
        heading = ("type", "output", "MACs", "weights", "in use", f"the arena, 0 to {loaded.arena}", "name")
        layers = [_layer_row(layer, loaded.arena) for layer in report.layers]
        _section(f"Layers ({legend})", [heading, *layers], "<<>>>")
    else:
        _section("Layers", [(layer.type, layer.name) for layer in report.layers])


def _layer_row(layer: LayerFacts, arena: int) -> tuple[object, ...]:
    shapes = " ".join(dict.fromkeys("x".join(map(str, shape)) for shape in layer.shapes))
    kind = layer.type + " +" * layer.fused
    counts = (f"{count:,}" if count else "" for count in (layer.macs, layer.weight_bytes, layer.arena_bytes))
    return kind, shapes, *counts, _map(layer.regions, arena), layer.name


def _map(regions: list[Region], arena: int) -> str:
    """Smaller regions are drawn last, so that each shows."""
    cells = ["."] * _MAP_WIDTH
    for region in sorted(regions, key=lambda each: -each.size):
        first = min(round(region.at * _MAP_WIDTH / arena), _MAP_WIDTH - 1)
        end = min(round((region.at + region.size) * _MAP_WIDTH / arena), _MAP_WIDTH)
        for cell in range(first, max(end, first + 1)):
            cells[cell] = _MARKS[region.use]
    return "".join(cells)


def _show_metadata(metadata: dict[str, str]) -> None:
    if metadata:
        _section("Metadata", [(key, _shortened(text)) for key, text in metadata.items()])


def _show_footprints(footprints: dict[str, Footprint]) -> None:
    rows: list[tuple[object, ...]] = [("", "arena", "smallest", "with --input-rows", ".bin", "smallest")]
    for dtype, each in footprints.items():
        sizes = each.arena, each.smallest_arena, each.smallest_arena_in_rows, each.flash, each.smallest_flash
        cells = [format_size(size) for size in sizes]
        cells[2] = cells[2] if sizes[2] < sizes[1] else "-"
        rows.append((dtype, *cells))
    if footprints:
        _section("Once converted, before any pruning", rows, "<>>>>>")


def _verdict(fit: Fit) -> str:
    return ("yes" if fit.fits else "no") + f" ({fit.note})" * bool(fit.note)


def _declared(value: ValueFacts) -> str:
    shape = "" if value.shape is None else f" [{', '.join(map(str, value.shape))}]"
    return f"{value.name}: {value.dtype}{shape}"


def _count(macs: int | None) -> str:
    return "unknown" if macs is None else f"{macs:,}"


def _shortened(text: str) -> str:
    return text if len(text) <= _MOST_TEXT else f"{text[:_MOST_TEXT]}... (--json has it all)"

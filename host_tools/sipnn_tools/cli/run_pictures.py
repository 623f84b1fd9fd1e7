"""`sipnn run --show` and `--draw`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from sipnn_tools.cli.terminal import complain, say
from sipnn_tools.errors import SipnnError
from sipnn_tools.files import check_writable, write_files

if TYPE_CHECKING:
    from sipnn_tools.board.run import Results
    from sipnn_tools.decisions.deciding import Decisions
    from sipnn_tools.decisions.timing import Clock

ShowOption = Annotated[
    Path | None, Option("--show", metavar="FILE.png", help="Draw what the model sees, and its scores.")
]
DrawOption = Annotated[
    Path | None, Option("--draw", metavar="FILE.jpg", help="Save the photo with a detector's boxes on it.")
]


def check_pictures(show: Path | None, draw: Path | None, inputs: list[Path]) -> None:
    from sipnn_tools.samples.images import is_image

    for flag, path, suffixes in (("--show", show, [".png"]), ("--draw", draw, [".png", ".jpg", ".jpeg"])):
        if path and path.suffix.lower() not in suffixes:
            raise SipnnError(f"{flag} writes a picture, so {path} should end in {' or '.join(suffixes[:2])}.")
        check_writable([path] if path else [], inputs, flag)
    if draw and not (len(inputs) == 1 and is_image(inputs[0]) and not inputs[0].is_dir()):
        raise SipnnError("--draw takes one photo. For other samples, or several, use --show.")
    if show and draw and show.resolve() == draw.resolve():
        raise SipnnError("--show and --draw write two pictures. Give each a name of its own.")


def draw_pictures(
    show: Path | None,
    draw: Path | None,
    photo: Path,
    results: "Results",
    decisions: "Decisions",
    clock: "Clock",
) -> dict[Path, bytes]:
    drawn = {}
    if draw:
        if not decisions.boxes:
            raise SipnnError("--draw is for a model that was converted with --detector. Use --show.")
        from sipnn_tools.decisions.drawing.boxes import photo_with_boxes

        drawn[draw] = photo_with_boxes(photo, results, decisions, draw.suffix[1:].lower())
    if show:
        from sipnn_tools.decisions.drawing.figure import picture

        drawn[show] = picture(results, decisions, clock)
    for note in dict.fromkeys(note for _, notes in drawn.values() for note in notes):
        complain(f"note: {note}")
    return {path: data for path, (data, _) in drawn.items()}


def save_pictures(files: dict[Path, bytes]) -> None:
    write_files(files)
    for path in files:
        say(f"Wrote {path}")

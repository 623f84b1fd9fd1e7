"""`sipnn deploy`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from sipnn_tools.cli import values
from sipnn_tools.cli.convert import with_conversion_options
from sipnn_tools.cli.installing import MODEL_HELP, DebugOption, flags_given, load_line, ready_pair
from sipnn_tools.cli.terminal import complain, say, showing_progress
from sipnn_tools.sizes import format_size

if TYPE_CHECKING:
    from sipnn_tools.board.profiles import Board

_USUAL_DRIVE = "pico-circuitpython"


@with_conversion_options
def deploy(
    model: Annotated[Path, Argument(metavar="MODEL", help=MODEL_HELP)],
    port: Annotated[
        str | None,
        Option("--port", metavar="PORT", help="A MicroPython board. The default is the only one on USB."),
    ] = None,
    drive: Annotated[
        Path | None, Option("--drive", metavar="FOLDER", help="A CircuitPython board's CIRCUITPY drive.")
    ] = None,
    kernels: values.KernelsOption = None,
    in_place: Annotated[
        bool,
        Option("--in-place", help="Where two copies do not fit, remove the old model first."),
    ] = False,
    romfs: Annotated[
        bool | None,
        Option(
            "--romfs/--no-romfs",
            help="Put it all in the board's ROMFS. The default where sipnn is there, or fits only there.",
        ),
    ] = None,
    debug: DebugOption = False,
    output: Annotated[
        str | None,
        Option("-o", "--output", metavar="STEM", help="Keep what is converted, as STEM.param and STEM.bin."),
    ] = None,
    board: Annotated[
        str | None,
        Option("--board", metavar="NAME", help="Convert for this profile, and not for what the board says."),
    ] = None,
    **options: Any,
) -> None:
    """Copy a model, and the part of sipnn that it needs, to a board, and test it there.

    A model that is not yet converted is made to fit the board's free heap and flash. The options from -o on
    are for that.
    """
    from sipnn_tools.board.profiles import load_board
    from sipnn_tools.deploy import install, room

    def to_fit(stem: str) -> "Board":
        if board:
            return load_board(board)
        if drive is None:
            return room.board_on_port(port or "auto", stem, kernels, romfs)
        found = room.board_on_drive(drive, stem, kernels, load_board(_USUAL_DRIVE).heap)
        complain(
            f"note: a drive cannot tell its board's heap, so a Pico's {format_size(found.heap)} is assumed. "
            "For another board, give --board."
        )
        return found

    install.check_destination(port, drive, romfs)
    flags = flags_given(options) + ["-o"] * bool(output) + ["--board"] * bool(board)
    with ready_pair(model, options, flags, to_fit, debug, output) as ready, showing_progress() as progress:
        done = install.deploy(
            ready.param,
            port=port,
            drive=drive,
            kernels=kernels,
            input_shape=ready.input_shape,
            in_place=in_place,
            romfs=romfs,
            debug=debug,
            progress=progress,
        )
    for note in done.notes:
        complain(f"note: {note}")
    say(f"{done.board}, with {done.kernels} kernels")
    size = format_size(sum(done.copied.values()))
    say(f"Copied and verified {len(done.copied)} files ({size}); {done.unchanged} were up to date.")
    if done.answer:
        say(f"The board and this computer agree on the test sample: {done.answer}.")
    else:
        say("The model was not run: a drive cannot do that. Eject it before you unplug the board.")
    say(load_line(done.param, ready.input_shape))

"""`sipnn build`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sipnn_tools.cli import values
from sipnn_tools.cli.convert import with_conversion_options
from sipnn_tools.cli.installing import MODEL_HELP, DebugOption, flags_given, load_line, ready_pair
from sipnn_tools.cli.terminal import complain, say, showing_progress
from sipnn_tools.errors import SipnnError
from sipnn_tools.sizes import format_size


@with_conversion_options
def build(
    output: Annotated[
        Path, Option("-o", "--output", metavar="DIR", help="Write DIR/sipnn, and the model beside it.")
    ],
    model: Annotated[Path | None, Argument(metavar="[MODEL]", help=MODEL_HELP)] = None,
    board: values.BoardOption = "generic",
    kernels: values.KernelsOption = None,
    circuitpython: Annotated[
        bool,
        Option(
            "--circuitpython",
            help="For CircuitPython, as a profile of it implies. Add --kernels bytecode before 11, or on an "
            "RP2 before 10.3.1.",
        ),
    ] = False,
    debug: DebugOption = False,
    **options: Any,
) -> None:
    """Make a folder to copy onto a board by hand, as with Thonny or a CIRCUITPY drive.

    It holds MODEL and the part of sipnn that it needs, or without MODEL all of sipnn. The options after
    --debug are for a model that is not yet converted.
    """
    from sipnn_tools.board.profiles import load_board
    from sipnn_tools.deploy.build import write_build, write_model_build
    from sipnn_tools.packaging.variant import kinds_for

    profile = load_board(board)
    profile = replace(profile, circuitpython=circuitpython or profile.circuitpython)
    target = f"{kernels or kinds_for(profile.cpu)[0]} kernels for {profile.cpu}"
    target += " under CircuitPython" * profile.circuitpython
    flags = flags_given(options)
    if model is None:
        if flags:
            raise SipnnError(f"there is no model for {', '.join(flags)}. Name one: sipnn build MODEL ...")
        with showing_progress() as progress:
            progress("Compiling kernels", 0, 1)
            files = write_build(profile, output, kernels, debug=debug)
        say(f"Wrote {output / 'sipnn'}: {_size(files)}, with {target}. Copy it into /lib.")
        _note_if_generic(profile.name, kernels)
        return
    with ready_pair(model, options, flags, lambda _: profile, debug) as ready, showing_progress() as progress:
        progress("Compiling kernels", 0, 1)
        files = write_model_build(ready.param, profile, output, kernels, ready.input_shape, debug)
    say(f"Wrote {output}: {len(files)} files, {_size(files)}, for board {profile.name}, with {target}.")
    names = sorted({path.relative_to(output).parts[0] for path in files})
    say(f"Copy these to the top of the board's files: {', '.join(names)}")
    say("If the board has a sipnn folder there already, delete that first.")
    say(load_line(ready.param.name, ready.input_shape))
    _note_if_generic(profile.name, kernels)


def _note_if_generic(board: str, kernels: str | None) -> None:
    if board == "generic" and kernels != "bytecode":
        complain(
            "note: board generic is a Cortex-M4F, so a Pico or an ESP32 cannot load this build. "
            "Give --board one of `sipnn boards`."
        )


def _size(files: list[Path]) -> str:
    return format_size(sum(path.stat().st_size for path in files))

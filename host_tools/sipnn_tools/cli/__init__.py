"""The `sipnn` command. Each subcommand imports what is heavy only once it runs, so that --help is quick."""

import sys
from typing import Annotated

import typer

from sipnn_tools.cli import boards, build, convert, run
from sipnn_tools.cli.terminal import complain
from sipnn_tools.errors import SipnnError

app = typer.Typer(
    help="Run neural networks on stock MicroPython and CircuitPython boards.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (convert.convert, run.run, build.build, boards.boards):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("sipnn", version("sipnn"))
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="sipnn")
    except SipnnError as error:
        problem = str(error)
    except OSError as error:
        problem = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except MemoryError:
        problem = "this computer ran out of memory. Try fewer samples, or a smaller --input-shape."
    complain(f"error: {problem}")
    sys.exit(1)

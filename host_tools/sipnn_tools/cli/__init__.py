"""The `sipnn` command. Each subcommand imports what is heavy only once it runs, so that --help is quick."""

import os
import sys
from typing import Annotated

import typer

from sipnn_tools.cli import bench, boards, build, convert, deploy, inspect, run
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
for command in (
    inspect.inspect,
    convert.convert,
    run.run,
    build.build,
    deploy.deploy,
    bench.bench,
    boards.boards,
):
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
    except Exception as error:
        if os.environ.get("SIPNN_TRACEBACK"):
            raise
        problem = (
            f"sipnn met a case that it does not handle ({type(error).__name__}: {error}). Please report it, "
            "with what this prints when SIPNN_TRACEBACK=1 is set."
        )
    complain(f"error: {problem}")
    sys.exit(1)

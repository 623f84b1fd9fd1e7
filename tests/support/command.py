"""Runs the `sipnn` command inside the test's process."""

import io
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from sipnn_tools.cli import main

DIGITS = Path(__file__).parents[2] / "examples" / "digits"


@dataclass
class Outcome:
    status: int
    out: str
    err: str


def attempt(*arguments):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    status = 0
    with redirect_stdout(out), redirect_stderr(err):
        try:
            main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
    return Outcome(status, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def sipnn(*arguments):
    outcome = attempt(*arguments)
    assert outcome.status == 0, outcome.err
    return outcome


def refusal(*arguments):
    """The one message of a command that must fail, and that foresaw why."""
    outcome = attempt(*arguments)
    assert outcome.status == 1 and not outcome.out, outcome
    assert outcome.err.count("error: ") == 1 and "SIPNN_TRACEBACK" not in outcome.err, outcome.err
    return outcome.err[outcome.err.index("error: ") :]

"""Follows a page of the docs as a reader would, in the working folder, with an emulated board on "USB"."""

import io
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack, redirect_stdout
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pytest

from sipnn_tools.board.connection import Emulator, connect
from sipnn_tools.board.emulators.machines import EMULATED
from support.boards import ROOT, mpremote
from support.command import attempt
from support.device import library
from support.interpreters import require

SETTING_UP = ("make", "pip", "git", "cd", ".")  # tests/test_install.py and .ci/run do these
_PORT, _DRIVE = "/dev/ttyACM0", "/media/CIRCUITPY"
_BOOT_OUT = "Adafruit CircuitPython 10.3.1 on 2026-08-21; Pico with rp2040\nBoard ID:raspberry_pi_pico\n"


@dataclass
class Step:
    language: str
    code: str
    shown: str | None  # the `text` block that follows it at once

    @property
    def commands(self):
        lines = self.code.replace("\\\n", "").splitlines()
        return [words for line in lines if (words := shlex.split(line, comments=True))]

    @property
    def needs_a_peripheral(self):
        return self.language == "python" and re.search(r"^(from|import) (machine|board)\b", self.code, re.M)

    @property
    def is_for_a_board(self):
        return self.language == "python" and re.search(r"^import (\w+, )*sipnn\b", self.code, re.M)


def steps(page):
    pattern = r"^```(sh|python|toml)\n(.*?)^```\n(?:\s*^```text\n(.*?)^```)?"
    return [Step(*each.groups()) for each in re.finditer(pattern, page, re.M | re.S)]


def missing_line(shown, printed):
    """The first that was not printed in its turn. `...` stands for anything, and spaces are not counted."""
    lines = (" ".join(line.split()) for line in printed.splitlines())
    for line in shown.splitlines():
        pattern = ".*".join(re.escape(part) for part in " ".join(line.split()).split("..."))
        if line.strip() not in ("", "...") and not any(re.fullmatch(pattern, each) for each in lines):
            return line
    return None


class Reader(ExitStack):
    def __init__(self):
        super().__init__()
        self.names = {"__name__": "__main__"}  # that the page's Python has made so far

    @cached_property
    def board(self):
        return self.enter_context(Emulator(require("qemu-m0")))

    def follow(self, step):
        """What it prints. On several interpreters, what each does."""
        if step.language == "toml":
            if name := re.match(r"# (\S+\.toml)", step.code):
                Path(name[1]).write_text(step.code, "utf-8")
            return []
        if step.language == "sh":
            return ["".join(self._command(*words) for words in step.commands)]
        if step.needs_a_peripheral:
            assert any(step.code in path.read_text("utf-8") for path in ROOT.glob("examples/*/*.py"))
            return []  # the example's own test runs it, with a software model of that
        if step.is_for_a_board:
            return [self._on_a_board(step.code, on) for on in ("unix", "qemu-m4")]
        for framework in re.findall(r"^import (torch|tensorflow)\b", step.code, re.M):
            pytest.importorskip(framework, reason="`make exports` installs it, and runs this")
        with redirect_stdout(io.StringIO()) as printed:
            exec(step.code, self.names)
        return [printed.getvalue()]

    def _command(self, program, *arguments):
        if program in SETTING_UP:
            return ""
        if program == "mpremote":
            return mpremote(self.board, *arguments)
        if program == "python":
            done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            return done.stdout
        assert program == "sipnn", f"the tests cannot run {program}"
        arguments = [self._stand_in(word) for word in arguments]
        if arguments[0] == "deploy" and not {"--port", "--drive"} & set(arguments):
            arguments += ["--port", self.board.port]
        outcome = attempt(*arguments)
        assert outcome.status == 0, outcome.err
        return outcome.out + outcome.err

    def _stand_in(self, word):
        if word == _DRIVE:
            Path("CIRCUITPY").mkdir(exist_ok=True)
            Path("CIRCUITPY/boot_out.txt").write_text(_BOOT_OUT)
            return "CIRCUITPY"
        if word in ("unix", *EMULATED):
            return require(word)
        return self.board.port if word in (_PORT, "auto") else word

    def _on_a_board(self, code, on):
        files = {
            path.name: path.read_bytes() for path in Path().iterdir() if path.suffix in (".param", ".bin")
        }
        with connect(require(on), library(on) | files) as device:
            return device.exec(code)

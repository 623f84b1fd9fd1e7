"""The docs' `python` blocks are run, and so are those commands in `sh` blocks that use the digits model."""

import re
import shlex

import pytest

from sipnn_tools.board.connection import connect
from support.boards import ROOT, as_files, digits_pair
from support.command import sipnn
from support.device import library
from support.interpreters import require

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text(encoding="utf-8"), re.M | re.S)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    words = [shlex.split(line, comments=True) for line in lines if "digits" in line]
    return [each[1:] for each in words if each[0] == "sipnn" and each[1] != "deploy"]


def is_for_a_board(code):
    return "import sipnn\n" in code


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for name, data in as_files(digits_pair(), "digits").items():
        (tmp_path / name).write_bytes(data)
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_commands_succeed(page):
    for arguments in commands(page):
        if "--on" in arguments:
            require(arguments[arguments.index("--on") + 1])
        assert sipnn(*arguments).out


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if not all(map(is_for_a_board, blocks(page, "python")))]
)
def test_host_examples_run(page, capsys):
    for code in blocks(page, "python"):
        if not is_for_a_board(code):
            exec(code, {})
            assert bool(capsys.readouterr().out) == ("print(" in code)


@pytest.mark.parametrize("page", [page for page in PAGES if any(map(is_for_a_board, blocks(page, "python")))])
@pytest.mark.parametrize("on", ["unix", "qemu-m4"])
def test_device_examples_run(page, on):
    with connect(require(on), library(on) | as_files(digits_pair(), "digits")) as device:
        for code in filter(is_for_a_board, blocks(page, "python")):
            assert bool(device.exec(code)) == ("print(" in code)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!https:)([^)#]*)#?([^)]*)\)", PAGES[page].read_text(encoding="utf-8")
    ):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]

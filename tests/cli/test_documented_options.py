import re

import pytest

from support.boards import ROOT
from support.command import sipnn


def options_in(text):
    return set(re.findall(r"--[a-z][a-z-]+", text)) - {"--help", "--output"}


@pytest.mark.parametrize(
    ("command", "pages"),
    [
        ("convert", ["converting"]),
        ("deploy", ["converting", "boards"]),
        ("build", ["converting", "boards"]),
        ("run", ["converting", "decisions"]),
    ],
)
def test_the_manual_has_every_option(command, pages):
    manual = " ".join((ROOT / f"docs/{page}.md").read_text(encoding="utf-8") for page in pages)
    # The arguments of Trigger and Detector are options too.
    arguments = {f"--{name}" for name in re.findall(r"^\| `(\w+)` \|", manual, re.M) if command == "run"}
    assert not options_in(sipnn(command, "--help").out) - options_in(manual) - arguments

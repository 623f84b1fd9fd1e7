import re
from pathlib import Path

from sipnn.layers.ncnn import kinds
from sipnn_tools.read.ncnn import supported_layers

PAGE = (Path(__file__).parents[2] / "docs" / "ncnn.md").read_text()


def named(text):
    return set(re.findall(r"`([A-Z]\w+)`", text))


def test_the_documented_layers_are_those_of_the_code():
    on_board = {kind.decode() for kind in kinds()} | {"Input", "Split", "Noop"}
    own = {kind for kind in on_board if kind.startswith("Sip")}
    table, host_only = PAGE.split("### Layers\n")[1].split("Only the host")
    assert named(table) == on_board - own
    assert named(table) | named(host_only) == set(supported_layers())
    assert {kind for kind in named(PAGE) if kind.startswith("Sip")} == own

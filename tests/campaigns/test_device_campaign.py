"""A slice of the device campaign, proof that it can fail, and the kinds of fault that it has found."""

import re
import struct
from itertools import count, islice
from pathlib import Path

import pytest

import sipnn
from campaigns.device_campaign import Case, attempt_all, campaign, make_case
from campaigns.device_damage import contents_of, read_snapshot, resealed, write_snapshot
from campaigns.device_models import converted_models, stock_models
from sipnn.record import ARGUMENTS, KERNEL, ROWS
from sipnn_tools.write.pair import seal_bin
from support.echoes import echo_pair
from support.interpreters import require

pytestmark = pytest.mark.slow

NO_SPAN_CHECK = """
import sipnn.loading
sipnn.loading.Bounds.span = lambda *_: None
"""
NO_CHECKSUM = """
from sipnn.loading_files import Loading
open_weights = Loading.open_weights
Loading.open_weights = lambda self, _, shape=None: open_weights(self, "never", shape)
"""


def outcomes(*cases, on="unix", **options):
    return [outcome for outcome, _ in attempt_all(cases, require(on), **options)]


def with_param(name, *edits):
    files = converted_models()[name]
    text = files[".param"]
    for pattern, replacement in edits:
        text, made = re.subn(pattern, replacement, text, count=1)
        assert made
    return Case({".param": resealed(text), ".bin": files[".bin"]})


def with_snapshot(name, edit):
    files = (converted_models() | stock_models())[name]
    facts, records = read_snapshot(files[".snap"])
    edit(facts, records)
    return Case(files | {".snap": write_snapshot(facts, records)}, (True, "load", False))


def test_the_models_use_every_operation_and_load_from_their_snapshots():
    models = (converted_models() | stock_models()).values()
    operations = {path.stem for path in Path(sipnn.__file__).with_name("ops").glob("[a-z]*.py")}
    operations.remove("raw_port")  # it checks a port, not a record
    assert {name for files in models for name in read_snapshot(files[".snap"])[0][3]} == operations
    assert all(write_snapshot(*read_snapshot(files[".snap"])) == files[".snap"] for files in models)
    assert set(outcomes(*map(Case, models))) == {"restored"}


@pytest.mark.parametrize(
    ("on", "kind", "cases"),
    [("unix", None, 1500), ("unix", "bytecode", 200), ("qemu-m0", None, 30), ("qemu-xtensa", None, 30)],
)
def test_slice(on, kind, cases):
    counts, faults = campaign(range(cases), 0, require(on), kind)
    assert not faults
    if cases > 1000:
        for way, outcome in (("forged_param", "ran"), ("forged_records", "restored")):
            total = sum(each for (name, _), each in counts.items() if name == f"repaired: {way}")
            assert counts[f"repaired: {way}", outcome] > total / 8


@pytest.mark.parametrize(
    ("patch", "way", "sign"),
    [
        (NO_SPAN_CHECK, "at_the_arenas_end", "guard byte|Segmentation"),
        (NO_CHECKSUM, "retrained_bin", "answer"),
    ],
    ids=["span", "crc"],
)
def test_a_weakened_loader_is_caught(patch, way, sign):
    indices = list(islice((index for index in count() if way in make_case(0, index).way), 40))
    _, faults = campaign(indices, 0, require("unix"), patch=patch)
    assert re.search(sign, " ".join(faults.values()))


@pytest.mark.parametrize("on", ["unix", "qemu-m0"])
@pytest.mark.parametrize("field", [1, 2], ids=["write", "read"])
def test_the_guards_see_a_step_of_one_float_outside(on, field):
    def edit(_, records):
        records[0][ARGUMENTS + field] = -1

    case = with_snapshot("stock TanH 0", edit)
    assert outcomes(case, on=on, patch=NO_SPAN_CHECK) == ["fault"]


@pytest.mark.parametrize("on", ["unix", "qemu-m0"])
def test_a_unit_of_no_bytes_is_not_divided_by(on):
    case = with_param("depthwise 1", (rb"(QDepthwise.*?) 0=\d+ 1=\d+", rb"\1 0=-8 1=1"))
    assert outcomes(case, on=on) == ["refused"]


def test_only_a_row_fed_input_may_have_a_ring():
    last_ring = (rb",0\nNoop", b",1\nNoop")
    second_input = (
        rb"\n18 20\n(.*\n)",
        rb"\n19 21\n\1Input more 0 1 more 0=4 20=1 -23329=9,0,0,0,0,0,0,1,0,0\n",
    )
    cases = [
        with_param("conv 4", last_ring),
        with_param("row-fed 0", (b" 20=2", b" 20=1")),
        with_param("row-fed 0", second_input),
    ]
    assert outcomes(*cases) == ["refused"] * len(cases)


def test_a_frame_needs_a_port_with_a_cameras_format():
    assert outcomes(with_param("camera 3", (rb"(Input.*) 21=\d+", rb"\1 21=0"))) == ["refused"]


def test_only_an_input_may_take_a_sensors_values():
    assert outcomes(with_param("pool 4", (rb"(Noop.*) 21=\d+", rb"\1 21=8"))) == ["refused"]


@pytest.mark.parametrize("settings", [{"filling": []}, {"settle": "1"}, {"gain": 0}, {"gain": None}])
def test_a_trigger_refuses_damaged_settings(settings):
    pair = echo_pair((1,), 1 / 256, trigger=settings)
    assert outcomes(Case({".param": pair.param, ".bin": pair.bin})) == ["refused"]


@pytest.mark.parametrize("rows", [1, 13])
def test_a_snapshot_must_ask_for_exactly_the_inputs_rows(rows):
    def edit(facts, records):
        assert facts[3][records[0][KERNEL]] == "rows" and records[0][ROWS] == 12
        records[0][ROWS] = rows

    assert outcomes(with_snapshot("row-fed 0", edit)) == ["ran"]


def _paths(value, path=()):
    if isinstance(value, list):
        for index, each in enumerate(value):
            yield from _paths(each, (*path, index))
    else:
        yield path


def test_a_snapshot_with_a_value_of_another_type_is_ignored():
    def retyping(path):
        def edit(holder, _):
            for index in path[:-1]:
                holder = holder[index]
            old = holder[path[-1]]
            holder[path[-1]] = None if isinstance(old, str) else float(old)

        return edit

    facts, _ = read_snapshot(converted_models()["blocks 0"][".snap"])
    assert set(outcomes(*(with_snapshot("blocks 0", retyping(path)) for path in _paths(facts)))) == {"ran"}


def test_argmax_of_planes_that_hold_nan():
    files = converted_models()["fp32 image"]
    contents, identity = contents_of(files)
    nans = re.sub(
        rb"(?s)(?!\0{4})....|(....)", lambda word: word[1] or struct.pack("<f", float("nan")), contents
    )
    case = with_param("fp32 image", (rb"(Noop.*) 22=1", rb"\1 22=5"))
    case.files[".bin"] = seal_bin(nans, identity)
    assert outcomes(case) == ["ran"]

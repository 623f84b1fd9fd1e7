"""What `convert` says of room, and of other options, is what a conversion then gives."""

import re

import numpy as np
import pytest

import sipnn_tools
from sipnn_tools import SipnnError
from sipnn_tools.sizes import format_size
from support.edges import bottleneck, classifier, dense, int8_classifier, lstm
from support.onnx_models import Model


@pytest.fixture
def converter(tmp_path):
    def of(write, size):
        m = Model()
        write(m, size)
        shape = [axis.dim_value for axis in m.inputs[0].type.tensor_type.shape.dim]
        path, samples = m.save(tmp_path), m.rng.random((2, *shape), np.float32)
        return lambda int8=False, **options: sipnn_tools.convert(
            path, calibration=samples if int8 else None, **options
        )

    return of


def refusal(convert, **options):
    with pytest.raises(SipnnError) as caught:
        convert(**options)
    return str(caught.value)


@pytest.mark.slow
def test_the_hint_has_the_sizes_of_the_int8_model(converter):
    convert = converter(lstm, 3)
    (hint,) = [note for note in convert().notes if "would be int8" in note]
    made = convert(int8=True)
    assert f"{format_size(made.arena_size)} of arena" in hint
    assert abs(float(re.search(r"([\d.]+) KiB of flash", hint)[1]) - len(made.pair.bin) / 1024) < 0.3


@pytest.mark.slow
def test_a_reserve_shrinks_the_arena_and_is_left(converter):
    convert = converter(bottleneck, 60)
    free = convert(arena="64K")
    kept = convert(arena="64K", reserve=free.heap_left + 8000)
    assert kept.arena_size <= free.arena_size - 8000 and kept.heap_left >= free.heap_left + 8000
    assert any("more than board generic has to spare" in note for note in kept.notes)


@pytest.mark.slow
def test_too_large_a_reserve_is_refused_with_the_largest_that_fits(converter):
    convert = converter(dense, 2)
    most = int(re.search(r"fits with --reserve (\d+)", refusal(convert, reserve="190K"))[1])
    assert convert(reserve=most).heap_left == most
    assert "--reserve" in refusal(convert, reserve=most + 4)
    assert "--reserve: 'lots' is not a size" in refusal(convert, reserve="lots")


@pytest.mark.slow
def test_a_remedy_is_named_only_if_the_model_then_fits(converter):
    convert = converter(classifier, 8)
    assert "As int8, with --calibration DATA, it fits" in refusal(convert, reserve="110K")
    convert(int8=True, reserve="110K")

    convert = converter(int8_classifier, 200)
    assert "With --input-rows, it fits" in refusal(convert, reserve="110K")
    convert(reserve="110K", input_rows=True)

    message = refusal(converter(lstm, 100), reserve="110K")
    assert "int8" not in message and "--input-rows" not in message


def test_each_board_that_a_refusal_names_takes_the_model(converter):
    convert = converter(classifier, 400)
    named = re.search(r"enough are: ([^.]*)\.", refusal(convert, board="generic"))[1].split(", ")
    assert named == ["pico2", "pico2-riscv", "unix"]
    convert(board="pico2")


def test_fp16_is_named_where_it_is_enough(converter):
    convert = converter(dense, 100)
    assert "With --dtype fp16, it fits" in refusal(convert, flash="30K")
    assert "fp16" not in refusal(convert, flash="20K")


def test_a_small_filesystem_gives_way_to_the_romfs(converter):
    assert any("ROMFS" in note for note in converter(dense, 100)(board="nano33ble").notes)
    assert not any("ROMFS" in note for note in converter(dense, 2)(board="feather-m4").notes)
    assert "the ROMFS of board nano33ble has" in refusal(converter(dense, 500), board="nano33ble")


def test_only_an_arena_budget_may_take_the_heap_that_parsing_needs(converter):
    convert = converter(classifier, 240)
    message = refusal(convert)
    assert "runtime take about" in message
    (warning,) = convert(arena=int(re.search(r"With --arena (\d+) it fits", message)[1])).warnings
    assert "loads from the snapshot" in warning

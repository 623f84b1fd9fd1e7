"""Plans in which weights stay between runs, or come several layers to a read."""

from itertools import pairwise

import numpy as np
import pytest

from sipnn.record import FOUR_BITS, KEPT, READ_EARLIER
from sipnn_tools import convert
from sipnn_tools.host_runtime.net import load_here
from sipnn_tools.int8.packing import dense_layer
from sipnn_tools.param_lines import to_lines
from sipnn_tools.plan.planner import Planner, plan
from sipnn_tools.program import Port, Program
from sipnn_tools.write.pair import write_pair
from support.command import DIGITS
from support.device import make_pair, run_here
from support.int8_cases import filters_for
from support.plan_audit import audit
from support.random_programs import Sketch, random_inputs, random_program


def dense_chain(*widths):
    rng, layers = np.random.default_rng(0), []
    for index, (inputs, outputs) in enumerate(pairwise(widths)):
        weight = rng.integers(-127, 128, (outputs, inputs))
        filters, _ = filters_for(rng, weight, rng.integers(0, 256, (8, inputs)) @ weight.T, 0, False)
        layers.append(dense_layer(f"dense{index}", f"t{index}", f"t{index + 1}", (outputs,), filters))
    first, last = (
        Port(f"t{index}", f"t{index}", (widths[index],), scales=(1.0,), zero_points=(0,))
        for index in (0, len(layers))
    )
    return Program(layers, [first], [last])


def bytes_with(flag, lines, planned):
    pairs = zip(lines, planned.lines, strict=True)
    return sum(len(line.weights) for line, numbers in pairs if numbers and numbers[3] & flag)


def weights_of(program):
    """Those of 4 bits are expanded as they are read, so they never stay."""
    return sum(len(layer.weights) for layer in program.layers if FOUR_BITS not in layer.params)


def assert_sound(program, lines, planned):
    audit(lines, planned)
    assert max(usage.total for usage in planned.usage) <= planned.arena_size
    others = random_inputs(program, 1), random_inputs(program, 2)
    with load_here(write_pair(program, lines, planned)) as net:
        found = [net.run(list(map(bytes, inputs))) for inputs in others]
    assert found == [run_here(make_pair(program), inputs) for inputs in others]


@pytest.mark.parametrize("seed", range(10))
def test_a_roomy_budget_keeps_weights_and_changes_no_answer(seed):
    program = random_program(seed, blocks=3)
    lines = to_lines(program, input_rows=len(program.inputs) == 1 and seed % 2 == 1)
    planned = plan(lines, 1 << 20)
    assert bytes_with(KEPT, lines, planned) == weights_of(program)
    assert_sound(program, lines, planned)


def test_a_small_model_keeps_its_weights_unless_the_board_lacks_the_room():
    program = dense_chain(*[24] * 11)
    lines = to_lines(program)
    default = Planner(lines).thrifty()
    assert bytes_with(KEPT, lines, default) == weights_of(program)
    assert default.arena_size < weights_of(program) + 100
    assert plan(lines, default.arena_size) == default
    tight = Planner(lines).thrifty(default.arena_size - 1)
    assert tight.arena_size < default.arena_size and not bytes_with(KEPT, lines, tight)


def test_a_larger_model_keeps_as_much_as_it_is_given_room_for():
    program = dense_chain(*[100] * 7)
    lines = to_lines(program)
    assert Planner(lines).thrifty() == plan(lines)
    planned = plan(lines, 40 << 10)
    assert planned.arena_size <= 40 << 10 and bytes_with(KEPT, lines, planned) == weights_of(program) // 2
    assert_sound(program, lines, planned)


def test_many_small_layers_share_their_reads():
    program = dense_chain(16, *[16] * 60, 400, 16)
    lines = to_lines(program)
    planned = Planner(lines).thrifty()
    assert planned.arena_size < 8 << 10 and not bytes_with(KEPT, lines, planned)
    assert bytes_with(READ_EARLIER, lines, planned) == 56 * len(lines[1].weights)
    assert_sound(program, lines, planned)


def test_weights_are_not_kept_where_reading_them_is_little_of_the_work():
    sketch = Sketch(0)
    lines = to_lines(sketch.program(sketch.conv(sketch.conv(sketch.input(32, 32, 8), 8), 8)))
    assert not bytes_with(KEPT, lines, Planner(lines).thrifty())


def test_float_layers_keep_their_weights_and_their_biases():
    image = np.linspace(0, 1, 64, dtype="<f4").tobytes()
    small, roomy = (convert(DIGITS / "digits.onnx", dtype="fp32", arena=size) for size in ("8K", "64K"))
    with load_here(small.pair) as streamed, load_here(roomy.pair) as kept:
        kept.net._source.close()
        assert kept.run([image]) == kept.run([image]) == streamed.run([image])


def test_windows_share_their_address_where_they_can():
    program = dense_chain(300, 200, 120, 260, 90, 180)
    lines = to_lines(program)
    planned = plan(lines)
    starts = [numbers[1] for numbers in planned.lines if numbers and numbers[2]]
    assert len(starts) == 5 and len(set(starts)) <= 2
    assert_sound(program, lines, planned)

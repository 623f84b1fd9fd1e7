"""What the planner chooses, and what it says."""

import re

import numpy as np
import pytest

from sipnn.record import RESIDENT
from sipnn_tools import SipnnError, convert
from sipnn_tools.compiler.jit import runtime
from sipnn_tools.host_runtime.net import load_here
from sipnn_tools.param_lines import to_lines
from sipnn_tools.plan.planner import Planner, plan
from sipnn_tools.plan.result import ArenaTooSmallError
from sipnn_tools.write.pair import write_pair
from support.device import make_pair, run_here, save
from support.plan_audit import audit, is_fused, smallest_arena
from support.random_programs import Sketch, deep_program, random_inputs


def chain(*widths, side=32):
    sketch = Sketch(0)
    x = sketch.input(side, side, widths[0])
    for width in widths[1:]:
        x = sketch.conv(x, width)
    return sketch.program(x)


def same_as_unfused(program, lines, planned):
    audit(lines, planned)
    inputs = random_inputs(program, 0)
    return run_here(write_pair(program, lines, planned), inputs) == run_here(make_pair(program), inputs)


def test_a_chain_takes_no_more_than_its_largest_neighbours():
    planned = plan(to_lines(chain(10, 5, 9, 6, 7, 8, 3, 12)))
    assert planned.arena_size == max(usage.total for usage in planned.usage) + 4
    assert max(usage.activations for usage in planned.usage) == 15 * 32 * 32


def test_elementwise_layers_work_in_place_unless_the_input_is_needed_later():
    sketch = Sketch(0)
    x = sketch.table(sketch.table(sketch.input(32, 32, 4)))
    assert plan(to_lines(sketch.program(x))).arena_size == 4096 + 256 + 4
    assert plan(to_lines(sketch.program(sketch.add(x, sketch.table(x))))).arena_size == 2 * 4096 + 256 + 4


def test_an_unused_input_is_freed_once_the_run_starts():
    sketch = Sketch(0)
    sketch.input(32, 32, 4)
    x = sketch.pool(sketch.input(32, 32, 4), 3, 1)
    assert plan(to_lines(sketch.program(x))).arena_size < 3 * 4096


def test_nothing_is_fused_where_there_is_room():
    lines = to_lines(deep_program(12))
    default = plan(lines)
    assert plan(lines, ceiling=default.arena_size) == plan(lines, ceiling=1 << 24) == default
    for planned in (default, plan(lines, default.arena_size), plan(lines, 1 << 24)):
        assert not is_fused(planned)
        assert not planned.notes


def test_only_the_layers_at_the_peak_are_fused():
    lines = to_lines(chain(2, 2, 2, 2, 40, 2, 2, 2, 2))
    planned = plan(lines, 24 << 10)
    assert [line.name for line, numbers in zip(lines, planned.lines, strict=True) if numbers[3:4] == [3]] == [
        "t4"
    ]
    (note,) = planned.notes
    assert f"from {plan(lines).arena_size} to {planned.arena_size} bytes, 2 layers are fused" in note
    assert re.search(r"t4 to t5, \d+ of 32 rows at a time.* By estimate, .*% more instructions", note)


def test_more_room_buys_less_work():
    lines = to_lines(deep_program(12))
    costs = [plan(lines, smallest_arena(lines) + extra).cost for extra in (0, 4096, 16384, 1 << 20)]
    assert costs == sorted(set(costs), reverse=True)


def test_weights_stay_between_bands_only_where_they_fit():
    lines = to_lines(chain(4, 48, 16, 4))
    tight, roomy = (plan(lines, smallest_arena(lines) + extra) for extra in (0, 20000))
    assert not tight.lines[2][3] & RESIDENT
    assert tight.lines[2][2] < len(lines[2].weights)
    assert roomy.lines[2][3] & RESIDENT


def test_a_larger_arena_goes_to_the_window_and_a_smaller_one_comes_out_of_it():
    sketch = Sketch(0)
    lines = to_lines(sketch.program(sketch.dense(sketch.input(1, 1, 200), 200)))
    small, default, large = (plan(lines, arena) for arena in (2048, None, 1 << 20))
    assert small.arena_size <= 2048 < default.arena_size < 8192
    assert small.cost > default.cost > large.cost
    assert "smaller windows" in small.notes[0]
    assert large.arena_size == len(lines[2].weights) + 2 * 200 + large.usage[2].scratch + 4


def test_the_window_can_be_set():
    lines = to_lines(chain(16, 64))
    unit = len(lines[1].weights) // 16
    assert [plan(lines, window=size).lines[1][2] for size in (1, 4 * unit, 1 << 20)] == [
        unit,
        4 * unit,
        16 * unit,
    ]


def test_a_much_smaller_arena_is_taken_where_it_costs_under_two_percent():
    program = chain(8, 8, 64, 8, 64, 8, side=48)
    lines = to_lines(program)
    fastest, thrifty = plan(lines), Planner(lines).thrifty()
    assert thrifty.arena_size <= 0.75 * fastest.arena_size
    assert thrifty.cost < 1.02 * fastest.cost
    assert same_as_unfused(program, lines, thrifty)


def test_a_smaller_arena_is_not_taken_where_it_costs_more():
    lines = to_lines(chain(1, 2, 2, 1, side=24))
    fastest = plan(lines)
    assert plan(lines, fastest.arena_size * 3 // 4).cost > 1.02 * fastest.cost
    assert Planner(lines).thrifty() == fastest


def test_an_arena_yields_to_the_ceiling():
    lines = to_lines(deep_program(12))
    smallest = smallest_arena(lines)
    assert smallest < plan(lines, smallest + 8000, ceiling=smallest + 1000).arena_size <= smallest + 1000
    with pytest.raises(ArenaTooSmallError):
        plan(lines, smallest + 8000, ceiling=100)


def test_an_unmeetable_budget_names_the_layer_at_the_peak():
    sketch = Sketch(0)
    wide = sketch.conv(sketch.input(16, 16, 1), 32)
    gated = sketch.blend(wide, sketch.dense(wide, 32))
    with pytest.raises(ArenaTooSmallError, match=r"at least \d+ bytes, but 4096 .* layer t3\b"):
        plan(to_lines(sketch.program(sketch.pool(gated))), 4096)


def test_a_fused_group_writes_over_its_input():
    program = chain(8, 8, 8, 8, 8, 8)
    lines = to_lines(program)
    planned = plan(lines, smallest_arena(lines))
    assert planned.arena_size < 1.5 * 32 * 32 * 8  # two whole tensors would not fit
    assert same_as_unfused(program, lines, planned)


def test_a_long_signal_is_fused_in_tall_bands():
    sketch = Sketch(0)
    x = sketch.conv(sketch.input(16000, 1, 1), 16, 5, 2)
    program = sketch.program(sketch.pool(sketch.conv(sketch.conv(x, 16, 3, 4), 2, 3, 4), 4, 4))
    lines = to_lines(program, input_rows=True)
    planned = plan(lines, 16 << 10)
    assert planned.lines[1][4] >= 64
    assert same_as_unfused(program, lines, planned)


def test_too_long_a_signal_is_refused():
    sketch = Sketch(0)
    with pytest.raises(SipnnError, match="layer t1 has 40000 rows"):
        plan(to_lines(sketch.program(sketch.conv(sketch.input(40000, 1, 1), 1))))


@pytest.mark.slow
def test_a_thousand_layers_are_planned_soundly():
    lines = to_lines(deep_program(1000))
    planned = plan(lines, 24 << 10)
    assert planned.arena_size <= 24 << 10
    assert "more groups" in planned.notes[0]
    audit(lines, planned)


class TestInputRows:
    @pytest.mark.parametrize("arena", [None, 1 << 20])
    def test_the_input_is_never_whole(self, arena):
        lines = to_lines(chain(3, 4, 4, side=64), input_rows=True)
        planned = plan(lines, arena)
        assert 3 <= planned.lines[0][8] <= 16
        assert not planned.lines[1][3] & 1
        assert f"holds {planned.lines[0][8]} of its 64" in planned.notes[0]

    def test_a_layer_that_needs_it_whole_is_named(self):
        sketch = Sketch(0)
        program = sketch.program(sketch.conv(sketch.reshape(sketch.input(8, 12, 2), 12, 8, 2), 3))
        lines = to_lines(program, input_rows=True)
        planned = plan(lines)
        assert "whole in the arena, as layer t2 needs" in planned.notes[0]
        assert same_as_unfused(program, lines, planned)

    @pytest.fixture
    def net(self, tmp_path):
        sketch = Sketch(0)
        program = sketch.program(sketch.conv(sketch.input(30, 4, 2), 2, 1, 4))  # the last row is not used
        with runtime().load(save(make_pair(program, input_rows=True), tmp_path)) as net:
            yield net

    def test_every_row_is_asked_for_once(self, net):
        lengths = []
        net.run(lambda view: lengths.append(len(view)))
        assert lengths == [8] * 30

    def test_a_short_read_is_an_error_and_the_next_run_starts_afresh(self, net):
        counts = iter([8] * 11 + [5] + [8] * 30)
        with pytest.raises(ValueError, match="gave 5 bytes of row 11, which has 8"):
            net.run(lambda _: next(counts))
        net.run(lambda _: next(counts))
        assert not list(counts)

    def test_running_without_a_reader_says_how(self, net):
        with pytest.raises(ValueError, match=r"call run\(read_rows\)"):
            net.run()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "limit", "budgets"),
    [("kws", 24, []), ("ad", 8, []), ("ic", 56, [(32, False)]), ("vww", 72, [(48, False), (32, True)])],
)
def test_the_reference_models_keep_their_budgets(shared, name, limit, budgets):
    samples = np.load(shared / name / "calibration.npy")[:2]

    def outputs(kib, **options):
        result = convert(shared / name / "model.onnx", calibration=samples, prune=False, **options)
        assert result.arena_size <= kib << 10
        with load_here(result.pair) as net:
            return [net.run(net.encode([sample])) for sample in samples]

    expected = outputs(limit)
    for kib, rows in budgets:
        assert outputs(kib, arena=kib << 10, input_rows=rows) == expected

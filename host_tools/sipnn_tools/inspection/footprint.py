"""What a model would take once it is converted, found by converting it on noise."""

from dataclasses import dataclass, field, replace

from sipnn_tools import floats, int8
from sipnn_tools.board.profiles import Board, all_boards, load_board
from sipnn_tools.conversion.assembly import can_take_rows
from sipnn_tools.conversion.limits import largest_port
from sipnn_tools.conversion.source import Source, read_source
from sipnn_tools.errors import SipnnError
from sipnn_tools.fit.heap import free_heap
from sipnn_tools.fit.needs import Needs
from sipnn_tools.graph.model import Shape
from sipnn_tools.param_lines import to_lines
from sipnn_tools.plan.planner import Planner
from sipnn_tools.program import Layer, Program, uses_floats
from sipnn_tools.progress import Progress
from sipnn_tools.read.result import ModelFile, ReadOptions
from sipnn_tools.sensors.camera.heap import stored_frame_size
from sipnn_tools.write.pair import write_pair

_LARGEST_TRIAL = 1 << 24  # values of a port, whose noise takes about a gigabyte to calibrate on


@dataclass(frozen=True)
class Footprint:
    """In bytes. The smallest sizes are what --arena, --arena with --input-rows, and --flash can reach."""

    arena: int
    smallest_arena: int
    smallest_arena_in_rows: int
    flash: int
    smallest_flash: int
    runtime: int  # the heap that loading takes beside the arena, by estimate
    uses_floats: bool


@dataclass(frozen=True)
class Fit:
    fits: bool
    note: str  # what it takes to fit, or what is lacking


@dataclass(frozen=True)
class Form:
    """A model in one dtype, at its least."""

    usual_arena: int
    whole: Needs
    in_rows: Needs  # the same, if it cannot take its input in rows
    saved_in_four_bits: int
    uses_floats: bool

    @property
    def footprint(self) -> Footprint:
        generic, flash = load_board("generic"), self.whole.bin_size
        runtime = generic.heap - free_heap(generic.heap) + self.whole.on(generic).heap.from_text
        arenas = self.usual_arena, self.whole.model.arena_size, self.in_rows.model.arena_size
        return Footprint(*arenas, flash, flash - self.saved_in_four_bits, runtime, self.uses_floats)


@dataclass
class Prospects:
    macs: int | None = None
    forms: dict[str, Form] = field(default_factory=dict)  # by dtype
    problems: list[str] = field(default_factory=list)  # why `convert` would refuse


def prospects(file: ModelFile, shapes: dict[str, Shape], progress: Progress) -> Prospects:
    try:
        source = read_source(file, ReadOptions(shapes))
    except SipnnError as error:
        return Prospects(problems=[str(error)])
    found = Prospects(source.macs)
    if (values := largest_port(source.graph)) > _LARGEST_TRIAL:
        found.problems.append(
            f"with an input or an output of {values:,} values, it is too large for a trial conversion. "
            "Check any --input-shape. An int8 model can take a large image with --input-rows."
        )
        return found
    for done, dtype in enumerate(("int8", "fp16", "fp32")):
        progress(f"Planning the model in {dtype}", done, 3)
        try:
            if dtype == "int8":
                found.forms[dtype] = _int8_form(source)
            else:
                program = floats.lower(source.graph, "fp16" if dtype == "fp16" else "fp32")
                found.forms[dtype] = _form(program)
        except SipnnError as error:
            found.problems.append(f"in {dtype}: {error}")
    return found


def footprints(forms: dict[str, Form]) -> dict[str, Footprint]:
    return {dtype: form.footprint for dtype, form in forms.items()}


def board_fits(forms: dict[str, Form], progress: Progress) -> dict[str, dict[str, Fit]]:
    """By board, then by dtype."""
    boards, fits = all_boards() if forms else [], {}
    for done, board in enumerate(boards):
        progress("Fitting it to each board", done, len(boards))
        fits[board.name] = {dtype: _fit(form, board) for dtype, form in forms.items()}
    return fits


def _int8_form(source: Source) -> Form:
    noise = None if source.quantised else source.random_samples(pixels=False).inputs
    # Noise does not show which channels real samples leave dead.
    options = int8.Options(prune=False, headroom=False)
    program = int8.quantise(source.graph, noise, options).program
    found = _form(program)
    if can_take_rows(source.graph):
        lines = to_lines(program, input_rows=True)
        found = replace(found, in_rows=_least_needs(program, lines, Planner(lines)))
    try:
        int8.quantise(source.graph, noise, replace(options, weight_budget=0))
    except int8.WeightBudgetError as error:
        saved = sum(len(layer.weights) for layer in program.layers) - error.smallest
        found = replace(found, saved_in_four_bits=saved)
    return found


def _form(program: Program) -> Form:
    lines = to_lines(program)
    planner = Planner(lines)
    least = _least_needs(program, lines, planner)
    return Form(planner.thrifty().arena_size, least, least, 0, uses_floats(line.kind for line in lines))


def _least_needs(program: Program, lines: list[Layer], planner: Planner) -> Needs:
    return Needs.of(write_pair(program, lines, planner.smallest()))


def _fit(form: Form, board: Board) -> Fit:
    def lacks_heap(needs: Needs) -> bool:
        return needs.judge(board, lambda use: use.left < 0)

    def lacks_flash(saved: int) -> bool:
        return form.whole.judge(board, lambda use: form.whole.bin_size - saved > use.largest_bin)

    in_rows, in_four_bits = lacks_heap(form.whole), lacks_flash(0)
    shortages = {
        "RAM": in_rows and lacks_heap(form.in_rows),
        "flash": in_four_bits and lacks_flash(form.saved_in_four_bits),
    }
    if any(shortages.values()):
        return Fit(False, ", ".join(name for name, lacking in shortages.items() if lacking))
    frame = stored_frame_size(form.whole.model.metadata)
    terms = {
        "--input-rows": in_rows,
        "in rows: no room for a frame": frame and form.whole.judge(board, lambda use: use.left < frame),
        "4-bit weights": in_four_bits,
        "ROMFS": form.whole.judge(board, lambda use: use.in_romfs),
        "slow: no FPU": form.uses_floats and not board.has_fpu,
    }
    return Fit(True, ", ".join(term for term, applies in terms.items() if applies))

"""The limits of a conversion: a board, and what the user asks beside it. And the plan that keeps to them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from urllib.parse import unquote

from sipnn.loading.header import BLOCK
from sipnn_tools.board.profiles import Board, all_boards
from sipnn_tools.conversion.timing import estimate
from sipnn_tools.errors import SipnnError
from sipnn_tools.fit.heap import free_heap
from sipnn_tools.fit.needs import Needs, Use
from sipnn_tools.plan.planner import Planner
from sipnn_tools.plan.result import ArenaTooSmallError, Plan
from sipnn_tools.program import Layer
from sipnn_tools.sizes import format_size

_BUSY, _WORTH_THE_HEAP = 0.5, 0.8  # shares of real time, and of the time that the usual plan takes
_FOR_A_LISTENER = 16 << 10  # its code and its microphone's buffer


class FlashTooSmallError(SipnnError):
    def __init__(self, needed: int, available: int, limit: str) -> None:
        super().__init__(f"the .bin needs {needed} bytes, but {limit}.")
        self.needed = needed
        self.available = available


@dataclass(frozen=True)
class Budgets:
    board: Board
    arena: int | None
    flash: int | None
    reserve: int = 0
    frame: int = 0  # a camera's, which gets room if there is any
    seconds_a_run: float | None = None  # that a sensor allows

    @property
    def with_frame(self) -> int:
        """The application's heap. A --reserve that can hold the frame is taken to include it."""
        return self.reserve + self.frame * (self.reserve < self.frame)

    def weight_budget(self, extras: int) -> int:
        """What the .bin could hold at the very most, beside its checksums and `extras` bytes."""
        most = max(self.board.filesystem, self.board.romfs) if self.flash is None else self.flash
        return max(0, (most - 16) * BLOCK // (BLOCK + 4) - extras)

    def bin_excess(self, needs: Needs) -> int:
        """--flash may exceed the filesystem, as weights can lie on a chip of their own."""
        if self.flash is not None:
            return max(0, needs.bin_size - self.flash)
        return needs.judge(self.board, lambda use: max(0, needs.bin_size - use.largest_bin))

    def flash_error(self, needs: Needs) -> FlashTooSmallError:
        needed, board = needs.bin_size, self.board
        if self.flash is not None:
            limit = f"--flash allows {self.flash}. The smallest budget that can be met is --flash {needed}"
            return FlashTooSmallError(needed, self.flash, limit)
        use = needs.on(board)
        place = "ROMFS" if use.in_romfs else "filesystem"
        limit = f"the {place} of board {board.name} has {use.largest_bin} beside the runtime"
        if use.largest_bin:
            limit += ". If the weights will lie on a flash chip or a card of their own, "
            limit += f"say so with --flash {needed}"
        return FlashTooSmallError(needed, use.largest_bin, limit)

    def plan(self, lines: list[Layer], needs_with: Callable[[Plan], Needs]) -> Plan:
        """The runtime's size depends on the plan, so plan and measure in turn. The last plan is returned."""
        planner = Planner(lines)
        if self.with_frame > self.reserve:
            with suppress(ArenaTooSmallError):
                return replace(self, reserve=self.with_frame)._plan(planner, needs_with)
        planned = self._plan(planner, needs_with)
        share = self._share(lines, planned)
        if self.arena is not None or share <= _BUSY:
            return planned
        roomy = replace(
            self, arena=max(self._room(needs_with(planned)) - _FOR_A_LISTENER, planned.arena_size)
        )
        if self._share(lines, planner.plan(roomy.arena)) >= _WORTH_THE_HEAP * share:
            return planned
        quicker = roomy._plan(planner, needs_with)
        quicker.notes.append(
            "To keep up with the sensor, the arena is larger than usual. "
            f"--arena {planned.arena_size} spares heap, but takes an estimated {share:.0%} of real time."
        )
        return quicker

    def _share(self, lines: list[Layer], plan: Plan) -> float:
        """Of real time, or 0 if that is not known."""
        timing = self.seconds_a_run and estimate(lines, plan, self.board, self.seconds_a_run)
        return (timing and timing.share) or 0

    def _plan(self, planner: Planner, needs_with: Callable[[Plan], Needs]) -> Plan:
        room = free_heap(self.board.heap) - self.reserve
        while True:
            planned = self._within(planner, room)
            needs = needs_with(planned)
            fits = self._has_heap(needs, self.board)
            if fits or planned.arena_size > room:
                break
            room = self._room(needs)
        if self.arena is not None and planned.arena_size > self.arena:
            raise self._refusal(planned, needs, self.arena)
        if not fits and not self._loads_from_snapshot(needs):
            raise self._refusal(planned, needs, max(0, self._room(needs)))
        if fits and self.arena is not None and self.arena > room:
            planned.notes.append(
                f"--arena {self.arena} is more than board {self.board.name} has to spare, so the budget was "
                f"{self._room(needs)} bytes."
            )
        return replace(planned, peak=unquote(planned.peak))

    def _within(self, planner: Planner, room: int) -> Plan:
        """Or else the smallest."""
        try:
            return planner.thrifty(room) if self.arena is None else planner.plan(min(self.arena, room))
        except ArenaTooSmallError as error:
            return planner.plan(error.needed)

    def _room(self, needs: Needs) -> int:
        return needs.model.arena_size + needs.on(self.board).left - self.reserve

    def _has_heap(self, needs: Needs, board: Board) -> bool:
        return needs.judge(board, lambda use: use.left >= self.reserve)

    def _loads_from_snapshot(self, needs: Needs) -> bool:
        """A model that has no smaller plan may take what only parsing needs, if --arena asks for it."""
        use = needs.on(self.board)
        return self.arena is not None and use.beside_arena - use.heap.from_snapshot >= self.reserve

    def _refusal(self, smallest: Plan, needs: Needs, available: int) -> ArenaTooSmallError:
        needed = smallest.arena_size
        if self._has_heap(needs, self.board):
            remedy = f"The smallest budget that can be met is --arena {needed}."
        else:
            remedy = self._other_boards(needs, needs.on(self.board))
        return ArenaTooSmallError(needed, available, unquote(smallest.peak), remedy)

    def _other_boards(self, needs: Needs, use: Use) -> str:
        board, needed = self.board, needs.model.arena_size
        text = (
            f"Board {board.name} has a heap of {format_size(board.heap)}, of which the interpreter and the "
            f"runtime take about {format_size(board.heap - needed - use.left)} while loading"
        ) + (f", and --reserve {format_size(self.reserve)}." if self.reserve else ".")
        if self.arena is not None and self.arena < needed:
            text += f" It needs --arena {needed} on any board."
        elif use.left > 0:
            text += f" It fits with --reserve {use.left}."
        if self.arena is None and replace(self, arena=needed)._loads_from_snapshot(needs):
            text += f" With --arena {needed} it fits, but loads only from the snapshot that deploy writes."
        larger = ", ".join(each.name for each in all_boards() if self._surely_fits(needs, each))
        return f"{text} The choices of --board that surely have enough are: {larger or 'none'}."

    def _surely_fits(self, needs: Needs, board: Board) -> bool:
        """Without compiling for each CPU in turn."""
        use = needs.at_most(board)
        return use.left >= self.reserve and (use.is_stored or self.flash is not None)

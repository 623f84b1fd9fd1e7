"""What a pair takes of a board that has nothing else on it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from sipnn_tools.board.profiles import Board
from sipnn_tools.fit.flash import empty_filesystem, romfs_size
from sipnn_tools.fit.heap import UNCERTAINTY, Heap, free_heap, heap_beside_arena, is_kernels
from sipnn_tools.host_runtime.model_files import ModelFiles, on_disk, read_model
from sipnn_tools.packaging.packs import model_runtime
from sipnn_tools.packaging.variant import Variant
from sipnn_tools.pair import Pair

Verdict = TypeVar("Verdict")

_PACKAGE_FOLDERS = 2  # lib and lib/sipnn
_BYTECODE = Variant("other")
# Machine code is at most this many times its kernels' bytecode, and this many bytes more.
_MOST_GROWTH, _MOST_ADDED = 4, 2048


@dataclass(frozen=True)
class Use:
    """Of one board, in bytes."""

    heap: Heap  # the runtime's, beside the arena
    beside_arena: int  # the free heap that the arena leaves
    in_romfs: bool
    flash: int  # the runtime and the model, at the peak of a deploy
    flash_room: int  # in the ROMFS or the filesystem, whichever they go to
    largest_bin: int  # that either could hold

    @property
    def left(self) -> int:
        """For the application, in one piece, before load() or after. Below 0, the model does not fit."""
        return self.beside_arena - self.heap.from_text

    @property
    def is_stored(self) -> bool:
        return self.flash <= self.flash_room


@dataclass(frozen=True)
class Needs:
    model: ModelFiles  # whose files need not be there any more
    param_size: int
    bin_size: int

    @staticmethod
    def of(model: Pair | ModelFiles) -> "Needs":
        if isinstance(model, Pair):
            with on_disk(model) as param:
                return Needs.of(read_model(param))
        return Needs(model, model.param.stat().st_size, model.bin.stat().st_size)

    def on(self, board: Board) -> Use:
        """The first time, this compiles the model's kernels for the board's CPU."""
        return self._use(board, runtime_sizes(self.model, _variant(board)))

    def at_most(self, board: Board) -> Use:
        """A bound that needs no compiler."""
        return self._use(board, self._guess(lambda size: _MOST_GROWTH * size + _MOST_ADDED))

    def judge(self, board: Board, verdict: Callable[[Use], Verdict]) -> Verdict:
        """As `verdict(self.on(board))`, but it compiles only if the size of the machine code matters."""
        best, worst = self._use(board, self._guess(lambda _: 0)), self.at_most(board)
        if best.in_romfs == worst.in_romfs and verdict(best) == verdict(worst):
            return verdict(worst)
        return verdict(self.on(board))

    def _guess(self, machine_code: Callable[[int], int]) -> dict[str, int]:
        sizes = self._bytecode_sizes
        return {path: machine_code(size) if is_kernels(path) else size for path, size in sizes.items()}

    @cached_property
    def _bytecode_sizes(self) -> dict[str, int]:
        return runtime_sizes(self.model, _BYTECODE)

    def _use(self, board: Board, runtime: Mapping[str, int]) -> Use:
        model = self.model
        others = {**runtime, model.param.name: self.param_size, model.bin.stem + ".snap": len(model.snapshot)}
        files = others | {model.bin.name: self.bin_size}
        filesystem, room = empty_filesystem(board)
        flash, image = filesystem.deploy_space(list(files.values()), _PACKAGE_FOLDERS), romfs_size(files)
        largest_bin = max(
            filesystem.largest_file(room - flash + filesystem.space_of(self.bin_size)),
            board.romfs - image + self.bin_size,
        )
        if in_romfs := flash > room and (image <= board.romfs or room < board.romfs):
            flash, room = image, board.romfs
        heap = heap_beside_arena(model, _variant(board), runtime, in_romfs)
        if board.circuitpython:  # an older one gets bytecode kernels
            slow = heap_beside_arena(model, _BYTECODE, self._bytecode_sizes, in_romfs)
            heap = Heap(*map(max, heap, slow))
        return Use(heap, free_heap(board.heap) - model.arena_size, in_romfs, flash, room, largest_bin)


def least_heap(model: ModelFiles, variant: Variant, in_romfs: bool = False) -> int:
    """Beside the arena. With less, the model surely does not load, even from its snapshot."""
    return (
        heap_beside_arena(model, variant, runtime_sizes(model, variant), in_romfs).from_snapshot - UNCERTAINTY
    )


def runtime_sizes(model: ModelFiles, variant: Variant) -> dict[str, int]:
    return {path: len(data) for path, data in model_runtime(variant, model).items()}


def _variant(board: Board) -> Variant:
    return Variant(board.cpu, board.circuitpython)

"""The room that files take in littlefs, in FAT and in a ROMFS image."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from sipnn_tools.board.profiles import Board

LITTLEFS_BLOCK = 4096
_INLINE = 128  # littlefs keeps a file this small in its folder's entry
_POINTER = 4
_FOLDER_BLOCKS = 2
_FAT_ENTRIES = 128  # for a file: one while it is staged, and up to three for its long name
_JOURNAL, _JOURNAL_A_MOVE = 2048, 100
_ROMFS_HEAD, _ROMFS_A_FILE = 576, 32  # with its two folders; with the padding that aligns it


@dataclass(frozen=True)
class Filesystem:
    block: int
    fat: bool

    @staticmethod
    def with_block(block: int) -> "Filesystem":
        """A board tells only the size of its blocks."""
        return Filesystem(block, fat=block != LITTLEFS_BLOCK)

    def space_of(self, size: int) -> int:
        if size <= _INLINE and not self.fat:
            return size
        blocks = -(-size // self.block)
        while self._capacity(blocks) < size:
            blocks += 1
        return blocks * self.block

    def deploy_space(self, sizes: Collection[int], new_folders: int, outgoing: int = 0) -> int:
        """At a deploy's peak: the files, its journal, its staging folder and the folders that it makes."""
        journal = _JOURNAL + _JOURNAL_A_MOVE * (len(sizes) + outgoing)
        folders = (1 + new_folders) * self.block * (1 if self.fat else _FOLDER_BLOCKS)
        return sum(map(self.space_of, [*sizes, journal, _FAT_ENTRIES * len(sizes) * self.fat])) + folders

    def largest_file(self, space: int) -> int:
        if space < self.block:
            return 0 if self.fat else max(0, min(space, _INLINE))
        return self._capacity(space // self.block)

    def _capacity(self, blocks: int) -> int:
        """littlefs chains a file's blocks in a skip list: block n starts with ctz(n) + 1 pointers."""
        pointers = 0 if self.fat else 2 * (blocks - 1) - (blocks - 1).bit_count()
        return blocks * self.block - _POINTER * pointers


def empty_filesystem(board: Board) -> tuple[Filesystem, int]:
    """With its free bytes."""
    if board.fat_cluster:
        return Filesystem(board.fat_cluster, True), board.filesystem // board.fat_cluster * board.fat_cluster
    blocks = board.filesystem // LITTLEFS_BLOCK - _FOLDER_BLOCKS
    return Filesystem(LITTLEFS_BLOCK, False), max(0, blocks) * LITTLEFS_BLOCK


def romfs_size(files: Mapping[str, int]) -> int:
    return _ROMFS_HEAD + sum(size + len(path.encode()) + _ROMFS_A_FILE for path, size in files.items())

"""Power cuts during a deploy. benchmarks/endurance.py cuts at every write, which takes minutes."""

import os
import shutil

import pytest

from sipnn_tools.board import _journal
from sipnn_tools.deploy.changes import Changes
from sipnn_tools.deploy.install import deploy
from sipnn_tools.errors import SipnnError
from support.boards import conv_pair, count_writes, cut_power, dense_pair, expected, settled_files
from support.device import save

OLD = {
    "m.param": b"1",
    "m.bin": b"2",
    "lib/sipnn/a.mpy": b"3",
    "lib/sipnn/b/c.py": b"4",
    "lib/sipnn/d.mpy": b"5",
}
INCOMING = {"lib/sipnn/a.mpy": b"6", "lib/sipnn/b.mpy": b"7", "lib/sipnn/e/f/g.mpy": b"8", "m.bin": b"9"}
CHANGES = Changes("lib/sipnn", INCOMING, {"m.bin": 1, "lib/sipnn/a.mpy": 1, "lib/sipnn/b/c.py": 1}, 2, 2)
NEW = {path: data for path, data in OLD.items() if path not in CHANGES.outgoing} | INCOMING


class PowerCut(BaseException):
    pass


def moved(root, moves, calls):
    """Make the moves with the power for so many changes. Return whether that was enough."""
    left = iter(range(calls))

    def limited(function):
        return lambda *paths: function(*paths) if next(left, None) is not None else throw()

    def throw():
        raise PowerCut

    with pytest.MonkeyPatch.context() as patch:
        for name in ("rename", "mkdir", "rmdir"):
            patch.setattr(os, name, limited(getattr(os, name)))
        try:
            _journal.move_all(f"{root}/", moves)
        except PowerCut:
            return False
    return True


def live_files(root):
    paths = [path for path in root.rglob("*") if path.is_file() and "staging" not in str(path)]
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}


def test_the_journal_survives_a_cut_at_each_step_and_cuts_while_it_recovers(tmp_path):
    root = tmp_path / "board"
    for first_cut in range(1, 100):
        shutil.rmtree(root, ignore_errors=True)
        for path, data in (OLD | CHANGES.staged).items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(data)
        for moves, outcome in (CHANGES.moves, NEW), (CHANGES.undoing_moves, OLD):
            uncut = moved(root, moves, first_cut)
            while not (root / "lib/sipnn").exists():  # which is when the journal is imported
                moved(root, moves, 1)
            assert live_files(root) == outcome
            assert (root / "lib/sipnn/b").exists() == (outcome is OLD)
        if uncut:
            break
    assert 10 < first_cut < 99


@pytest.mark.slow
def test_cuts_on_littlefs_leave_all_old_files_or_all_new(old_image, tmp_path):
    param = save(conv_pair(), tmp_path)

    def action(emulator):
        deploy(param, port=emulator.port)

    writes, new_image = count_writes("qemu-m4", old_image, action)
    old = expected(dense_pair(1)), settled_files(old_image)
    new = expected(conv_pair()), settled_files(new_image)
    outcomes = []
    for write in range(writes // 4, writes, writes // 7):
        answer, image = cut_power("qemu-m4", old_image, action, write)
        outcomes.append((answer, settled_files(image)))
        assert outcomes[-1] in (old, new), write
    assert (outcomes[0], outcomes[-1]) == (old, new)


def test_a_deploy_finishes_one_that_was_cut_in_its_commit(board, tmp_path):
    with board.connect() as device:
        device.put("boot.py", CUT_IN_COMMIT)
    with pytest.raises(SipnnError, match="old model or the new one"):
        deploy(save(dense_pair(2), tmp_path), port=board.port)
    assert not [path for path in settled_files(board.flash()) if path.startswith("lib/")]
    board.reboot()
    with board.connect() as device:
        device.exec("import os; os.remove('boot.py')")
    assert deploy(tmp_path / "model.param", port=board.port).copied == {}


CUT_IN_COMMIT = b"""
import emulator, os as real, sys

class Wrapped:
    def __getattr__(self, name):
        return getattr(real, name)

    def rename(self, source, target):
        if target == "/model.bin":
            emulator.cut_after(1)
        real.rename(source, target)

sys.modules["os"] = Wrapped()
"""

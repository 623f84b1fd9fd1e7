import re
import signal
import subprocess
import sys

import pytest

from support.boards import ROOT, digits_pair
from support.command import sipnn
from support.device import save
from support.interpreters import require


@pytest.mark.slow
def test_the_readme_s_way_to_a_first_prediction(tmp_path):
    command = [sys.executable, "-m", "sipnn_tools.board.switch_on", require("qemu-m4")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as board:
        try:
            port = re.search(r"port (\S+)\. ", board.stdout.readline())[1]
            sipnn("deploy", save(digits_pair(), tmp_path, "digits"), "--port", port)
            run = ["mpremote", "connect", port, "run", ROOT / "examples" / "first_prediction.py"]
            assert subprocess.check_output([sys.executable, "-m", *run], text=True).startswith("seven")
        finally:
            board.terminate()
    assert board.returncode == -signal.SIGTERM

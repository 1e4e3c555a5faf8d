"""The benchmark beside debugpy still runs, and both debuggers still pass its checks."""

import subprocess
import sys

from support.daemon import ROOT


def test_the_quick_size(binary):
    command = [sys.executable, ROOT / "integration-tests/benchmarks/debugpy_peer.py", "--quick"]
    table = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    assert table.count("x |\n") == 4

"""The helper's locks survive Ctrl-C, on this version of CPython."""

import subprocess
import sys

import pytest

INTERRUPTED = """
import signal, sys
from stillframe.runtime.locks import new_lock, quick

signal.signal(signal.SIGALRM, signal.default_int_handler)

def spin(holder):
    signal.setitimer(signal.ITIMER_REAL, 0.0003)
    while True:
        with holder:
            pass

held = 0
for _ in range(300):
    lock = new_lock()
    try:
        spin(quick(lock) if sys.argv[1] == "quick" else lock)
    except KeyboardInterrupt:
        held += lock._is_owned()
print(held)
"""


@pytest.mark.parametrize("how", ["plain", "quick"])
def test_an_interrupt_never_leaves_a_lock_held(how):
    assert subprocess.check_output([sys.executable, "-c", INTERRUPTED, how], text=True) == "0\n"

"""Programs for `debug` and `mcp` to work on."""

import contextlib
import os
import select

# Its failure is two calls away from its cause.
SHOP = """
    RATES = {"book": 5, "food": 0}


    def rate(kind):
        found = RATES.get(kind, 0) - 5  # cause
        return found


    def share(total, divisor):
        return total / divisor  # crash


    def main():
        order = {"total": 0}
        for kind, price in [("food", 3), ("toy", 4), ("book", 10)]:
            order["total"] += price  # add
            print("added", kind)  # say
            share(order["total"], rate(kind))


    main()
"""

# It says who it is and who its child is, and never ends.
SPINNER = """
    import os, subprocess

    child = subprocess.Popen(["sleep", "1000"])
    os.write(1, f"processes {os.getpid()} {child.pid}\\n".encode())
    turns = 0
    while True:
        turns += 1
"""


def await_ends(processes: list[str]) -> None:
    """Waits for processes that need not be children."""
    assert processes
    for process in processes:
        with contextlib.suppress(ProcessLookupError), open(os.pidfd_open(int(process))) as handle:
            assert select.select([handle], [], [], 60)[0], f"process {process} is left behind"

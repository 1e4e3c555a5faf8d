"""Prints how long a child takes to reach its first line. Both read one clock."""

import os
import subprocess
import sys
import time

if sys.argv[1] == "child":
    print("took", time.monotonic() - float(sys.argv[2]), flush=True)
elif sys.argv[1] == "subprocess":
    subprocess.run([sys.executable, __file__, "child", str(time.monotonic())], check=True)
else:
    began = time.monotonic()
    if os.fork() == 0:
        print("took", time.monotonic() - began, flush=True)
    else:
        os.wait()


def never_called() -> None:
    return  # unhit

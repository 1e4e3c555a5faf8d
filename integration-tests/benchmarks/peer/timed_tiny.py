"""`timed_tiny.py PROGRAM` runs the `tiny.py` of the working folder, and prints its CPU time to start and to run."""

import runpy
import sys
import time
from pathlib import Path

interpreter = runpy.run_path("tiny.py")["Interpreter"](Path(sys.argv[1]))
started = time.process_time()
interpreter.run()
print(started, time.process_time() - started)

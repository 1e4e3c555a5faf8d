"""`waiting.py SCRIPT [ARG ...]` prints the port that debugpy listens on, and runs the script once an editor comes."""

import importlib
import runpy
import sys

debugpy = importlib.import_module("debugpy")
_, port = debugpy.listen(("127.0.0.1", 0))
print(port, flush=True)
debugpy.wait_for_client()
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")

"""Does what `python -m stillframe` does, with the copy of the package that lies beside this file.

The program's own imports never find that copy.
"""

import os
import runpy  # noqa: F401 - `-m` imports it first, and the debugger forgets whatever comes after.
import sys

HERE = os.path.dirname(os.path.abspath(__file__))

# Python has put this folder first, where `-m` puts the working one, unless it was told to add none.
search_path = sys.path[:] if getattr(sys.flags, "safe_path", False) else [os.getcwd(), *sys.path[1:]]
sys.path.insert(0, HERE)
try:
    from stillframe._native import main
except ImportError as refusal:
    raise SystemExit(f"The extension's Python debugger does not load: {refusal}") from None
sys.path[:] = search_path
for own in (HERE, os.path.join(HERE, "stillframe"), __file__):
    sys.path_importer_cache.pop(own, None)

main()

"""Debugs a Python program with the installed package."""

import subprocess
import sys
from pathlib import Path

from stillframe import Client

script = Path("answer.py").resolve()
script.write_text("answer = 6 * 7\nanswer = 0\n")
program = subprocess.Popen([sys.executable, "-m", "stillframe", "--wait", script])
with Client() as client, client.attach("answer", wait=True) as debugger:
    debugger.set_breakpoints(script, 2)
    debugger.configure()
    top = next(debugger.session.frames(debugger.wait().stop.stack))
    print("stopped with", debugger.evaluate("answer", top.id).opaque.text)
sys.exit(program.wait())

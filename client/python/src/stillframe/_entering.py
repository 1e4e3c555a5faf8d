"""`python -m stillframe --pid`: has a process that is running start the debugger."""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path
from typing import NoReturn

import stillframe

# Nothing says when the process has run the script.
BETWEEN_LOOKS = 0.02
LOOKS_BEFORE_A_HINT = 100
SCRIPT = (
    "(lambda it: (exec(compile({text!r}, it['__file__'], 'exec'), it), it['answer']({arguments!r}, {answer!r})))"
    "({{'__file__': {boot!r}, '__name__': 'stillframe._boot'}})"
)


def enter(pid: int, session: str, arguments: list[str]) -> None:
    run_in = getattr(sys, "remote_exec", None) or fail(pid, "that needs Python 3.14 or later.")
    boot, folder = Path(stillframe.__path__[0], "_boot", "sitecustomize.py"), Path(tempfile.mkdtemp())
    script, answer = folder / "enter.py", folder / "answer"
    text = SCRIPT.format(text=boot.read_bytes(), arguments=arguments, answer=str(answer), boot=str(boot))
    script.write_text(text, encoding="utf-8")
    try:
        run_in(pid, script)
        if "--wait" in arguments:
            print(f"Process {pid} is to wait for an editor to attach to the session {session}.", flush=True)
        outcome = wait_for(answer, pid, hints="--wait" not in arguments)
    except KeyboardInterrupt:
        # The process would complain of a script that is gone.
        script.write_text("")
        raise SystemExit(130) from None
    except (OSError, RuntimeError) as error:
        outcome = f"{error}. It must be running this version of Python, and you must be allowed to trace it."
    shutil.rmtree(folder)
    if outcome != ".":
        fail(pid, outcome)
    print(f"Process {pid} is the session {session}, unless it had one already.")


def wait_for(answer: Path, pid: int, hints: bool) -> str:
    looks = 0
    while not (answer.exists() and (outcome := answer.read_text(encoding="utf-8"))):
        os.kill(pid, 0)
        looks += 1
        if hints and looks == LOOKS_BEFORE_A_HINT:
            print(f"Process {pid} is blocked. It joins when its main thread next runs Python code.", flush=True)
        time.sleep(BETWEEN_LOOKS)
    return outcome


def fail(pid: int, why: str) -> NoReturn:
    raise SystemExit(f"python -m stillframe: cannot enter process {pid}: {why}")

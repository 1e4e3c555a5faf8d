"""Times the tutorial's interpreter with a debugger attached, beside itself without the helper, in CPU time.

STILLFRAME_BIN=target/release/stillframe .tools/venv/bin/python integration-tests/benchmarks/tutorial.py
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "python"))

from stillframe import Client, Target  # noqa: E402
from stillframe.v1.debugger_pb2 import PHASE_STOPPED, WantedBreakpoint  # noqa: E402
from support.daemon import Daemon, scratch_daemon  # noqa: E402
from support.table import HEADER, duration, row  # noqa: E402
from support.tutorial import EXAMPLE, follow  # noqa: E402

COMMAND = [sys.executable, str(HERE / "peer/timed_tiny.py")]


class Seconds(NamedTuple):
    start: float
    run: float


def read(output: str, turns: int) -> Seconds:
    total, start, run = output.split()
    assert int(total) == sum(turn * turn for turn in range(turns + 1))
    return Seconds(float(start), float(run))


def alone(program: Path, turns: int) -> Seconds:
    return read(subprocess.check_output([*COMMAND, program], cwd=EXAMPLE, text=True), turns)


def attached(daemon: Daemon, program: Path, turns: int) -> Seconds:
    """It stops once, at its last line, which shows that the debugger was there throughout."""
    env, last = daemon.env | {"STILLFRAME_WAIT": "1"}, len(program.read_text().splitlines())
    with (
        Client(Target.from_home(daemon.home)) as client,
        subprocess.Popen([*COMMAND, program], cwd=program.parent, env=env, stdout=subprocess.PIPE, text=True) as tiny,
    ):
        try:
            debugger = client.attach(program.stem, wait=True)
            debugger.set_breakpoints(program, WantedBreakpoint(line=last))
            debugger.configure()
            assert debugger.wait().phase == PHASE_STOPPED
            assert next(debugger.session.frames()).location.line == last
            debugger.resume()
            seconds = read(tiny.communicate()[0], turns)
            debugger.detach()
            client.close_session(debugger.session.key)
            return seconds
        finally:
            tiny.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description="Times the tutorial's interpreter.")
    parser.add_argument("--quick", action="store_true", help="one small round, which only shows that it works")
    turns, rounds = (500, 1) if parser.parse_args().quick else (10_000, 15)
    with scratch_daemon() as daemon, tempfile.TemporaryDirectory() as scratch:
        program = follow(Path(scratch).resolve() / "tiny") / "squares.tiny"
        program.write_text(program.read_text().replace("i <= 3", f"i <= {turns}"))
        pairs = [(attached(daemon, program, turns), alone(program, turns)) for _ in range(rounds)]
    # Two runs in a row meet much the same machine.
    ours, plain = sorted(pairs, key=lambda pair: pair[0].run / pair[1].run)[rounds // 2]
    start = statistics.median(ours.start - plain.start for ours, plain in pairs)
    work, beside = "The tutorial's interpreter, attached, not recording", f"without the helper: {duration(plain.run)}"
    print(HEADER, row(work, duration(ours.run), beside, f"{ours.run / plain.run:.2f}x", "at most 1.2x"), sep="\n")
    print(f"\nThe median pair of {rounds}, in CPU time, for {turns:,} turns of its loop.", end=" ")
    print(f"Importing the helper and connecting take {duration(start)} more, once.")


if __name__ == "__main__":
    main()

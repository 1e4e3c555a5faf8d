"""Times `python -m stillframe --record` on standard-library code, beside plain Python, and prints a Markdown table.

STILLFRAME_BIN=target/release/stillframe .tools/venv/bin/python integration-tests/benchmarks/recording.py
"""

import argparse
import platform
import statistics
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "python"))

from stillframe import Client, Target  # noqa: E402
from support.daemon import Daemon, scratch_daemon  # noqa: E402
from support.table import HEADER, row  # noqa: E402

SUBJECT = HERE / "peer/typical.py"
MODES = [("", "--record", 50_000), (", locals only", "--record-limit=0", 200_000)]


def run(daemon: Daemon, *arguments: object) -> tuple[float, float]:
    ending = subprocess.run([sys.executable, *map(str, arguments)], env=daemon.env, capture_output=True, text=True)
    assert (ending.returncode, ending.stderr) == (0, ""), ending
    first, second = map(float, ending.stdout.split())
    return first, second


def plain_seconds(daemon: Daemon, workload: str, rounds: int) -> float:
    began, ended = run(daemon, SUBJECT, workload, rounds)
    return ended - began


def recorded_seconds(daemon: Daemon, flag: str, workload: str, rounds: int) -> float:
    """Until the process has exited, which it does once the daemon has journalled every line."""
    began, _ = run(daemon, "-m", "stillframe", flag, SUBJECT, workload, rounds)
    seconds = time.time() - began
    with Client(Target.from_home(daemon.home)) as client:
        session = client.session("typical")
        assert not session.describe().gaps
        assert next(session.frames()).file == str(SUBJECT)
        client.close_session(session.key)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description="Times recording.")
    parser.add_argument("--quick", action="store_true", help="one small round, which only shows that it works")
    wanted, repeats = (2000, 1) if parser.parse_args().quick else (400_000, 5)
    print(HEADER)
    with scratch_daemon() as daemon:
        for workload in "difflib", "fractions", "textwrap":
            lines, _ = run(daemon, SUBJECT, workload, 1, "count")
            rounds = max(1, round(wanted / lines))
            plain = statistics.median(plain_seconds(daemon, workload, rounds) for _ in range(repeats))
            for name, flag, target in MODES:
                seconds = statistics.median(recorded_seconds(daemon, flag, workload, rounds) for _ in range(repeats))
                rate, beside = lines * rounds / seconds, f"plain Python: {seconds / plain:.0f}x faster"
                work, wish = f"Recording {workload}{name}", f"at least {target:,} lines/s"
                print(row(work, f"{rate:,.0f} lines/s", beside, f"{rate / target:.2f}x", wish))
    print(f"\nMedians of {repeats}, of about {wanted:,} lines each. CPython {platform.python_version()}.")


if __name__ == "__main__":
    main()

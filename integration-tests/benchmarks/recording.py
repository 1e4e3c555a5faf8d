"""Times `python -m stillframe` beside plain Python, with and without `--record`, and prints a Markdown table.

STILLFRAME_BIN=target/release/stillframe .tools/venv/bin/python integration-tests/benchmarks/recording.py
"""

import argparse
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "python"))

from stillframe import Client, Target  # noqa: E402
from support.daemon import Daemon, scratch_daemon  # noqa: E402
from support.table import HEADER, row  # noqa: E402

SUBJECT = HERE / "peer/typical.py"
WORKLOADS = [line.split("(")[0][8:] for line in SUBJECT.read_text().splitlines() if line.startswith("def run_")]
DEBUGGER = "-m", "stillframe", "--session", "timed"
# Before 3.12, every instruction has an event.
ALLOWANCE = 1 if sys.version_info >= (3, 12) else 2


def run(daemon: Daemon, *arguments: object) -> str:
    """It returns once the process has exited, which a recorded one does when the daemon has journalled every line."""
    env = daemon.env | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    ending = subprocess.run([sys.executable, *map(str, arguments)], env=env, capture_output=True, text=True)
    assert ending.returncode == 0, ending
    return ending.stdout


def forget(daemon: Daemon) -> None:
    with Client(Target.from_home(daemon.home)) as client:
        session = client.session("timed")
        assert not session.describe().gaps
        client.close_session(session.key)


def compare(repeats: int, plain: Callable[[], float], debugged: Callable[[], float]) -> tuple[float, float]:
    """The medians of alternating runs."""
    pairs = [(plain(), debugged()) for _ in range(repeats)]
    return statistics.median(it[0] for it in pairs), statistics.median(it[1] for it in pairs)


def typical(daemon: Daemon, workload: str, objects: int, wanted: int, repeats: int, target: int) -> str:
    lines = float(run(daemon, SUBJECT, workload, 1, 0, "count").split()[0])
    arguments = SUBJECT, workload, (rounds := max(1, round(wanted / lines))), objects

    def plain() -> float:
        began, ended, _ = map(float, run(daemon, *arguments).split())
        return ended - began

    def recorded() -> float:
        began = float(run(daemon, *DEBUGGER, "--record", *arguments).split()[0])
        seconds = time.time() - began
        forget(daemon)
        return seconds

    alone, seconds = compare(repeats, plain, recorded)
    work = f"Recording {workload}" + (f" among {objects:,} objects" if objects else "")
    rate, beside = f"{lines * rounds / seconds:,.0f} lines/s", f"plain Python: {lines * rounds / alone:,.0f} lines/s"
    return row(work, rate, beside, f"{seconds / alone:.1f}x", f"at most {target * ALLOWANCE}x")


def whole(daemon: Daemon, work: str, options: list[str], program: list[object], repeats: int, target: float) -> str:
    def timed(*arguments: object) -> float:
        began = time.perf_counter()
        run(daemon, *arguments)
        return time.perf_counter() - began

    def debugged() -> float:
        seconds = timed(*DEBUGGER, *options, *program)
        forget(daemon)
        return seconds

    timed(*program)
    alone, seconds = compare(repeats, lambda: timed(*program), debugged)
    beside = f"plain Python: {alone * 1000:,.0f} ms"
    return row(work, f"{seconds * 1000:,.0f} ms", beside, f"{seconds / alone:.2f}x", f"at most {target * ALLOWANCE:g}x")


def main() -> None:
    parser = argparse.ArgumentParser(description="Times recording.")
    parser.add_argument("--quick", action="store_true", help="one small round, which only shows that it works")
    is_quick = parser.parse_args().quick
    wanted, objects, repeats = (2000, 1000, 1) if is_quick else (3_000_000, 1_000_000, 3)
    print(HEADER)
    with scratch_daemon() as daemon, tempfile.NamedTemporaryFile(suffix=".py") as empty:
        for workload in WORKLOADS[:1] if is_quick else WORKLOADS:
            print(typical(daemon, workload, 0, wanted, repeats, 15), flush=True)
        print(typical(daemon, "difflib", objects, wanted, repeats, 20))
        test = ["-m", "pytest", "-q", "-p", "no:cacheprovider", HERE / "peer/one_test.py"]
        print(whole(daemon, "Recording one pytest test", ["--record"], test, repeats, 3))
        print(whole(daemon, "Recording a short pandas script", ["--record"], [HERE / "peer/frames.py"], repeats, 3))
        print(whole(daemon, "Starting an empty script", [], [empty.name], 10 * repeats, 1.5))
    print(f"\nMedians of {repeats}, of about {wanted:,} lines each. CPython {platform.python_version()}.")


if __name__ == "__main__":
    main()

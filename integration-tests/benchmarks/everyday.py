"""Times real test suites under `pytest --stillframe`, and a child's start beside debugpy. It prints a Markdown table.

STILLFRAME_BIN=target/release/stillframe .tools/venv/bin/python integration-tests/benchmarks/everyday.py PROJECT...
"""

import argparse
import platform
import re
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "python"))

from support.daemon import Daemon, find_binary, scratch_daemon  # noqa: E402
from support.dap import Dap, Message  # noqa: E402
from support.program import line_of  # noqa: E402
from support.table import HEADER, duration, row  # noqa: E402

PARENT = HERE / "peer/parent.py"


def suite(daemon: Daemon, project: Path, repeats: int) -> str:
    """The project is a source folder, and its own code is what the tests import."""
    env = daemon.env | {
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTEST_PLUGINS": "stillframe.pytest_plugin",
        "PYTHONPATH": str(project / "src"),
        "STILLFRAME_BIN": str(find_binary()),
    }
    outcomes = set()

    def timed(*options: str) -> float:
        command, began = [sys.executable, "-m", "pytest", "-q", *options], time.perf_counter()
        ending = subprocess.run(command, cwd=project, env=env, capture_output=True, text=True)
        assert ending.returncode == 0, ending.stdout[-2000:] + ending.stderr
        outcomes.update(re.findall(r"(\d+) passed", ending.stdout))
        return time.perf_counter() - began

    timed()
    plain, recorded = map(
        statistics.median, zip(*((timed(), timed("--stillframe")) for _ in range(repeats)), strict=True)
    )
    (passed,) = outcomes
    work = f"{project.name}'s {int(passed):,} tests with `--stillframe`"
    return row(work, duration(recorded), f"plain pytest: {duration(plain)}", f"{recorded / plain:.1f}x", "at most 4x")


def begin(dap: Dap, command: str, arguments: Message) -> None:
    dap.request("initialize", adapterID="benchmark", pathFormat="path", supportsStartDebuggingRequest=True)
    starting = dap.send(command, **arguments)
    dap.wait_event("initialized")
    dap.request("setBreakpoints", source={"path": str(PARENT)}, breakpoints=[{"line": line_of(PARENT, "unhit")}])
    dap.request("configurationDone")
    dap.wait_response(starting)


def child(parent: Dap, launch: Message, connect: Callable[[Message], Dap]) -> float:
    """An editor launches the parent, and attaches to the child when it is asked to."""
    with parent:
        begin(parent, "launch", launch)
        request = parent.wait_request("startDebugging")
        configuration = request["arguments"]["configuration"]
        with connect(configuration) as dap:
            parent.respond(request)
            begin(dap, "attach", configuration)
            printed = ""
            while not (found := re.search(r"took (\S+)\n", printed)):
                printed += parent.wait_event("output", lambda it: it.get("category") == "stdout")["output"]
        parent.wait_event("terminated")
    return float(found[1])


def children(daemon: Daemon, repeats: int) -> Iterator[str]:
    def ours(_: object = None) -> Dap:
        return Dap([find_binary(), "dap"], daemon.env, validate=False)

    def theirs() -> Dap:
        env = daemon.env | {"PYTHONPATH": str(PARENT.parent)}
        return Dap([sys.executable, "-m", "debugpy.adapter"], env, validate=False, stderr=subprocess.DEVNULL)

    def their_child(configuration: Message) -> Dap:
        address = configuration["connect"]["host"], configuration["connect"]["port"]
        return Dap.over(socket.create_connection(address), validate=False)

    for way in "subprocess", "fork":
        our_launch = {"command": [sys.executable, "-m", "stillframe", str(PARENT), way]}
        their_launch = {"program": str(PARENT), "args": [way], "console": "internalConsole"}
        pairs = [(child(ours(), our_launch, ours), child(theirs(), their_launch, their_child)) for _ in range(repeats)]
        our, their = map(statistics.median, zip(*pairs, strict=True))
        work = f"A child's first line, by `{way}`"
        yield row(work, duration(our), f"debugpy: {duration(their)}", f"{their / our:.1f}x", "at least 1x")


def main() -> None:
    parser = argparse.ArgumentParser(description="Times test suites and child processes.")
    parser.add_argument("--quick", action="store_true", help="one small round, which only shows that it works")
    parser.add_argument("projects", nargs="+", type=Path, help="the source folders of projects with tests")
    options = parser.parse_args()
    repeats = 1 if options.quick else 3
    print(HEADER)
    with scratch_daemon() as daemon:
        for project in options.projects:
            print(suite(daemon, project.resolve(), repeats), flush=True)
        print(*children(daemon, repeats), sep="\n")
    print(f"\nMedians of {repeats}. CPython {platform.python_version()}.")


if __name__ == "__main__":
    main()

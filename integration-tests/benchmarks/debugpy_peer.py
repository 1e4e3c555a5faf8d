"""Times Stillframe beside debugpy, over DAP, on one script, and prints a Markdown table.

STILLFRAME_BIN=target/release/stillframe .tools/venv/bin/python integration-tests/benchmarks/debugpy_peer.py
"""

import argparse
import ast
import importlib.metadata
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "python"))

from support.daemon import Daemon, find_binary, scratch_daemon  # noqa: E402
from support.dap import Dap, Message  # noqa: E402
from support.program import line_of  # noqa: E402

SUBJECT = HERE / "peer/subject.py"
# debugpy gives a long list in ranges of this size, so both take the same number of requests.
PAGE = 1000


@dataclass
class Size:
    """The subject's arguments."""

    steps: int
    length: int
    conditions: int
    turns: int


@dataclass
class Seconds:
    step: float
    listing: float
    condition: float
    hot_loop: float


class Editor:
    """Drives one debugger through the subject, and checks what it shows."""

    def __init__(self, dap: Dap, launch: Message, size: Size) -> None:
        self._dap, self._size, self._thread = dap, size, 0
        dap.request("initialize", adapterID="benchmark", pathFormat="path", supportsVariablePaging=True)
        launching = dap.send("launch", **launch)
        dap.wait_event("initialized")
        self._break_at("unhit", "hot")
        dap.request("configurationDone")
        dap.wait_response(launching)

    def measure(self) -> Seconds:
        hot_loop, condition, step, listing = self._hot_loop(), self._condition(), self._step(), self._listing()
        self._dap.request("continue", threadId=self._thread)
        assert self._dap.wait_event("exited")["exitCode"] == 0
        self._dap.wait_event("terminated")
        return Seconds(step, listing, condition, hot_loop)

    def _hot_loop(self) -> float:
        """The subject times this itself, in CPU time."""
        self._wait()
        seconds, total = ast.literal_eval(self._refresh("hot")["hot"]["value"])
        assert total == sum(turn * turn & 7 for turn in range(self._size.turns))
        return float(seconds)

    def _condition(self) -> float:
        self._run_to("before")
        self._break_at("conditional", condition=f"turn == {self._size.conditions}")
        start = time.perf_counter()
        self._move("continue")
        seconds = time.perf_counter() - start
        assert self._refresh("conditional")["turn"]["value"] == str(self._size.conditions)
        return seconds

    def _step(self) -> float:
        """The median of `next`, its `stopped` event, `stackTrace`, `scopes` and `variables`."""
        self._run_to("stepping")
        self._break_at()
        times = []
        for step in range(self._size.steps):
            start = time.perf_counter()
            self._move("next")
            variables = self._refresh()
            times.append(time.perf_counter() - start)
            assert (len(variables), variables["turn"]["value"]) == (9, str(step // 2))
        return statistics.median(times)

    def _listing(self) -> float:
        self._run_to("list")
        items = self._refresh("list")["items"]
        start = time.perf_counter()
        values = [item["value"] for item in self._items(items)]
        seconds = time.perf_counter() - start
        assert values == [str(number) for number in range(self._size.length)]
        return seconds

    def _items(self, parent: Message) -> Iterator[Message]:
        if length := parent.get("indexedVariables"):
            for start in range(0, length, PAGE):
                yield from self._variables(parent, filter="indexed", start=start, count=PAGE)
            return
        for child in self._variables(parent):
            if child["name"].isdecimal():
                yield child
            elif child["name"] == "more" or child["name"].startswith("["):
                yield from self._items(child)

    def _break_at(self, *markers: str, **trigger: str) -> None:
        breakpoints = [{"line": line_of(SUBJECT, marker), **trigger} for marker in markers]
        self._dap.request("setBreakpoints", source={"path": str(SUBJECT)}, breakpoints=breakpoints)

    def _run_to(self, marker: str) -> None:
        self._break_at(marker)
        self._move("continue")
        self._refresh(marker)

    def _move(self, command: str) -> None:
        self._dap.request(command, threadId=self._thread)
        self._wait()

    def _wait(self) -> None:
        self._thread = self._dap.wait_event("stopped")["threadId"]
        # Searching an ever longer inbox is no cost of the debugger's.
        self._dap.inbox.clear()

    def _refresh(self, marker: str = "") -> dict[str, Message]:
        top = self._dap.request("stackTrace", threadId=self._thread, levels=20)["stackFrames"][0]
        assert not marker or top["line"] == line_of(SUBJECT, marker)
        scope = self._dap.request("scopes", frameId=top["id"])["scopes"][0]
        return {variable["name"]: variable for variable in self._variables(scope)}

    def _variables(self, parent: Message, **page: Any) -> list[Message]:
        response = self._dap.request("variables", variablesReference=parent["variablesReference"], **page)
        return list(response["variables"])


def arguments(size: Size) -> list[str]:
    return [str(number) for number in astuple(size)]


def stillframe(daemon: Daemon, size: Size) -> Seconds:
    launch = {"command": [sys.executable, "-m", "stillframe", str(SUBJECT), *arguments(size)], "justMyCode": True}
    with Dap([find_binary(), "dap"], daemon.env, validate=False) as dap:
        return Editor(dap, launch, size).measure()


def debugpy(daemon: Daemon, size: Size) -> Seconds:
    launch = {"program": str(SUBJECT), "args": arguments(size), "justMyCode": True, "console": "internalConsole"}
    env = daemon.env | {"PYTHONPATH": str(SUBJECT.parent)}
    # Its adapter logs a traceback or two as it shuts down.
    with Dap([sys.executable, "-m", "debugpy.adapter"], env, validate=False, stderr=subprocess.DEVNULL) as dap:
        return Editor(dap, launch, size).measure()


def table(size: Size, ours: list[Seconds], theirs: list[Seconds]) -> Iterator[str]:
    rows = [
        ("Step and refresh", 3),
        (f"Read all of a {size.length:,}-element list", 10),
        (f"A condition that is false {size.conditions:,} times", 3),
        (f"{size.turns:,} turns of a loop with an unhit breakpoint", 4),
    ]
    yield "| Measure | Stillframe | debugpy | Faster by | Target |"
    yield "|---|---:|---:|---:|---:|"
    for index, (name, target) in enumerate(rows):
        our, their = (statistics.median(astuple(it)[index] for it in rounds) for rounds in (ours, theirs))
        yield f"| {name} | {our * 1000:,.2f} ms | {their * 1000:,.2f} ms | {their / our:.1f}x | {target}x |"


def main() -> None:
    parser = argparse.ArgumentParser(description="Times Stillframe beside debugpy.")
    parser.add_argument("--quick", action="store_true", help="one small round, which only shows that it works")
    is_quick = parser.parse_args().quick
    size, rounds = (Size(4, 2500, 100, 10_000), 1) if is_quick else (Size(200, 100_000, 10_000, 1_000_000), 5)
    ours, theirs = [], []
    with scratch_daemon() as daemon:
        for _ in range(rounds):
            ours.append(stillframe(daemon, size))
            theirs.append(debugpy(daemon, size))
    print(*table(size, ours, theirs), sep="\n")
    peer = importlib.metadata.version("debugpy")
    print(f"\nMedians of {rounds}. CPython {platform.python_version()}, debugpy {peer} with TCP_NODELAY forced.")


if __name__ == "__main__":
    main()

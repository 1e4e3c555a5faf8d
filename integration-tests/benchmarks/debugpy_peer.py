"""Times Stillframe beside debugpy, over DAP, on one script, and prints a Markdown table.

STILLFRAME_BIN=target/release/stillframe .tools/venv/bin/python integration-tests/benchmarks/debugpy_peer.py
"""

import argparse
import ast
import importlib.metadata
import platform
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from functools import partial
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "python"))

from stillframe import Client, Target  # noqa: E402
from support.daemon import Daemon, find_binary, scratch_daemon  # noqa: E402
from support.dap import DEADLINE_SECONDS, Dap, Message  # noqa: E402
from support.program import line_of  # noqa: E402
from support.table import HEADER, duration, row  # noqa: E402

SUBJECT = HERE / "peer/subject.py"
LINES = {it: line_of(SUBJECT, it) for it in ("unhit", "hot", "before", "conditional", "stepping", "list")}
# debugpy gives a long list in ranges of this size, so both take the same number of requests.
PAGE = 1000
# For a program that has just begun to wait for an editor to finish starting.
SETTLE_SECONDS = 0.3


@dataclass
class Size:
    """The subject's arguments."""

    steps: int
    length: int
    conditions: int
    turns: int


NO_WORK = Size(0, 0, 0, 0)


@dataclass
class Seconds:
    attach: float
    step: float
    listing: float
    condition: float
    hot_loop: float


class Editor:
    """Drives one debugger through the subject, and checks what it shows."""

    def __init__(self, dap: Dap, command: str, arguments: Message, size: Size) -> None:
        """Launches or attaches, and returns at the first stop."""
        self._dap, self._size, self._thread = dap, size, 0
        traits = {"supportsVariablePaging": True, "supportsVariableType": True}
        dap.request("initialize", adapterID="benchmark", pathFormat="path", **traits)
        starting = dap.send(command, justMyCode=True, **arguments)
        dap.wait_event("initialized")
        self._break_at("unhit", "hot")
        dap.request("configurationDone")
        dap.wait_response(starting)
        self._wait()

    def measure(self, attach: float) -> Seconds:
        hot_loop, condition, step, listing = self._hot_loop(), self._condition(), self._step(), self._listing()
        self._dap.request("continue", threadId=self._thread)
        assert self._dap.wait_event("exited")["exitCode"] == 0
        self._dap.wait_event("terminated")
        return Seconds(attach, step, listing, condition, hot_loop)

    def leave_first_stop(self) -> None:
        assert "hot" in self._refresh("hot")
        self._dap.request("continue", threadId=self._thread)
        self._dap.wait_event("terminated")

    def _hot_loop(self) -> float:
        """The subject times this itself, in CPU time."""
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
        breakpoints = [{"line": LINES[marker], **trigger} for marker in markers]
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
        assert not marker or top["line"] == LINES[marker]
        scope = self._dap.request("scopes", frameId=top["id"])["scopes"][0]
        return {variable["name"]: variable for variable in self._variables(scope)}

    def _variables(self, parent: Message, **page: Any) -> list[Message]:
        response = self._dap.request("variables", variablesReference=parent["variablesReference"], **page)
        return list(response["variables"])


def subject(size: Size) -> list[str]:
    return [str(SUBJECT), *map(str, astuple(size))]


@contextmanager
def waiting(env: Mapping[str, str], *arguments: str) -> Iterator["subprocess.Popen[str]"]:
    """Runs the subject with no work to do, behind these arguments of Python's."""
    command = [sys.executable, *arguments, *subject(NO_WORK)]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as program:
        try:
            yield program
            assert program.wait(DEADLINE_SECONDS) == 0
        finally:
            program.kill()


def time_to_attach(connect: Callable[[], Dap], arguments: Message) -> float:
    """From starting the editor's side to the `stopped` event."""
    time.sleep(SETTLE_SECONDS)
    start = time.perf_counter()
    with connect() as dap:
        editor = Editor(dap, "attach", arguments, NO_WORK)
        seconds = time.perf_counter() - start
        editor.leave_first_stop()
    return seconds


def stillframe(daemon: Daemon, size: Size) -> Seconds:
    adapter = partial(Dap, [find_binary(), "dap"], daemon.env, validate=False)
    with (
        Client(Target.from_home(daemon.home)) as client,
        waiting(daemon.env, "-m", "stillframe", "--wait", "--session", "waiting") as program,
    ):
        while all(session.name != "waiting" for session in client.sessions()):
            assert program.poll() is None
            time.sleep(0.01)
        attach = time_to_attach(adapter, {"session": "waiting"})
        client.close_session("waiting")
    with adapter() as dap:
        launch = {"command": [sys.executable, "-m", "stillframe", *subject(size)]}
        return Editor(dap, "launch", launch, size).measure(attach)


def debugpy_attach(env: Mapping[str, str]) -> float:
    with waiting(env, str(HERE / "peer/waiting.py")) as program:
        assert program.stdout
        address = "127.0.0.1", int(program.stdout.readline())
        return time_to_attach(lambda: Dap.over(socket.create_connection(address), validate=False), {})


def without_stalls(daemon: Daemon) -> dict[str, str]:
    return daemon.env | {"PYTHONPATH": str(SUBJECT.parent)}


def debugpy(daemon: Daemon, size: Size) -> Seconds:
    attach, env = debugpy_attach(daemon.env), without_stalls(daemon)
    # Its adapter logs a traceback or two as it shuts down.
    with Dap([sys.executable, "-m", "debugpy.adapter"], env, validate=False, stderr=subprocess.DEVNULL) as dap:
        launch = {"program": str(SUBJECT), "args": subject(size)[1:], "console": "internalConsole"}
        return Editor(dap, "launch", launch, size).measure(attach)


def table(size: Size, ours: list[Seconds], theirs: list[Seconds]) -> Iterator[str]:
    rows = [
        ("Attach to first stop", 10),
        ("Step and refresh over DAP", 5),
        (f"All of a {size.length:,}-element list", 10),
        (f"A condition that is false {size.conditions:,} times", 10),
        (f"{size.turns:,} turns past an unhit breakpoint", 4),
    ]
    yield HEADER
    for index, (name, target) in enumerate(rows):
        our, their = (statistics.median(astuple(it)[index] for it in rounds) for rounds in (ours, theirs))
        yield row(name, duration(our), f"debugpy: {duration(their)}", f"{their / our:.1f}x", f"at least {target}x")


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
        unstalled = statistics.median(debugpy_attach(without_stalls(daemon)) for _ in range(rounds))
    print(*table(size, ours, theirs), sep="\n")
    peer = importlib.metadata.version("debugpy")
    print(f"\nMedians of {rounds}. CPython {platform.python_version()}, debugpy {peer} with TCP_NODELAY forced,")
    ratio = unstalled / statistics.median(it.attach for it in ours)
    print(f"but as shipped for attaching. With TCP_NODELAY it attaches in {duration(unstalled)}: {ratio:.1f}x.")


if __name__ == "__main__":
    main()

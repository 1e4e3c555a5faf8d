"""Times moving through a long history, and prints a Markdown table.

STILLFRAME_BIN=target/release/stillframe .tools/venv/bin/python integration-tests/benchmarks/history.py
"""

import argparse
import random
import statistics
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "python"))

from stillframe import Client, Session, Target  # noqa: E402
from stillframe.v1.control_pb2 import MOTION_STEP_IN  # noqa: E402
from stillframe.v1.place_pb2 import Place  # noqa: E402
from support.daemon import Daemon, find_binary, scratch_daemon  # noqa: E402
from support.dap import Dap, Message  # noqa: E402
from support.program import line_of  # noqa: E402

SUBJECT = HERE / "peer/long_run.py"
LINES_PER_TURN = 5
STEPS_PER_ROUND = 20


class Editor:
    """Stops the subject at the end of its long loop."""

    def __init__(self, dap: Dap, turns: int) -> None:
        self._dap = dap
        dap.request("initialize", adapterID="benchmark", supportsVariableType=True)
        dap.request("launch", command=[sys.executable, "-m", "stillframe", str(SUBJECT), str(turns)], record=True)
        self.break_at("end")
        dap.request("configurationDone")
        self._thread = dap.wait_event("stopped")["threadId"]
        self.break_at()
        self.seen: tuple[int, dict[str, str]]

    def break_at(self, *markers: str) -> None:
        breakpoints = [{"line": line_of(SUBJECT, marker)} for marker in markers]
        self._dap.request("setBreakpoints", source={"path": str(SUBJECT)}, breakpoints=breakpoints)

    def move(self, command: str) -> float:
        """Times a request, its `stopped` event, `stackTrace`, `scopes` and `variables`."""
        start = time.perf_counter()
        self._dap.request(command, threadId=self._thread)
        self._dap.wait_event("stopped")
        top: Message = self._dap.request("stackTrace", threadId=self._thread, levels=20)["stackFrames"][0]
        scope = self._dap.request("scopes", frameId=top["id"])["scopes"][0]
        variables = self._dap.request("variables", variablesReference=scope["variablesReference"])["variables"]
        seconds = time.perf_counter() - start
        self._dap.inbox.clear()
        self.seen = top["line"], {variable["name"]: variable["value"] for variable in variables}
        return seconds

    def step(self, rounds: int) -> Iterator[tuple[float, float, float]]:
        """A live step, the step back over it and its replay, which must all agree on what they show."""
        self.move("next")
        for _ in range(rounds):
            shown, live, back = [self.seen], [], []
            for _ in range(STEPS_PER_ROUND):
                live.append(self.move("next"))
                shown.append(self.seen)
            for earlier in shown[-2::-1]:
                back.append(self.move("stepBack"))
                assert self.seen == earlier
            for index, later in enumerate(shown[1:]):
                yield live[index], back[index], self.move("next")
                assert self.seen == later

    def cross(self, command: str, marker: str) -> float:
        self.break_at(marker)
        seconds = self.move(command)
        assert self.seen[0] == line_of(SUBJECT, marker)
        return seconds


def jump(session: Session, turns: int, count: int) -> Iterator[float]:
    """Times finding the statement after a random turn of the loop began, with its frames and variables."""
    writes = list(session.writes(Place(frame=next(session.frames()).id, expression="turn")))
    assert len(writes) == turns, "the default history is too short"
    for write in random.Random(1).sample(writes, count):
        start = time.perf_counter()
        found = session.at(write.position).seek(MOTION_STEP_IN)
        yield time.perf_counter() - start
        assert [it.value for it in found.glance.locals.variables if it.name == "turn"] == [write.value]


def measure(daemon: Daemon, turns: int, rounds: int, jumps: int) -> Iterator[str]:
    def row(name: str, times: Sequence[float], target: str = "") -> str:
        return f"| {name} | {statistics.median(times) * 1000:,.2f} ms | {max(times) * 1000:,.2f} ms | {target} |"

    with Dap([find_binary(), "dap"], daemon.env, validate=False) as dap:
        editor = Editor(dap, turns)
        with Client(Target.from_home(daemon.home)) as client:
            jumping = list(jump(client.session(next(client.sessions()).id), turns, jumps))
        crossings = [(editor.cross("reverseContinue", "start"), editor.cross("continue", "end")) for _ in range(rounds)]
        editor.break_at()
        live, back, replay = zip(*editor.step(rounds), strict=True)
    ratios = (statistics.median(back) / statistics.median(forward) for forward in (live, replay))
    yield f"| In a history of {turns * LINES_PER_TURN:,} steps | Median | Slowest | Target |"
    yield "|---|---:|---:|---|"
    yield row("Step forward and refresh, live", live)
    yield row("Step forward and refresh, replayed", replay)
    yield row("Step back and refresh: {:.2f}x the first, {:.2f}x the second".format(*ratios), back, "2x")
    yield row(f"Jump to one of {jumps} random points", jumping, "50 ms at the slowest")
    yield row("Reverse continue over all of it, to a breakpoint", [it for it, _ in crossings])
    yield row("Continue over all of it, to a breakpoint", [it for _, it in crossings])


def main() -> None:
    parser = argparse.ArgumentParser(description="Times moving through a long history.")
    parser.add_argument("--quick", action="store_true", help="a short history, which only shows that it works")
    turns, rounds, jumps = (1000, 1, 5) if parser.parse_args().quick else (200_000, 10, 500)
    with scratch_daemon() as daemon:
        print(*measure(daemon, turns, rounds, jumps), sep="\n")


if __name__ == "__main__":
    main()

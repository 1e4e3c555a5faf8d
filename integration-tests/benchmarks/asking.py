"""Times the first page of each question about a long recording, from cold, and prints a Markdown table.

STILLFRAME_BIN=target/release/stillframe .tools/venv/bin/python integration-tests/benchmarks/asking.py
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from google.protobuf.message import Message

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "python"))

from stillframe import Client, Session, Target  # noqa: E402
from stillframe.v1 import questions_pb2 as pb  # noqa: E402
from stillframe.v1.origin_pb2 import FindOriginRequest  # noqa: E402
from stillframe.v1.place_pb2 import Place  # noqa: E402
from stillframe.v1.timeline_pb2 import GetTimelineRequest, LocateRequest  # noqa: E402
from support.daemon import Daemon, scratch_daemon  # noqa: E402
from support.program import SESSION, Program, line_of  # noqa: E402

SUBJECT = HERE / "peer/late_crash.py"
LINES_PER_TURN = 5
TARGET_MS = 1000

Question = tuple[str, Message, Callable[[Any], bool]]


def questions(session: Session, turns: int) -> Iterator[Question]:
    """Each with a check of its answer."""
    file, often, lines = SUBJECT.name, line_of(SUBJECT, "often"), turns * LINES_PER_TURN
    (main,) = session.call(pb.ListCallsRequest(procedure="main")).calls
    yield "`failure`", pb.GetFailureRequest(), lambda it: it.spot.location.line == line_of(SUBJECT, "once")
    yield (
        "`trace` of a line in the loop",
        pb.TraceLineRequest(file=file, line=often, expressions=["turn"]),
        lambda it: [run.values[0].value.int64 for run in it.runs[:3]] == [0, 1, 2],
    )
    yield (
        "`trace` of a line that ran once",
        pb.TraceLineRequest(file=file, line=line_of(SUBJECT, "once")),
        lambda it: len(it.runs) == 1,
    )
    yield (
        "`trace` with a condition that is never true",
        pb.TraceLineRequest(file=file, line=often, condition="turn < 0"),
        lambda it: not it.runs,
    )
    yield "`calls`, the whole tree", pb.ListCallsRequest(), lambda it: it.calls[0].end == pb.CALL_END_RAISED
    yield (
        "`calls`, one level under `main`",
        pb.ListCallsRequest(frame=main.spot.frame, levels=1),
        lambda it: len(it.calls) == 14 and it.calls[-2].HasField("result"),
    )
    yield "`calls` of a long procedure", pb.ListCallsRequest(procedure="work"), lambda it: len(it.calls) == 10
    yield (
        "`origin`, from the end to the start",
        FindOriginRequest(place=Place(expression="parts")),
        lambda it: it.steps[-1].spot.location.line == line_of(SUBJECT, "cause"),
    )
    yield "`lines`", pb.CountLinesRequest(file=file), lambda it: pb.LineCount(line=often, runs=turns) in it.lines
    yield "`output`", pb.ListOutputRequest(), lambda it: len(it.output) > 10
    yield "The timeline", GetTimelineRequest(), lambda it: it.end_time > lines
    yield "A click on the timeline", LocateRequest(time=lines // 2), lambda it: it.time == lines // 2
    yield "The lines that `main` has run", pb.ListStepsRequest(frame=main.spot.frame), lambda it: len(it.runs) == 32


def questions_after_an_edit(daemon: Daemon, turns: int) -> Iterator[Question]:
    """Records the program again. Halfway, its file gains a first line, which moves all the others."""
    with tempfile.TemporaryDirectory() as folder:
        program, text = Program(daemon, Path(folder)), SUBJECT.read_text()
        program.spawn("-m", "stillframe", "--session", SESSION, "--record", "--wait", program.write(text), str(turns))
        program.attach()
        program.break_at("tenth", condition="tenth == 4")
        program.start()
        program.write("# A new line.\n" + text)
        program.break_at()
        program.debugger.detach()
        assert "ZeroDivisionError" in program.finish().stderr
        file, often, once = program.file.name, line_of(program.file, "often"), line_of(program.file, "once")
        program.close()
    yield (
        "`lines`, of a file that was edited halfway",
        pb.CountLinesRequest(session=SESSION, file=file),
        lambda it: pb.LineCount(line=often, runs=turns) in it.lines,
    )
    yield (
        "`trace` of a line of that file that ran once",
        pb.TraceLineRequest(session=SESSION, file=file, line=once),
        lambda it: len(it.runs) == 1,
    )


def run(daemon: Daemon, turns: int, *options: str) -> float:
    start = time.perf_counter()
    ended = subprocess.run([sys.executable, *options, SUBJECT, str(turns)], env=daemon.env, capture_output=True)
    assert b"ZeroDivisionError" in ended.stderr, ended
    return (time.perf_counter() - start) * 1000


def from_cold(daemon: Daemon, request: Any, is_right: Callable[[Any], bool]) -> float:
    daemon.restart(gently=True)
    with Client(Target.from_home(daemon.home)) as client:
        start = time.perf_counter()
        answer = client.session(request.session or "long").call(request)
        milliseconds = (time.perf_counter() - start) * 1000
    assert is_right(answer), answer
    return milliseconds


def measure(daemon: Daemon, turns: int, rounds: int) -> Iterator[str]:
    run(daemon, turns, "-m", "stillframe", "--record", "--session", "long")
    again = statistics.median(run(daemon, turns) for _ in range(rounds))
    with Client(Target.from_home(daemon.home)) as client:
        asked = [*questions(client.session("long"), turns), *questions_after_an_edit(daemon, turns)]
    yield f"| First page from cold, of {turns * LINES_PER_TURN:,} lines | Stillframe | Beside | Ratio | Target |"
    yield "|---|--:|--:|--:|--:|"
    for name, request, is_right in asked:
        took = statistics.median(from_cold(daemon, request, is_right) for _ in range(rounds))
        beside = f"running it again: {again:,.0f} ms"
        yield f"| {name} | {took:,.0f} ms | {beside} | {took / TARGET_MS:.2f}x | at most {TARGET_MS:,} ms |"


def main() -> None:
    parser = argparse.ArgumentParser(description="Times the questions about a long recording.")
    parser.add_argument("--quick", action="store_true", help="a short recording, which only shows that it works")
    turns, rounds = (1000, 1) if parser.parse_args().quick else (2_000_000, 5)
    with scratch_daemon() as daemon:
        print(*measure(daemon, turns, rounds), sep="\n")


if __name__ == "__main__":
    main()

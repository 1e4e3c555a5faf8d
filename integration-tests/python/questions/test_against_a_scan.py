"""Each question agrees with a naive scan of the recording, in Python and in Rhai."""

import random
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import pytest

from questions.scan import Step, calls_in, scan
from questions.scripts import CELLS, PADDING, VARIABLES, Script, generate
from stillframe import Client, Session, Target, from_value
from stillframe.v1 import origin_pb2, timeline_pb2
from stillframe.v1 import questions_pb2 as questions
from stillframe.v1.common_pb2 import Page
from stillframe.v1.control_pb2 import CHANNEL_STDOUT
from stillframe.v1.place_pb2 import Place
from support.daemon import ROOT, Daemon


@dataclass
class Run:
    script: Script
    file: str
    stdout: str
    session: Session
    steps: list[Step]

    def statement(self, step):
        return self.script.statements[step.line]

    @property
    def own_steps(self):
        """Those whose frames have the four variables, and that have a position."""
        return [it for it in self.steps if it.at and set(VARIABLES) <= set(it.variables)]


@pytest.fixture(params=[("python", 1), ("python", 2), ("rhai", 4), ("rhai", 5)], ids=str)
def run(request, binary, tmp_path_factory):
    language, seed = request.param
    script, file = generate(language, seed), tmp_path_factory.mktemp("script").resolve() / f"script.{language[:2]}"
    file.write_text(script.text)
    runner = [sys.executable, "-m", "stillframe"] if language == "python" else [ROOT / "target/debug/debug-rhai"]
    daemon = Daemon(binary, tmp_path_factory.mktemp("home"))
    try:
        environment = daemon.env | {"STILLFRAME_RECORD": "1", "STILLFRAME_SESSION": "script"}
        ended = subprocess.run([*runner, file], env=environment, capture_output=True, text=True, check=False)
        assert ended.returncode == 1, ended
        # It is then read from the disk.
        daemon.restart(gently=True)
        session = Client(Target.from_home(daemon.home)).session("script")
        yield Run(script, str(file), ended.stdout, session, scan(session))
    finally:
        daemon.kill()


def paged(session, request, limit):
    request.page.CopyFrom(Page(limit=limit))
    return list(session.items(request))


def values(named):
    return {it.name: from_value(it.value) for it in named}


def test_each_question_agrees_with_the_scan(run):
    """They are one test so that they share a recording, whichever worker runs them."""
    assert len(run.steps) > 200
    for check in (failure, lines, trace, output, calls, steps, origin, times):
        check(run)


def failure(run):
    answer = run.session.call(questions.GetFailureRequest())
    assert (answer.end, answer.exit_code) == (questions.PROGRAM_END_FAILED, 1)
    assert "by zero" in answer.cause
    assert run.statement(run.steps[-1]).kind == "fail"
    frames = list(run.session.at(answer.spot.position).frames())
    assert [(it.id, it.location.line) for it in frames] == [(it.id, it.location.line) for it in run.steps[-1].frames]
    assert answer.spot.source == run.script.lines[run.steps[-1].line - 1]


def lines(run):
    answer = run.session.call(questions.CountLinesRequest(file=run.file))
    counted, pads = Counter(it.line for it in run.steps), [it for it in run.steps if it.procedure == "pad"]
    head = pads[0].line
    counted[head] += len(pads) * PADDING if run.script.language == "python" else 0
    counted[head + 1] = len(pads) * PADDING
    assert {it.line: it.runs for it in answer.lines if it.runs} == counted
    assert {it.line for it in answer.lines} >= {at for at, it in run.script.statements.items() if it.kind != "other"}
    # Rhai cannot show what its failing statement did, and so its recording ends early.
    assert bool(answer.notice) == (run.script.language == "rhai")


def trace(run):
    for line in sorted({it.line for it in run.own_steps})[::2]:
        passes = [it for it in run.own_steps if it.line == line]
        middle = passes[len(passes) // 2]
        after = passes[passes.index(middle) + 1 :]
        for terms, wanted in [
            ({}, passes),
            ({"condition": "a == b"}, [it for it in passes if it.variables["a"] == it.variables["b"]]),
            ({"at": middle.at}, after),
            ({"at": middle.at, "backwards": True}, passes[: passes.index(middle)][::-1]),
            ({"frame": middle.frame}, [it for it in passes if it.frame == middle.frame]),
        ]:
            request = questions.TraceLineRequest(file=run.file, line=line, expressions=["a", "d"], **terms)
            found = [(it.spot.position, values(it.values)) for it in paged(run.session, request, 7)]
            assert found == [(it.at, {name: it.variables[name] for name in "ad"}) for it in wanted], (line, terms)


def output(run):
    pieces = [it for it in paged(run.session, questions.ListOutputRequest(), 9) if it.channel == CHANNEL_STDOUT]
    prints = [(it, it.variables[run.statement(it).source]) for it in run.steps if run.statement(it).kind == "print"]
    assert "".join(it.text for it in pieces) == run.stdout
    # The end of a batch may part a line from its end.
    found = [(it.spot.frame, it.spot.location.line, it.text.strip()) for it in pieces if it.text.strip()]
    assert found == [(step.frame, step.line, str(value)) for step, value in prints]


def calls(run):
    def of_scan(call, level):
        last = call.steps[-1]
        result = str(last.variables[run.statement(last).source]) if run.statement(last).kind == "return" else ""
        if last.procedure == "pad":
            result = "None" if run.script.language == "python" else "()"
        return call.first.at, level, call.first.variables if len(call.first.frames) > 1 else {}, result

    def listed(limit, **terms):
        found = paged(run.session, questions.ListCallsRequest(**terms), limit)
        assert all(it.end != questions.CALL_END_UNREAD or has_end(it) for it in found)
        return [(it.spot.position, it.level, values(it.arguments), result_of(it)) for it in found]

    def has_end(call):
        return run.session.call(questions.ListCallsRequest(frame=call.spot.frame, levels=0)).calls

    def result_of(call):
        if call.end == questions.CALL_END_UNREAD:
            (call,) = has_end(call)
        return call.result.shown.text

    every = list(calls_in(run.steps).values())
    assert listed(1000) == listed(23) == [of_scan(it, len(it.first.frames) - 1) for it in every]
    assert listed(5, levels=2) == [of_scan(it, len(it.first.frames) - 1) for it in every if len(it.first.frames) <= 3]
    for name in ("f0", "f3"):
        assert listed(11, procedure=name) == [of_scan(it, 0) for it in every if it.first.procedure == name]
    for root in every[1::12]:
        depth = len(root.first.frames)
        under = [it for it in every if root.first.frame in (frame.id for frame in it.first.frames)]
        tree = [of_scan(it, len(it.first.frames) - depth) for it in under]
        assert listed(17, at=root.steps[len(root.steps) // 2].at) == tree
        assert listed(3, frame=root.first.frame, levels=1) == [it for it in tree if it[1] <= 1]


def steps(run):
    for call in [it for it in calls_in(run.steps).values() if it.first.procedure != "pad"][1::6]:
        request = questions.ListStepsRequest(frame=call.first.frame, at=call.steps[-1].at)
        found = paged(run.session, request, 4)[::-1]
        assert [it.spot.position for it in found] == [it.at for it in call.steps[:-1]]
        for answer, (before, after) in zip(found, pairwise(call.steps), strict=True):
            changed = dict(after.variables.items() - before.variables.items())
            assert changed.items() <= values(answer.values).items()
            assert all(after.variables[name] == it for name, it in values(answer.values).items() if name not in CELLS)


def origin(run):
    ways = copies(run) if run.script.language == "python" else last_changes(run)
    for step, known in random.Random(0).sample([it for it in ways if it[0] in run.own_steps], 25):
        for name, way in known.items():
            answer = run.session.call(origin_pb2.FindOriginRequest(place=Place(expression=name), at=step.at))
            assert [(it.spot.frame, it.spot.location.line) for it in answer.steps] == way, (name, step)
            is_followed = run.script.language == "python"
            assert answer.end == (origin_pb2.ORIGIN_END_MADE if is_followed else origin_pb2.ORIGIN_END_UNKNOWN)


def copies(run):
    """Before each statement, the frames and lines that each place's value has come by, newest first."""
    ways, cells, awaiting, previous = {}, {}, {}, None
    for step in run.steps:
        here, statement = (step.frame, step.line), run.statement(step)
        if step.frame not in ways:
            given = run.statement(previous).arguments if previous else ()
            caller = (previous.frame, previous.line) if previous else None
            ways[step.frame] = {to: [caller, *ways[caller[0]].get(it, [])] for to, it in zip("ab", given, strict=False)}
        own, previous = ways[step.frame], step
        yield step, {name: own[name] for name in VARIABLES if name in own} | cells
        way = [here, *(own | cells)[statement.source]] if statement.source else [here]
        if statement.kind == "call":
            awaiting[step.frame] = (statement.target, here)
        elif statement.kind == "return":
            target, call = awaiting[step.frames[1].id]
            ways[step.frames[1].id][target] = [call, *way]
        elif statement.target:
            (cells if statement.target in CELLS else own)[statement.target] = way


def last_changes(run):
    """With no reads, a value is followed to the statement that last changed it, or to the call that gave it."""
    ways, last = {}, {}
    for step in run.steps:
        before = last.get(step.frame)
        caller = step.frames[1:2] and (step.frames[1].id, step.frames[1].location.line)
        own = ways.setdefault(step.frame, {})
        for name, value in step.variables.items():
            if not before or before.variables.get(name) != value:
                own[name] = [(before.frame, before.line) if before else caller]
        last[step.frame] = step
        yield step, {name: own[name] for name in VARIABLES if name in own}


def times(run):
    outline = run.session.call(timeline_pb2.GetTimelineRequest(spans=50))
    counts = run.session.call(questions.CountLinesRequest(file=run.file)).lines
    assert outline.end_time == sum(it.statements for it in outline.spans) == sum(it.runs for it in counts)
    assert len(outline.spans) <= 50
    assert sum(it.calls for it in outline.spans) == len(calls_in(run.steps))
    assert sum(it.outputs for it in outline.spans) == len(paged(run.session, questions.ListOutputRequest(), 0))
    time, in_a_pad = 0, PADDING * (2 if run.script.language == "python" else 1)
    for index, step in enumerate(run.steps[:-1]):
        time += 1
        if index % 20 == 0:
            assert run.session.call(timeline_pb2.LocateRequest(at=step.at)).time == time
            assert run.session.call(timeline_pb2.LocateRequest(time=time)).spot.position == step.at
        time += in_a_pad * (step.procedure == "pad")

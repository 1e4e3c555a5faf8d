"""The naive way to know a recording: step through it, and look at each statement."""

from dataclasses import dataclass, field

from stillframe import from_value
from stillframe.v1.common_pb2 import Position
from stillframe.v1.control_pb2 import MOTION_CONTINUE, MOTION_STEP_IN, MOTION_STEP_OUT
from stillframe.v1.frame_pb2 import Frame


@dataclass
class Step:
    at: Position
    frames: list[Frame]
    variables: dict[str, int]

    @property
    def frame(self):
        return self.frames[0].id

    @property
    def line(self):
        return self.frames[0].location.line

    @property
    def procedure(self):
        return self.frames[0].path.rpartition(".")[2]


@dataclass
class Call:
    first: Step
    steps: list[Step] = field(default_factory=list)


def scan(session):
    """Every statement but those of `pad`, of which it has the first."""
    at = session.seek(MOTION_CONTINUE, backwards=True).position
    steps = [_look(session, at)]
    while True:
        found = session.at(at).seek(MOTION_STEP_OUT if steps[-1].procedure == "pad" else MOTION_STEP_IN)
        if not found.HasField("stop"):
            return steps
        # The last statement stands for the present.
        at = found.position if found.HasField("position") else None
        steps.append(_look(session, at))
        if at is None:
            return steps


def _look(session, at):
    then = session.at(at)
    frames = list(then.frames())
    return Step(at, frames, {it.name: from_value(it.value) for it in then.variables(frames[0])})


def calls_in(steps):
    """By frame, in the order that they began."""
    calls = {}
    for step in steps:
        calls.setdefault(step.frame, Call(step)).steps.append(step)
    return calls

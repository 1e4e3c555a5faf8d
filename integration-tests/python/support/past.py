"""Reading a recording."""

from collections.abc import Iterator
from typing import Any

from stillframe import Ref, Refused, Session, from_value
from stillframe.names import Where
from stillframe.v1.control_pb2 import MOTION_CONTINUE, MOTION_STEP_IN, STOP_REASON_EXCEPTION, STOP_REASON_STEP
from stillframe.v1.debugger_pb2 import EvaluateRequest
from stillframe.v1.frame_pb2 import Frame
from stillframe.v1.history_pb2 import Write
from stillframe.v1.value_pb2 import MARKER_NOT_CAPTURED, MARKER_NULL, MARKER_WITHHELD, OBJECT_KIND_LIST, Value
from support.program import marker_of, shown

NOT_CAPTURED = "<not captured>"
WITHHELD = "<withheld>"
_MARKERS = {MARKER_NOT_CAPTURED: NOT_CAPTURED, MARKER_WITHHELD: WITHHELD}


class Moment:
    """A stack, as it stood."""

    def __init__(self, session: Session, stack: int = 0) -> None:
        self.session, self._stack = session, stack
        self.frames: list[Frame] = list(session.frames(stack))

    @property
    def marker(self) -> str:
        return marker_of(self.frames[0])

    def variables(self, where: Where | None = None, depth: int = 5) -> dict[str, Any]:
        """Those of the top frame unless told otherwise. A collection is a list, and a dict or an instance a dict."""
        return {it.name: self._read(it.value, depth) for it in self.session.variables(where or self.frames[0])}

    def watch(self, expression: str) -> str | Refused:
        """What an expression shows as in the top frame, or why the daemon will not say."""
        try:
            value = self.session.call(EvaluateRequest(frame=self.frames[0].id, expression=expression)).value
        except Refused as refusal:
            return refusal
        return _MARKERS.get(value.marker) or value.shown.text or shown(value)

    def backwards(self) -> Iterator["Moment"]:
        """Itself, then each statement before it."""
        moment = self
        while True:
            yield moment
            found = moment.session.seek(MOTION_STEP_IN, backwards=True, stack=self._stack)
            if found.stop.reason != STOP_REASON_STEP:
                return
            moment = Moment(self.session.at(found.position), self._stack)

    def _read(self, value: Value, depth: int) -> Any:
        if value.HasField("marker"):
            return None if value.marker == MARKER_NULL else _MARKERS[value.marker]
        if not value.HasField("object"):
            return shown(value) or from_value(value)
        if not depth:
            return "..."
        parts = self.variables(Ref(value.object.id), depth - 1)
        return list(parts.values()) if value.object.kind == OBJECT_KIND_LIST else parts


def timeline(session: Session) -> list[Moment]:
    """Every statement of the main stack, oldest first. The last is the present."""
    return list(Moment(session).backwards())[::-1]


def moments(session: Session) -> dict[str, Moment]:
    """The last visit to each line, by its marker."""
    return {moment.marker: moment for moment in timeline(session)}


def writers(session: Session, where: Where) -> list[str]:
    """The marker of each line that wrote to a place, oldest first, or else `first sight` or `late`."""

    def name(write: Write) -> str:
        if write.HasField("since"):
            return "late"
        return "first sight" if write.first_sight else marker_of(Frame(file=write.file, location=write.location))

    return [name(it) for it in reversed(list(session.writes(where)))]


def exceptions(session: Session, debugger: int) -> list[tuple[str, str, str, bool]]:
    """The marker, type, message and fate of each that a debugger stops at, from the start of the recording."""
    session, stops = timeline(session)[0].session, []
    while (found := session.seek(MOTION_CONTINUE, debugger=debugger)).stop.reason == STOP_REASON_EXCEPTION:
        thrown = found.stop.exception
        session = session.at(found.position if found.HasField("position") else None)
        stops.append((Moment(session).marker, thrown.type_name, thrown.message, thrown.uncaught))
    return stops


def values_of(session: Session, name: str) -> list[tuple[str, Any]]:
    """Each value that a variable of the top frame shows, with the first line that shows it."""
    values: list[tuple[str, Any]] = []
    for moment in timeline(session):
        variables = moment.variables()
        if name in variables and (not values or values[-1][1] != variables[name]):
            values.append((moment.marker, variables[name]))
    return values

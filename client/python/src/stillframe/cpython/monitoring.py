"""Hearing events through `sys.monitoring`, from Python 3.12.

A place that cannot stop is switched off the first time that it runs, and then costs nothing until something is armed.
"""

import sys
import threading
from types import CodeType, FrameType
from typing import Any, Literal, NamedTuple

from stillframe.cpython.files import File, Files, line_at
from stillframe.cpython.tracer import Tracer
from stillframe.runtime import Mirror
from stillframe.v1.control_pb2 import MOTION_STEP_IN

assert sys.version_info >= (3, 12)

_EVENTS = sys.monitoring.events
_DISABLE = sys.monitoring.DISABLE
# The debugger's own id is left for `pdb`, which the program may use.
_TOOLS = (4, 3, sys.monitoring.DEBUGGER_ID)


class _Focus(NamedTuple):
    """What decides which places are switched off. They can stay off for as long as it is the same."""

    revision: int
    stepped: int | None = None
    """The id of the code that a step is in."""
    steps_in: bool = False
    just_my_code: bool = False
    is_halting: bool = False


class Monitoring(Tracer):
    def __init__(self, mirror: Mirror, files: Files) -> None:
        super().__init__(mirror, files)
        self._tool: int | None = None
        self._focus = _Focus(revision=-1)
        """A callback switches its place off only if this was not replaced while it ran."""
        self._entering: dict[int, int] = {}
        """By thread, the id of a frame that may have a function breakpoint, until its first line."""

    def start(self) -> None:
        tool = next(tool for tool in _TOOLS if sys.monitoring.get_tool(tool) is None)
        sys.monitoring.use_tool_id(tool, "stillframe")
        sys.monitoring.register_callback(tool, _EVENTS.PY_START, self._start)
        sys.monitoring.register_callback(tool, _EVENTS.LINE, self._line)
        sys.monitoring.register_callback(tool, _EVENTS.JUMP, self._jump)
        sys.monitoring.register_callback(tool, _EVENTS.RAISE, self._raise)
        sys.monitoring.register_callback(tool, _EVENTS.PY_RETURN, lambda *_: self._leave(sys._getframe(1), "return"))
        sys.monitoring.register_callback(tool, _EVENTS.PY_YIELD, lambda *_: self._leave(sys._getframe(1), "yield"))
        sys.monitoring.register_callback(tool, _EVENTS.PY_UNWIND, lambda *_: self._on_leave(sys._getframe(1), "throw"))
        self._tool = tool
        self.retrace()

    def stop(self) -> None:
        tool, self._tool = self._tool, None
        if tool is not None:
            sys.monitoring.set_events(tool, _EVENTS.NO_EVENTS)

    def _listen(self) -> None:
        arming, events = self._arming, _EVENTS.NO_EVENTS
        if arming.is_attached or arming.is_alert:
            events |= _EVENTS.LINE | _EVENTS.JUMP | _EVENTS.PY_START
        if arming.stops_on_raised:
            events |= _EVENTS.RAISE
        if arming.step:
            events |= _EVENTS.PY_RETURN | _EVENTS.PY_YIELD | _EVENTS.PY_UNWIND
        if (tool := self._tool) is None:
            return
        sys.monitoring.set_events(tool, events)
        # After a restart every line of gRPC and of this package calls back once more, which is a third of a step.
        if (focus := self._present_focus()) != self._focus:
            self._focus = focus
            sys.monitoring.restart_events()

    def _present_focus(self) -> _Focus:
        arming, step = self._arming, self._arming.step
        stepped = id(step.activation.f_code) if step and step.activation else None
        steps_in = step is not None and step.motion == MOTION_STEP_IN
        return _Focus(arming.revision, stepped, steps_in, arming.just_my_code, arming.is_halting)

    def _start(self, code: CodeType, offset: int) -> Any:
        focus, frame = self._focus, sys._getframe(1)
        self._on_start(file := self._files.of(frame))
        if code.co_name in self._arming.functions:
            self._entering[threading.get_ident()] = id(frame)
            return None
        # From 3.14, a function on one line has a line event only while its start has an event too.
        is_needed = self._may_stop(file, code, code.co_firstlineno)
        return None if is_needed or focus is not self._focus else _DISABLE

    def _line(self, code: CodeType, line: int) -> Any:
        return self._reach(sys._getframe(1), line)

    def _jump(self, code: CodeType, offset: int, destination: int) -> Any:
        """A loop on one line has no line event of its own when it turns."""
        if destination > offset or (line := line_at(code, offset)) is None or line != line_at(code, destination):
            return _DISABLE
        return self._reach(sys._getframe(1), line)

    def _reach(self, frame: FrameType, line: int) -> Any:
        focus, code = self._focus, frame.f_code
        file = self._files.by_name.get(code.co_filename) or self._files.of(frame)
        if not self._may_stop(file, code, line):
            return _DISABLE if focus is self._focus else None
        is_first = bool(self._entering) and self._entering.pop(threading.get_ident(), None) == id(frame)
        self._on_line(frame, file, is_first)
        return None

    def _may_stop(self, file: File, code: CodeType, line: int) -> bool:
        """Whether any frame of any thread could stop here."""
        focus = self._focus
        if file.source and line in file.source.armed_lines:
            return True
        if focus.stepped == id(code) or (focus.steps_in and self._shows(file)):
            return file.can_stop
        return file.can_stop and (focus.is_halting or code.co_name in self._arming.functions)

    def _raise(self, code: CodeType, offset: int, error: BaseException) -> None:
        self._on_exception(sys._getframe(1), error, error.__traceback__)

    def _leave(self, frame: FrameType, how: Literal["return", "yield"]) -> Any:
        focus = self._focus
        if focus.stepped == id(frame.f_code):
            self._on_leave(frame, how)
            return None
        return _DISABLE if focus is self._focus else None

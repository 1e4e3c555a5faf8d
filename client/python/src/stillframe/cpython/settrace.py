"""Hearing events through `sys.settrace`, before Python 3.12 and for a recording.

A frame has one of three trace functions: none, a watcher that only compares its line with the armed ones, or the
full one. Each returns `None`, for which CPython leaves the frame's as it is, and so as `_listen` last chose.
"""

import sys
import threading
from collections.abc import Callable
from opcode import opname
from types import CodeType, FrameType
from typing import Any, Literal

from stillframe.cpython.files import File, Files, lines_of
from stillframe.cpython.tracer import Tracer
from stillframe.runtime import Mirror

Trace = Callable[[FrameType, str, Any], Any]

RETURNS = ("RETURN_VALUE", "RETURN_CONST")


class SetTrace(Tracer):
    def __init__(self, mirror: Mirror, files: Files) -> None:
        super().__init__(mirror, files)
        self._is_idle = True
        self._watchers: dict[tuple[File, CodeType], Trace | None] = {}
        self._thrown_at: tuple[int, int] | None = None

    def start(self) -> None:
        self.retrace()
        # No thread can start tracing another, so each is traced from its start in case a debugger comes.
        threading.settrace(self._call)
        sys.settrace(self._call)

    def stop(self) -> None:
        sys.settrace(None)
        threading.settrace(None)  # type: ignore[arg-type,unused-ignore]

    def _listen(self) -> None:
        self._watchers = {}
        self._is_idle = not (self._arming.is_attached or self._arming.is_alert)
        for thread, frames in self.frames().items():
            for frame in frames:
                frame.f_trace = self._choose(frame, thread)

    def _call(self, frame: FrameType, event: str, argument: Any) -> Trace | None:
        if self._is_idle:
            return None
        arming, code = self._arming, frame.f_code
        file = self._files.by_name.get(code.co_filename) or self._files.of(frame)
        if self._sought:
            self._on_start(file)
        # A generator that resumes is past its first line.
        if code.co_name in arming.functions and frame.f_lineno == code.co_firstlineno:
            return self._first_event
        if (file.source and file.source.armed_lines) or arming.is_alert or arming.stops_on_raised:
            return self._choose(frame, threading.get_ident())
        return None

    def _choose(self, frame: FrameType, thread: int) -> Trace | None:
        file, step = self._files.of(frame), self._arming.step
        if step and step.activation is frame:
            return self._event
        if self._is_idle or not file.can_stop:
            return None
        if self._arming.is_halting or (step and step.enters(thread) and self._shows(file)):
            return self._event
        watchers, key = self._watchers, (file, frame.f_code)
        if key not in watchers:
            watchers[key] = self._watcher(file, frame.f_code)
        return watchers[key]

    def _watcher(self, file: File, code: CodeType) -> Trace | None:
        lines = file.source.armed_lines & lines_of(code) if file.source and file.source.armed_lines else ()
        on_line, on_event = self._on_line, self._event

        def watch_lines(frame: FrameType, event: str, argument: Any) -> None:
            if frame.f_lineno in lines and event == "line":
                on_line(frame, file)

        def watch_exceptions_too(frame: FrameType, event: str, argument: Any) -> None:
            if frame.f_lineno in lines or event == "exception":
                on_event(frame, event, argument)

        return watch_exceptions_too if self._arming.stops_on_raised else watch_lines if lines else None

    def _first_event(self, frame: FrameType, event: str, argument: Any) -> None:
        frame.f_trace = self._choose(frame, threading.get_ident())
        if event != "line":
            self._event(frame, event, argument)
        else:
            self._on_line(frame, self._files.of(frame), is_first=True)

    def _event(self, frame: FrameType, event: str, argument: Any) -> None:
        if event == "line":
            file = self._files.of(frame)
            if self._arming.is_alert or (file.source and frame.f_lineno in file.source.armed_lines):
                self._on_line(frame, file)
            else:
                # A generator that was suspended has missed the last choice.
                frame.f_trace = self._choose(frame, threading.get_ident())
            return
        if event == "exception":
            self._on_exception(frame, argument[1], argument[2])
        if (step := self._arming.step) and step.activation is frame:
            if event == "exception":
                self._thrown_at = id(frame), frame.f_lasti
            else:
                self._on_leave(frame, self._how_it_leaves(frame, argument))

    def _how_it_leaves(self, frame: FrameType, value: Any) -> Literal["return", "yield", "throw"]:
        """The event is `return` for all three, and an exception thrown into a generator leaves from its yield."""
        was_thrown, self._thrown_at = value is None and self._thrown_at == (id(frame), frame.f_lasti), None
        last, *following = (opname[code] for code in frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 4 : 2])
        if last in RETURNS:
            return "return"
        # 3.10 has stepped back, to repeat YIELD_FROM when it resumes, and 3.13 has stepped on.
        has_yielded = last in ("YIELD_VALUE", "RESUME") or following == ["YIELD_FROM"]
        return "yield" if has_yielded and not was_thrown else "throw"

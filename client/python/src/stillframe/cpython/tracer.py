"""Following the program with `sys.settrace`, at the least cost for what is armed.

A frame has one of three trace functions: none, a watcher that only compares its line with the armed ones, or the
full one. `retrace` chooses again for every running frame when anything changes.
"""

import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from types import CodeType, FrameType, TracebackType
from typing import Any

from stillframe.cpython import suspension
from stillframe.cpython.files import File, Files, lines_of
from stillframe.runtime import Mirror, Routine, Site
from stillframe.v1.control_pb2 import MOTION_STEP_OUT

Trace = Callable[[FrameType, str, Any], Any]
Places = list[tuple[FrameType, int]]

# These are how `for`, `await` and `close` work, not errors.
_CONTROL_FLOW = (StopIteration, StopAsyncIteration, GeneratorExit)


class Tracer:
    def __init__(self, mirror: Mirror, files: Files) -> None:
        self._mirror, self._arming, self._files = mirror, mirror.arming, files
        self._threads: dict[int, threading.Thread] = {}
        self._is_idle = True
        self._retracing = threading.RLock()
        self._watchers: dict[tuple[File, CodeType], Trace | None] = {}
        self._sought: set[str] = set()
        self._shown: dict[int, Places] = {}
        self._thrown_at: tuple[int, int] | None = None

    def start(self) -> None:
        """Traces this thread, and those that `threading` starts."""
        self._threads[threading.get_ident()] = threading.current_thread()
        self.retrace()
        threading.settrace(self._on_thread)
        sys.settrace(self._on_call)

    def stop(self) -> None:
        """Leaves this thread, and new ones, untraced."""
        sys.settrace(None)
        threading.settrace(None)  # type: ignore[arg-type,unused-ignore]

    def threads(self) -> dict[int, threading.Thread]:
        """The program's threads that are alive, the main one first."""
        # `threading.enumerate` takes a lock, which a thread that is held may have.
        alive = threading._active  # type: ignore[attr-defined]
        return {key: thread for key, thread in list(self._threads.items()) if alive.get(key) is thread}

    def frames(self) -> dict[int, list[FrameType]]:
        """The frames of each of the program's threads, innermost first."""
        # A frame that kept itself in a variable would keep all the program's frames, and their values, until a GC.
        tops = sys._current_frames()
        try:
            return {thread: list(self._outward(tops.get(thread))) for thread in self.threads()}
        finally:
            tops.clear()

    def places(self, thread: int, frames: Iterable[FrameType]) -> Places:
        """The frames to show for a thread, with their lines, innermost first."""
        return self._shown.get(thread) or [(frame, frame.f_lineno or 0) for frame in frames]

    def retrace(self) -> None:
        arming = self._arming
        # Of two threads that do this at once, the one with older news must not finish last.
        with self._retracing:
            self._watchers = {}
            self._sought = {os.path.basename(path) for path in arming.wanted}
            self._is_idle = not (arming.is_attached or arming.is_alert)
            for thread, frames in self.frames().items():
                for frame in frames:
                    frame.f_trace = self._choose(frame, thread)

    def post_mortem(self, error: BaseException) -> None:
        """Stops for an exception that nothing caught. Its traceback has kept its frames."""
        if self._arming.stops_on_uncaught and not isinstance(error, SystemExit):
            trace = sys.gettrace()
            sys.settrace(None)
            thread = threading.get_ident()
            try:
                places = traceback.walk_tb(error.__traceback__)
                self._shown[thread] = [it for it in places if not self._files.of(it[0]).is_hidden][::-1]
                self._throw(error, error.__traceback__, uncaught=True)
            finally:
                del self._shown[thread]
                self.end_step()
                sys.settrace(trace)

    def end_step(self) -> None:
        """Gives up this thread's step, as what is left for it to run is not the program."""
        self._arming.give_up(threading.get_ident())
        self.retrace()

    def _on_thread(self, frame: FrameType, event: str, argument: Any) -> Trace | None:
        # This includes the threads that gRPC starts to join a daemon again, which must never be held.
        if not self._mirror.is_connected:
            sys.settrace(None)
            return None
        self._threads[threading.get_ident()] = threading.current_thread()
        sys.settrace(self._on_call)
        return self._on_call(frame, event, argument)

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Trace | None:
        if self._is_idle:
            return None
        code = frame.f_code
        file = self._files.by_name.get(code.co_filename) or self._files.of(frame)
        if self._sought and not file.source:
            self._seek(file)
        arming = self._arming
        # A generator that resumes is past its first line.
        if code.co_name in arming.functions and frame.f_lineno == code.co_firstlineno and file.can_stop:
            return self._on_entry
        if file.source or arming.is_alert or arming.stops_on_raised:
            return self._choose(frame, threading.get_ident())
        return None

    def _seek(self, file: File) -> None:
        """Defines a file that did not exist yet when its breakpoint was set."""
        if file.can_stop and os.path.basename(file.path) in self._sought:
            self._files.source(file)
            self._mirror.sync()

    def _choose(self, frame: FrameType, thread: int) -> Trace | None:
        if self._is_idle:
            return None
        arming, file = self._arming, self._files.of(frame)
        step = arming.step
        if step and step.activation is frame:
            return self._on_event
        if not file.can_stop:
            return None
        if arming.is_halting or (step and step.enters(thread) and not (arming.just_my_code and file.is_library)):
            return self._on_event
        watchers, key = self._watchers, (file, frame.f_code)
        if key not in watchers:
            watchers[key] = self._watcher(file, frame.f_code)
        return watchers[key]

    def _watcher(self, file: File, code: CodeType) -> Trace | None:
        lines = file.source.armed_lines & lines_of(code) if file.source else set()
        on_event = self._on_event

        def watch(frame: FrameType, event: str, argument: Any) -> Any:
            if frame.f_lineno in lines or event == "exception":
                on_event(frame, event, argument)
            # Returning anything else would undo what `retrace` chose meanwhile.
            return frame.f_trace

        return watch if lines or self._arming.stops_on_raised else None

    def _on_entry(self, frame: FrameType, event: str, argument: Any) -> Any:
        frame.f_trace = self._choose(frame, threading.get_ident())
        if event != "line":
            return self._on_event(frame, event, argument)
        file = self._files.of(frame)
        self._reach(frame, file, self._files.routine(file, frame.f_code))
        return frame.f_trace

    def _on_event(self, frame: FrameType, event: str, argument: Any) -> Any:
        if event == "line":
            file = self._files.of(frame)
            if self._arming.is_alert or (file.source and frame.f_lineno in file.source.armed_lines):
                self._reach(frame, file, None)
            else:
                # A generator that was suspended has missed a `retrace`.
                frame.f_trace = self._choose(frame, threading.get_ident())
        elif event == "exception":
            self._on_exception(frame, argument[1], argument[2])
        elif (step := self._arming.step) and step.activation is frame:
            self._on_return(frame, argument, step.motion == MOTION_STEP_OUT)
        return frame.f_trace

    def _reach(self, frame: FrameType, file: File, entered: Routine | None) -> None:
        if file.can_stop and frame.f_lineno:
            self._mirror.reach(self._files.site(file, frame.f_lineno), frame, threading.get_ident(), entered)

    def _on_exception(self, frame: FrameType, error: BaseException, trace: TracebackType | None) -> None:
        if self._arming.stops_on_raised and not issubclass(type(error), _CONTROL_FLOW) and self._shows(frame):
            inner = traceback.walk_tb(trace.tb_next if trace else None)
            # It stops once: in the first frame that a person would see.
            if not any(self._shows(it) for it, _ in inner):
                self._throw(error, trace, uncaught=False)
        if (step := self._arming.step) and step.activation is frame:
            self._thrown_at = id(frame), frame.f_lasti

    def _on_return(self, frame: FrameType, value: Any, is_stepping_out: bool) -> None:
        was_thrown, self._thrown_at = value is None and self._thrown_at == (id(frame), frame.f_lasti), None
        yields = suspension.is_at_yield(frame) and not was_thrown
        if yields and (suspension.awaits(frame) or not is_stepping_out):
            return
        thread = threading.get_ident()
        caller = next((it for it in self._outward(frame.f_back) if self._files.of(it).can_stop), None)
        if caller is None:
            self.end_step()
            return
        file = self._files.of(caller)
        self._arming.leave(frame, caller, self._files.source(file))
        self.retrace()
        if is_stepping_out and (yields or suspension.has_returned(frame)):
            # The caller may have more calls to make on its line, so it is shown there and not at its next one.
            try:
                self._shown[thread] = self.places(thread, self._outward(caller))
                self._mirror.reach(Site(self._files.source(file), caller.f_lineno), caller, thread)
            finally:
                del self._shown[thread]

    def _shows(self, frame: FrameType) -> bool:
        file = self._files.of(frame)
        return file.can_stop and not (self._arming.just_my_code and file.is_library)

    def _throw(self, error: BaseException, trace: TracebackType | None, *, uncaught: bool) -> None:
        text = "".join(traceback.format_exception(type(error), error, trace))
        self._mirror.throw(error, text, threading.get_ident(), uncaught=uncaught)

    def _outward(self, frame: FrameType | None) -> Iterator[FrameType]:
        while frame:
            if not self._files.of(frame).is_hidden:
                yield frame
            frame = frame.f_back

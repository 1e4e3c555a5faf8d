"""A debugger's side of a session."""

import os
import threading
import time
from collections import deque
from collections.abc import Hashable, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from stillframe.connection import Connection, Replies
from stillframe.errors import Error, NoDaemon
from stillframe.names import Where, to_place
from stillframe.patience import persist
from stillframe.session import Session
from stillframe.v1 import debugger_pb2 as pb
from stillframe.v1.common_pb2 import Position, Range
from stillframe.v1.control_pb2 import MOTION_CONTINUE, MOTION_GOTO, ExceptionFilters, Motion, Output, Trigger
from stillframe.v1.definition_pb2 import Definition, ModuleHeader, Source
from stillframe.v1.runtime_pb2 import PURPOSE_WATCH, Purpose, Resume
from stillframe.v1.symbol_pb2 import ReplaceModuleRequest
from stillframe.v1.value_pb2 import Value


class Attachment:
    """One debugger, attached until it is closed. Read frames and variables through `session`.

    If the daemon returns within its `--rejoin-ms`, it attaches again and sets its breakpoints again.
    """

    def __init__(self, connection: Connection, request: pb.AttachRequest) -> None:
        self.output: list[Output] = []
        """The output that `wait` has passed over."""
        self._connection = connection
        self._events: SimpleQueue[pb.AttachResponse | Error | None] = SimpleQueue()
        self._settings: dict[Hashable, Any] = {}
        self._joining = threading.RLock()
        self._has_detached = self._has_rejoined = False
        self._greetings: deque[pb.AttachResponse] = deque()
        self._children: deque[pb.Child] = deque()
        self._expects_runtime_until = 0.0
        attached = self._open(request).attached
        self.session = Session(connection, attached.session)
        self.status: pb.Status = attached.status
        """As of the last event that was read."""
        threading.Thread(target=self._listen, name="stillframe debugger", daemon=True).start()

    @property
    def id(self) -> int:
        """It gets another when it attaches again."""
        with self._joining:
            return self._id

    def events(self) -> Iterator[pb.AttachResponse]:
        """Each event that has not been read, as it comes."""
        return iter(self._next, None)

    def wait(self) -> pb.Status:
        """Waits until the program is stopped or has ended."""
        while True:
            with self._joining:
                is_outdated, self._has_rejoined = self._has_rejoined, False
            while is_outdated and not self._events.empty() and self._pass_over(self._next()):
                pass
            # A new daemon takes the program for lost until its runtime joins again.
            is_lost = self.status.phase == pb.PHASE_ENDED and not self.status.HasField("exit_code")
            if is_lost and (seconds := self._expects_runtime_until - time.monotonic()) > 0:
                with suppress(Empty):
                    if not self._pass_over(self._next(seconds)):
                        return self.status
            elif self.status.phase in (pb.PHASE_STOPPED, pb.PHASE_ENDED):
                return self.status
            elif not self._pass_over(self._next()):
                raise Error("this debugger is no longer attached.")

    def set_breakpoints(self, file: str | os.PathLike[str], *wanted: int | pb.WantedBreakpoint) -> list[pb.Breakpoint]:
        """Replaces its breakpoints in a file, which are lines unless they say more."""
        breakpoints = (pb.WantedBreakpoint(line=it) if isinstance(it, int) else it for it in wanted)
        request = pb.SetBreakpointsRequest(file=os.fspath(file), breakpoints=breakpoints)
        return list(self._set(request.file, request).breakpoints)

    def set_function_breakpoints(self, *functions: str, trigger: Trigger | None = None) -> list[pb.Breakpoint]:
        """Replaces its function breakpoints. Each is the last names of a procedure's path."""
        breakpoints = (pb.WantedBreakpoint(function=it, trigger=trigger) for it in functions)
        request = pb.SetBreakpointsRequest(kind=pb.BREAKPOINT_KIND_FUNCTION, breakpoints=breakpoints)
        return list(self._set(request.kind, request).breakpoints)

    def set_data_breakpoints(self, *places: Where, trigger: Trigger | None = None) -> list[pb.Breakpoint]:
        """Replaces its data breakpoints. Each stays on the place that it names now."""
        at = Position(revision=self.session.describe().revision)
        breakpoints = (pb.WantedBreakpoint(place=to_place(it), at=at, trigger=trigger) for it in places)
        request = pb.SetBreakpointsRequest(kind=pb.BREAKPOINT_KIND_DATA, breakpoints=breakpoints)
        return list(self._set(request.kind, request).breakpoints)

    def configure(
        self,
        *,
        raised: bool = False,
        uncaught: bool = False,
        escaping: bool = False,
        just_my_code: bool = False,
        follows_children: bool = False,
    ) -> None:
        """Sets the exceptions to stop on, and lets a program that waits for a debugger start.

        With `follows_children`, each new `child` waits until a debugger of its own is configured.
        """
        exceptions = ExceptionFilters(raised=raised, uncaught=uncaught, escaping=escaping, just_my_code=just_my_code)
        request = pb.ConfigureDebuggerRequest(exceptions=exceptions, done=True, follows_children=follows_children)
        self._set(ExceptionFilters, request)

    def child(self) -> pb.Child:
        """Waits for the program's next child."""
        while not self._children:
            if not self._pass_over(self._next()):
                raise Error("this debugger is no longer attached.")
        return self._children.popleft()

    def resume(
        self, motion: Motion.ValueType = MOTION_CONTINUE, *, stack: int | None = None, just_my_code: bool = False
    ) -> None:
        """Leaves the stop that `wait` returned. Unless told otherwise, the stack that steps is the one that stopped."""
        self._resume(Resume(motion=motion, just_my_code=just_my_code), stack)

    def goto(self, line: int, column: int = 0) -> None:
        """Makes another statement of the top frame the next to run. The program stops there."""
        self._resume(Resume(motion=MOTION_GOTO, statement=Range(line=line, column=column)), None)

    def pause(self) -> None:
        self.session.call(pb.PauseRequest())

    def terminate(self) -> None:
        self.session.call(pb.TerminateRequest())

    def evaluate(self, expression: str, frame: int = 0, purpose: Purpose.ValueType = PURPOSE_WATCH) -> Value:
        request = pb.EvaluateRequest(debugger=self.id, frame=frame, expression=expression, purpose=purpose)
        value: Value = self.session.call(request).value
        return value

    def assign(self, where: Where, expression: str, frame: int = 0) -> Value:
        """Gives a place the value of an expression, and returns what it now holds."""
        request = pb.AssignRequest(debugger=self.id, frame=frame, place=to_place(where), value=expression)
        value: Value = self.session.call(request).value
        return value

    def edit(self, file: str | os.PathLike[str], text: str) -> str:
        """Has a stopped program run a new text for one of its files, and returns what has changed."""
        definition = Definition(module=ModuleHeader(source=Source(path=os.fspath(file), text=text)))
        report: str = self.session.call(ReplaceModuleRequest(definition=definition)).report
        return report

    def complete(self, text: str, frame: int = 0) -> list[str]:
        return list(self.session.call(pb.CompleteRequest(frame=frame, text=text)).completions)

    def detach(self, *, suspend: bool = False) -> None:
        """If it was the last debugger, a stopped program runs on, unless it is suspended for the next."""
        self._has_detached = True
        try:
            self.session.call(pb.DetachRequest(debugger=self.id, suspend=suspend))
        finally:
            self._replies.cancel()

    def __enter__(self) -> "Attachment":
        return self

    def __exit__(self, *exception: object) -> None:
        # It may have detached already, or have lost the daemon.
        with suppress(Error):
            self.detach()

    def _set(self, setting: Hashable, request: Any) -> Any:
        with self._joining:
            request.debugger = self._id
            response = self.session.call(request)
            self._settings[setting] = request
            return response

    def _resume(self, resume: Resume, stack: int | None) -> None:
        with self._joining:
            has_rejoined = self._has_rejoined
        status = self.wait() if has_rejoined else self.status
        resume.stack = status.stop.stack if stack is None else stack
        self.session.call(pb.ResumeRequest(resume=resume, stop_number=status.stop_number))
        self.status = pb.Status(phase=pb.PHASE_RUNNING, runtime=status.runtime, stop_number=status.stop_number)

    def _next(self, timeout: float | None = None) -> Any:
        """The next event, or `None` after the last."""
        event = self._events.get(timeout=timeout)
        if not isinstance(event, pb.AttachResponse):
            self._events.put(event)
            if event:
                raise event
        elif event.HasField("status") or event.HasField("attached"):
            had_runtime = self.status.HasField("runtime")
            self.status = event.status if event.HasField("status") else event.attached.status
            is_greeting = bool(self._greetings) and event is self._greetings[0]
            if is_greeting:
                self._greetings.popleft()
            if self.status.HasField("runtime"):
                self._expects_runtime_until = 0.0
            elif is_greeting and had_runtime:
                self._expects_runtime_until = time.monotonic() + self._rejoin_seconds
        return event

    def _pass_over(self, event: pb.AttachResponse | None) -> bool:
        if event and event.HasField("output"):
            self.output.append(event.output)
        elif event and event.HasField("child"):
            self._children.append(event.child)
        return event is not None

    def _open(self, request: pb.AttachRequest) -> pb.AttachResponse:
        if self._has_detached:
            raise Error("this debugger is no longer attached.")
        self._replies: Replies = self._connection.call(request)
        first: pb.AttachResponse = self._replies.greeting()
        self._id: int = first.attached.debugger
        self._rejoin_seconds = first.attached.rejoin_ms / 1000
        return first

    def _listen(self) -> None:
        """It reads all the time, since a stopped program would not wait for it to notice a restart."""
        try:
            while True:
                try:
                    for event in self._replies:
                        self._events.put(event)
                    break
                except NoDaemon:
                    if self._has_detached:
                        break
                    self._rejoin()
            self._events.put(None)
        except Error as error:
            self._events.put(None if self._has_detached else error)

    def _rejoin(self) -> None:
        with self._joining:
            first = persist(self._attach_again, self._rejoin_seconds)
            self._has_rejoined = True
            self._greetings.append(first)
            self._events.put(first)

    def _attach_again(self) -> pb.AttachResponse:
        first = self._open(pb.AttachRequest(session=self.session.key))
        # The setting that lets a waiting program start must come last.
        for setting, request in sorted(self._settings.items(), key=lambda it: it[0] is ExceptionFilters):
            self._set(setting, request)
        return first

"""A debugger's side of a session."""

import os
from collections.abc import Iterator
from contextlib import suppress

import grpc

from stillframe.connection import Connection
from stillframe.errors import Error, translate
from stillframe.session import Session, Where, to_place
from stillframe.v1 import debugger_pb2 as pb
from stillframe.v1.control_pb2 import MOTION_CONTINUE, ExceptionFilters, Motion, Output
from stillframe.v1.runtime_pb2 import PURPOSE_WATCH, Purpose, Resume
from stillframe.v1.value_pb2 import Value


class Attachment:
    """One debugger, attached until it is closed. Read frames and variables through `session`."""

    def __init__(self, connection: Connection, request: pb.AttachRequest) -> None:
        self._target = connection.target
        self._events = connection.call(request)
        self.output: list[Output] = []
        """The output that `wait` has passed over."""
        attached = next(self.events()).attached
        self.id = attached.debugger
        self.session = Session(connection, attached.session)
        self.status: pb.Status = attached.status
        """As of the last event that was read."""

    def events(self) -> Iterator[pb.AttachResponse]:
        """Each event that has not been read, as it comes."""
        try:
            for event in self._events:
                if event.HasField("status") or event.HasField("attached"):
                    self.status = event.status if event.HasField("status") else event.attached.status
                yield event
        except grpc.RpcError as failure:
            raise translate(failure, str(self._target)) from None

    def wait(self) -> pb.Status:
        """Waits until the program is stopped or has ended."""
        events = self.events()
        while self.status.phase not in (pb.PHASE_STOPPED, pb.PHASE_ENDED):
            if (event := next(events, None)) is None:
                raise Error("this debugger is no longer attached.")
            if event.HasField("output"):
                self.output.append(event.output)
        return self.status

    def set_breakpoints(self, file: str | os.PathLike[str], *wanted: int | pb.WantedBreakpoint) -> list[pb.Breakpoint]:
        """Replaces its breakpoints in a file, which are lines unless they say more. `""` holds the function ones."""
        breakpoints = (pb.WantedBreakpoint(line=it) if isinstance(it, int) else it for it in wanted)
        request = pb.SetBreakpointsRequest(debugger=self.id, file=os.fspath(file), breakpoints=breakpoints)
        return list(self.session.call(request).breakpoints)

    def configure(self, *, raised: bool = False, uncaught: bool = False) -> None:
        """Sets the exceptions to stop on, and lets a program that waits for a debugger start."""
        exceptions = ExceptionFilters(raised=raised, uncaught=uncaught)
        self.session.call(pb.ConfigureDebuggerRequest(debugger=self.id, exceptions=exceptions, done=True))

    def resume(
        self, motion: Motion.ValueType = MOTION_CONTINUE, *, stack: int | None = None, just_my_code: bool = False
    ) -> None:
        """Leaves the stop that `wait` returned. Unless told otherwise, the stack that steps is the one that stopped."""
        stack = self.status.stop.stack if stack is None else stack
        resume = Resume(motion=motion, stack=stack, just_my_code=just_my_code)
        self.session.call(pb.ResumeRequest(resume=resume, stop_number=self.status.stop_number))
        self.status = pb.Status(
            phase=pb.PHASE_RUNNING, runtime=self.status.runtime, stop_number=self.status.stop_number
        )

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

    def complete(self, text: str, frame: int = 0) -> list[str]:
        return list(self.session.call(pb.CompleteRequest(frame=frame, text=text)).completions)

    def detach(self, *, suspend: bool = False) -> None:
        """If it was the last debugger, a stopped program runs on, unless it is suspended for the next."""
        try:
            self.session.call(pb.DetachRequest(debugger=self.id, suspend=suspend))
        finally:
            self._events.cancel()

    def __enter__(self) -> "Attachment":
        return self

    def __exit__(self, *exception: object) -> None:
        # It may have detached already, or have lost the daemon.
        with suppress(Error):
            self.detach()

"""The life of a stop: showing it, answering questions about it, and leaving it."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from queue import SimpleQueue
from typing import NamedTuple

from stillframe.runtime.arming import Step
from stillframe.runtime.callbacks import answer
from stillframe.runtime.cancellation import Cancellation
from stillframe.runtime.host import Host, Stack, Unable
from stillframe.runtime.snapshot import Snapshot
from stillframe.runtime.stream import Stream
from stillframe.runtime.text import explain
from stillframe.v1 import runtime_pb2 as pb
from stillframe.v1.control_pb2 import MOTION_CONTINUE, MOTION_GOTO, MOTION_STEP_IN, STOP_REASON_GOTO, Stop
from stillframe.v1.place_pb2 import Place


class Outcome(NamedTuple):
    """How the program is to go on."""

    just_my_code: bool
    step: Step | None


class Stops:
    """Serves one stop at a time, on the thread that stopped, so that expressions see that thread's own state."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._stack_ids: dict[Hashable, int] = {}
        self._inbox: SimpleQueue[pb.RunResponse | None] = SimpleQueue()
        self._cancellation = Cancellation()

    def forget(self) -> None:
        """Notes that the session starts empty."""
        self._stack_ids = {}

    def deliver(self, response: pb.RunResponse | None) -> None:
        """Takes a message from the stream's thread.

        `None` says that the session has lost the stop, and a welcome that a new daemon must hear of it.
        """
        if response is None:
            self._cancellation.cancel()
        elif response.HasField("cancel"):
            self._cancellation.cancel(response.cancel.callback)
            return
        self._inbox.put(response)

    def serve(
        self, stream: Stream, new_snapshot: Callable[[], Snapshot], stop: Stop, stack: Hashable | None
    ) -> Outcome | None:
        """Returns when a debugger lets the program go on, or with `None` when the session has lost the stop."""
        stacks = self._host.stacks()
        self._inbox, self._cancellation = SimpleQueue(), Cancellation()
        key = stacks[0].key if stack is None and stacks else stack
        since, snapshot = stream.fresh_since, new_snapshot()
        try:
            joins = self._show(stream, snapshot, stop, stacks, key)
            while stream.can_stop and (response := self._inbox.get()):
                match response.WhichOneof("kind"):
                    case "callback" if joins == stream.joins:
                        reply = answer(response.callback, snapshot, self._host, self._cancellation)
                        stream.send(pb.RunRequest(reply=reply), joins)
                    case "welcome" if joins != stream.joins:
                        # The new daemon numbers its callbacks from the start.
                        self._cancellation = Cancellation()
                        joins = self._announce(stream, stop, key)
                    case "resume" if response.resume.motion == MOTION_GOTO:
                        stop = self._jump(response.resume, stacks, key)
                        snapshot.close()
                        stacks, snapshot = self._host.stacks(), new_snapshot()
                        joins = self._show(stream, snapshot, stop, stacks, key)
                    case "resume":
                        return Outcome(response.resume.just_my_code, self._step(response.resume, stacks))
            return None
        finally:
            if since == stream.fresh_since:
                snapshot.close()

    def _show(self, stream: Stream, snapshot: Snapshot, stop: Stop, stacks: Sequence[Stack], key: Hashable) -> int:
        tops = snapshot.send_stacks(stacks, self._stack_ids)
        # Every debugger asks for these at once. If they cannot be read, asking again will say why.
        if top := tops.get(self._stack_ids.get(key, 0)):
            with suppress(Exception):
                snapshot.send_parts(Place(frame=top), snapshot.look(Place(frame=top), named=True))
                return self._announce(stream, stop, key, top)
        return self._announce(stream, stop, key)

    def _announce(self, stream: Stream, stop: Stop, key: Hashable, *captured: int) -> int:
        """Returns which of the stream's joins heard it."""
        request = pb.RunRequest(stopped=pb.Stopped(stop=stop, captured=captured))
        request.stopped.stop.stack = self._stack_ids.get(key, 0)
        with stream.lock:
            stream.send(request)
            return stream.joins

    def _jump(self, resume: pb.Resume, stacks: Sequence[Stack], key: Hashable) -> Stop:
        frames = next((stack.frames for stack in stacks if stack.key == key), ())
        try:
            if resume.stack != self._stack_ids.get(key, 0) or not frames:
                raise Unable("only the thread that stopped can jump.")
            self._host.jump(frames[-1].activation, resume.statement.line)
        except Exception as error:
            why = str(error) if isinstance(error, Unable) else explain(error)
            return Stop(reason=STOP_REASON_GOTO, description=f"The program stays where it was: {why}")
        return Stop(reason=STOP_REASON_GOTO)

    def _step(self, resume: pb.Resume, stacks: Sequence[Stack]) -> Step | None:
        if resume.motion == MOTION_CONTINUE:
            return None
        stack = next((stack for stack in stacks if self._stack_ids.get(stack.key) == resume.stack), None)
        if stack is None or not stack.frames:
            return Step(MOTION_STEP_IN, None, None)
        return Step(resume.motion, stack.key, stack.frames[-1].activation)

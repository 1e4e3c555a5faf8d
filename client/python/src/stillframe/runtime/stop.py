"""The life of a stop: showing it, answering questions about it, and leaving it."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from queue import SimpleQueue
from typing import NamedTuple

from stillframe.runtime.arming import Step
from stillframe.runtime.callbacks import answer
from stillframe.runtime.cancellation import Cancellation
from stillframe.runtime.host import Host, Stack
from stillframe.runtime.snapshot import Snapshot
from stillframe.runtime.source import Source
from stillframe.runtime.stream import Stream
from stillframe.v1 import runtime_pb2 as pb
from stillframe.v1.control_pb2 import MOTION_CONTINUE, MOTION_STEP_IN, Stop
from stillframe.v1.place_pb2 import Place


class Outcome(NamedTuple):
    """How the program is to go on."""

    just_my_code: bool
    step: Step | None


class Stops:
    """Serves one stop at a time, on the thread that stopped, so that expressions see that thread's own state."""

    def __init__(self, host: Host, sources: Mapping[int, Source]) -> None:
        self._host, self._sources = host, sources
        self._stack_ids: dict[Hashable, int] = {}
        self._inbox: SimpleQueue[pb.RunResponse | None] = SimpleQueue()
        self._cancellation = Cancellation()

    def forget(self) -> None:
        """Notes that the session starts empty."""
        self._stack_ids = {}

    def deliver(self, response: pb.RunResponse | None) -> None:
        """Takes a message from the stream's thread. `None` says that the stream has ended."""
        if response is None:
            self._cancellation.cancel()
        elif response.HasField("cancel"):
            self._cancellation.cancel(response.cancel)
            return
        self._inbox.put(response)

    def serve(self, stream: Stream, stop: Stop, stack: Hashable | None) -> Outcome | None:
        """Returns when a debugger lets the program go on, or with `None` when the stream ends."""
        stacks = self._host.stacks()
        self._inbox, self._cancellation = SimpleQueue(), Cancellation()
        try:
            snapshot = self._show(stream, stop, stacks, stack)
            while stream.is_open and (response := self._inbox.get()):
                match response.WhichOneof("kind"):
                    case "callback":
                        reply = answer(response.callback, snapshot, self._host, self._cancellation)
                        stream.send(pb.RunRequest(reply=reply))
                    case "rejected":
                        snapshot = self._show(stream, stop, stacks, stack)
                    case "resume":
                        return Outcome(response.resume.just_my_code, self._step(response.resume, stacks))
            return None
        finally:
            # This travels with the next stop if that comes at once, and otherwise on the timer.
            with stream.lock:
                stream.add().reset_session.keep_stacks = True

    def _show(self, stream: Stream, stop: Stop, stacks: Sequence[Stack], key: Hashable | None) -> Snapshot:
        snapshot, ids = Snapshot(stream, self._host, self._sources), self._stack_ids
        tops = snapshot.send_stacks(stacks, ids)
        stopped = pb.RunRequest(stopped=pb.Stopped(stop=stop))
        stopped.stopped.stop.stack = stack = ids.get(stacks[0].key if key is None and stacks else key, 0)
        # Every debugger asks for these at once. If they cannot be read, asking again will say why.
        if top := tops.get(stack):
            with suppress(Exception):
                place = Place(frame=top)
                snapshot.send_parts(place, snapshot.look(snapshot.find(place), named=True))
                stopped.stopped.captured.append(top)
        stream.send(stopped)
        return snapshot

    def _step(self, resume: pb.Resume, stacks: Sequence[Stack]) -> Step | None:
        if resume.motion == MOTION_CONTINUE:
            return None
        stack = next((stack for stack in stacks if self._stack_ids.get(stack.key) == resume.stack), None)
        if stack is None or not stack.frames:
            return Step(MOTION_STEP_IN, None, None)
        return Step(resume.motion, stack.key, stack.frames[-1].activation)

"""A runtime's stream of batches."""

import threading
import time
from collections import deque
from collections.abc import Callable
from itertools import groupby
from operator import itemgetter
from queue import SimpleQueue

from stillframe.errors import Error, NoDaemon, Refused
from stillframe.runtime.link import Link, spawn
from stillframe.runtime.text import sendable
from stillframe.target import Target
from stillframe.v1 import runtime_pb2 as pb
from stillframe.v1.batch_pb2 import Operation
from stillframe.v1.control_pb2 import Channel, Output
from stillframe.v1.reason_pb2 import Reason
from stillframe.values import INT64, to_value

_FLUSH_SECONDS = 0.02
_MOST_WORDS = 4096
_MOST_WRITES = 1000
_LONGEST_OUTPUT = 1 << 16


class Stream:
    """Gathers a runtime's operations into batches, and sends each when it is full, on a timer, or when asked.

    No operation waits for an answer. Once the daemon is lost, all of them do nothing.
    """

    def __init__(
        self,
        hello: pb.Hello,
        target: Target | None = None,
        receive: Callable[[pb.RunResponse], None] = lambda response: None,
        lost: Callable[[Error], None] = lambda error: None,
    ) -> None:
        """Joins a session, or raises `Error`. After `start`, the stream's own thread calls `receive` and `lost`."""
        self.lock = threading.RLock()
        """Hold it from taking an id until its operation is added, since ids must be sent in order."""
        self._link = Link(target or Target.from_env(), hello)
        self.session = self._link.welcome.session
        self._receive, self._lost = receive, lost
        self._first_id = self._next_id = self._link.welcome.first_id
        self._names: dict[str, int] = {}
        self._request = pb.RunRequest()
        self._words: list[int] = []
        self._writes: deque[tuple[Channel.ValueType, str]] = deque()
        self._sent = self._applied = self._fresh_since = 0
        self._rejection: Refused | None = None
        self._answered = threading.Condition()
        self._alarm: SimpleQueue[None] = SimpleQueue()
        self._is_alarm_set = False

    def start(self) -> "Stream":
        """Starts to listen, and to flush on a timer."""
        self._link.listen(self._on_response, self._on_end)
        spawn(self._flush_on_time)
        return self

    @property
    def is_open(self) -> bool:
        return self._link.is_open

    def new_id(self) -> int:
        """An id for something that the next operation creates."""
        with self.lock:
            self._next_id += 1
            return self._next_id - 1

    def add(self) -> Operation:
        """Adds an empty operation. Fill it in before letting go of `lock`, which is far cheaper than building one."""
        self._pack(pb.OPCODE_OPERATION)
        return self._request.batch.operations.add()

    def apply(self, operation: Operation) -> None:
        with self.lock:
            self.add().CopyFrom(operation)

    def push(self, procedure: int, stack: int = 0) -> int:
        """Pushes a frame with no arguments, and returns its id."""
        with self.lock:
            frame, first = self.new_id(), self._first_id
            self._pack(pb.OPCODE_PUSH, frame - first, procedure - first, stack - first)
            return frame

    def advance(self, frame: int, line: int, column: int = 0) -> None:
        with self.lock:
            self._pack(pb.OPCODE_ADVANCE, frame - self._first_id, line, column)

    def pop(self, frame: int) -> None:
        with self.lock:
            self._pack(pb.OPCODE_POP, frame - self._first_id)

    def store(self, owner: int, name: str, value: object) -> None:
        """Stores in a variable of a frame, object or module."""
        with self.lock:
            if type(value) is int and value in INT64:
                self._pack(pb.OPCODE_STORE, owner - self._first_id, self._intern(name), pb.PACKING_INTEGER, value)
            else:
                message = to_value(value)
                self._pack(pb.OPCODE_STORE, owner - self._first_id, self._intern(name), pb.PACKING_VALUE, 0)
                self._request.batch.values.append(message)

    def write(self, channel: Channel.ValueType, text: str) -> None:
        """Reports the program's output. Writes that follow one another travel as one."""
        self._writes.append((channel, text))
        if len(self._writes) >= _MOST_WRITES or len(text) >= _LONGEST_OUTPUT:
            self.flush()
        else:
            self._set_alarm()

    def send(self, request: pb.RunRequest) -> None:
        """Sends a message, after all that came before it."""
        with self.lock:
            self.flush()
            self._link.send(request)

    def flush(self) -> None:
        with self.lock:
            if self._writes:
                self._flush_writes()
            if self._words or self._request.HasField("batch"):
                request, self._request = self._request, pb.RunRequest()
                self._sent += 1
                request.batch.sequence = self._sent
                request.batch.words.extend(self._words)
                self._words.clear()
                self._link.send(request)

    def sync(self) -> None:
        """Waits until all so far is applied. Raises `Refused` if a batch was rejected, and `NoDaemon` after the end."""
        with self.lock:
            self._request.batch.acknowledge = True
            self.flush()
            awaited = self._sent
        with self._answered:
            self._answered.wait_for(
                lambda: self._applied >= awaited or self._rejection or self._fresh_since > awaited or not self.is_open
            )
            if self._rejection:
                raise self._rejection
            if not self.is_open:
                raise NoDaemon("the stream has ended.")

    def afresh(self) -> None:
        """After a rejection: drops what is unsent, and has the next batch empty the session, of its symbols too."""
        with self.lock, self._answered:
            # The numbers of these names are taken already, so the daemon must still hear of them.
            names = self._request.batch.names
            self._request = pb.RunRequest(batch=pb.StreamBatch(names=names, afresh=True))
            self._words.clear()
            self._fresh_since = self._sent + 1
            self._rejection = None
            self._answered.notify_all()

    def close(self, exit_code: int = 0) -> None:
        """Says that the program has ended, and waits until the daemon has taken everything."""
        self.send(pb.RunRequest(exited=pb.Exited(code=exit_code)))
        self._link.close()

    def _pack(self, *words: int) -> None:
        if len(self._words) >= _MOST_WORDS:
            self.flush()
        self._words += words
        self._set_alarm()

    def _intern(self, name: str) -> int:
        number = self._names.get(name)
        if number is None:
            self._request.batch.names.append(name)
            number = self._names[name] = len(self._names)
        return number

    def _flush_writes(self) -> None:
        writes = [self._writes.popleft() for _ in range(len(self._writes))]
        for channel, run in groupby(writes, itemgetter(0)):
            text = sendable("".join(map(itemgetter(1), run)))
            for start in range(0, len(text), _LONGEST_OUTPUT):
                piece = text[start : start + _LONGEST_OUTPUT]
                self._link.send(pb.RunRequest(output=Output(channel=channel, text=piece)))

    def _set_alarm(self) -> None:
        if not self._is_alarm_set:
            self._is_alarm_set = True
            self._alarm.put(None)

    def _flush_on_time(self) -> None:
        while self.is_open:
            self._alarm.get()
            time.sleep(_FLUSH_SECONDS)
            self._is_alarm_set = False
            self.flush()

    def _on_response(self, response: pb.RunResponse) -> None:
        if response.HasField("rejected"):
            rejected = response.rejected
            # Once one batch fails, so do all that were on their way. Only the first is news.
            if self._rejection or rejected.sequence < self._fresh_since:
                return
            reason = Reason.Name(rejected.reason).removeprefix("REASON_")
            operation = rejected.operation if rejected.HasField("operation") else None
            with self._answered:
                self._rejection = Refused(rejected.message, reason, operation)
                self._answered.notify_all()
        self._receive(response)
        if response.HasField("applied"):
            with self._answered:
                self._applied = response.applied.sequence
                self._answered.notify_all()

    def _on_end(self, error: Error | None) -> None:
        self._alarm.put(None)
        with self._answered:
            self._answered.notify_all()
        if error:
            self._lost(error)

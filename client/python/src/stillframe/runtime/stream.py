"""A runtime's stream of batches."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from stillframe import _native
from stillframe.target import Target
from stillframe.v1.batch_pb2 import Operation
from stillframe.v1.runtime_pb2 import Hello, RunRequest, RunResponse
from stillframe.v1.value_pb2 import ObjectKind

_FLUSH_SECONDS = 0.04


class Stream:
    """Gathers a runtime's operations into batches, and sends each when it is full, on a timer, or when asked.

    No operation waits for an answer. If the daemon returns within its `--rejoin-ms`, the stream joins again and sends
    what the session lacks. Otherwise it ends, and all operations do nothing. A mirror does not wait for a daemon that
    is frozen. If too much piles up, it is dropped, and a batch is rejected.

    Every method takes `lock`, and keeps it while it waits. Those whose names end in `_held` are faster, and are for a
    caller that holds it already.
    """

    def __init__(
        self, hello: Hello, target: Target | None = None, *, refusal: str | None = "this runtime never stops"
    ) -> None:
        """Joins a session, or raises `Error`.

        Each breakpoint is refused with the words of `refusal`. A runtime that stops at them gives `None`.
        """
        self._native = native = _native.Stream(hello.SerializeToString(), target and target.current(), refusal)
        self.lock = threading.RLock()
        """Hold it from taking an id until its operation is added, since ids must be sent in order."""
        self.push_held, self.advance_held, self.pop_held = native.push, native.advance, native.pop
        self.store_held, self.create_held = native.store, native.create

    def start(self) -> "Stream":
        """Starts to flush on a timer."""
        threading.Thread(target=self._flush_on_time, name="stillframe stream", daemon=True).start()
        return self

    @property
    def session(self) -> str:
        """The session's id."""
        with self.lock:
            return self._native.session

    def new_id(self) -> int:
        """An id for something that the next operation creates."""
        with self.lock:
            return self._native.new_id()

    def apply(self, operation: Operation) -> None:
        """Adds any operation, in full."""
        with self.lock:
            self._native.apply(operation.SerializeToString())

    def push(self, procedure: int, stack: int = 0) -> int:
        """Pushes a frame with no arguments, and returns its id."""
        with self.lock:
            return self.push_held(procedure, stack)

    def advance(self, frame: int, line: int, column: int = 0) -> None:
        with self.lock:
            self.advance_held(frame, line, column)

    def store(self, owner: int, name: str, value: object) -> None:
        """Stores whatever `to_value` takes in a variable of a frame, object, class or module."""
        with self.lock:
            self.store_held(owner, name, value)

    def pop(self, frame: int) -> None:
        with self.lock:
            self.pop_held(frame)

    def create(self, kind: ObjectKind.ValueType, of_class: int = 0) -> int:
        """Creates an instance, a list or a map, and returns its id."""
        with self.lock:
            return self.create_held(kind, of_class)

    @contextmanager
    def fleeting(self) -> Iterator[None]:
        """Holds `lock`, and puts what is added meanwhile in batches that are no part of a recording."""
        with self.lock:
            self._native.flush()
            was_fleeting = self._native.set_fleeting(True)
            try:
                yield
            finally:
                self._native.set_fleeting(was_fleeting)

    def flush(self) -> None:
        """Sends the batch. It waits for no answer, but does wait while the daemon is far behind."""
        with self.lock:
            self._native.flush()

    def sync(self) -> None:
        """Waits until all so far is applied. Raises `Refused` if a batch was rejected, and `NoDaemon` after the end."""
        with self.lock:
            self._native.sync()

    def afresh(self) -> None:
        """After a rejection: drops what is unsent, and has the next batch empty the session, of its symbols too."""
        with self.lock:
            self._native.afresh()

    def send(self, request: RunRequest) -> None:
        """Sends a message that is no batch, after all that came before it."""
        with self.lock:
            self._native.send(request.SerializeToString())

    def receive(self, timeout: float | None = None) -> RunResponse | None:
        """Flushes, and gives the daemon's next message, or `None` after `timeout` seconds. It raises after the end.

        Each `Armed` is acknowledged already. An `Applied` is given only if it makes something due.
        """
        with self.lock:
            response = self._native.receive(timeout)
        return None if response is None else RunResponse.FromString(response)

    def close(self, exit_code: int = 0) -> None:
        """Says that the program has ended, and waits for the daemon. Only `sync` tells whether it took everything."""
        with self.lock:
            self._native.close(exit_code)

    def _flush_on_time(self) -> None:
        while True:
            time.sleep(_FLUSH_SECONDS)
            with self.lock:
                if not self._native.is_open:
                    return
                self._native.flush()

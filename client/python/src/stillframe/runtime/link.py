"""One call of `DebugService.Run`."""

import _thread
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

import grpc

from stillframe.errors import Error, NoDaemon, translate
from stillframe.target import Target
from stillframe.v1.runtime_pb2 import Hello, RunRequest, RunResponse, Welcome
from stillframe.v1.services_pb2_grpc import DebugServiceStub

_PATIENCE = 5.0
_MOST_UNSENT = 64
_FORK_SUPPORT = "GRPC_ENABLE_FORK_SUPPORT"


def spawn(work: Callable[[], None]) -> None:
    """Starts a thread that the program cannot see or trace, and that does not keep it alive."""
    _thread.start_new_thread(work, ())


def _open_channel(target: Target) -> grpc.Channel:
    """A forked child never uses the link, so gRPC's fork handlers could only print complaints."""
    if _FORK_SUPPORT in os.environ:
        return target.channel()
    os.environ[_FORK_SUPPORT] = "0"
    try:
        return target.channel()
    finally:
        del os.environ[_FORK_SUPPORT]


def _hide(threads: list[Any]) -> None:
    """Takes gRPC's threads off the list that `threading` keeps. A program that joins them all would wait for ever."""
    for thread in threads:
        if getattr(getattr(thread, "_target", None), "__module__", "").startswith("grpc."):
            thread._delete = lambda: None
            threading._active.pop(thread.ident, None)  # type: ignore[attr-defined]


class Link:
    """Carries messages both ways.

    `send` uses only primitives written in C, so a tracer finds no library code in it to stop in, and a signal
    handler can interrupt it to send more.
    """

    def __init__(self, target: Target, hello: Hello) -> None:
        """Joins a session, or raises `Error`."""
        self.is_open = True
        self._target = target
        self._outbox: SimpleQueue[RunRequest | None] = SimpleQueue()
        self._credits: SimpleQueue[None] = SimpleQueue()
        self._ended: SimpleQueue[None] = SimpleQueue()
        for _ in range(_MOST_UNSENT):
            self._credits.put(None)
        self.send(RunRequest(hello=hello))
        metadata = target.metadata()
        self._channel = _open_channel(target)
        before = threading.enumerate()
        self._call = DebugServiceStub(self._channel).Run(self._requests(), metadata=metadata)
        started = [thread for thread in threading.enumerate() if thread not in before]
        self.welcome = self._await_welcome()
        _hide(started)

    def listen(self, receive: Callable[[RunResponse], None], end: Callable[[Error | None], None]) -> None:
        """Starts a thread that passes on each message, and then the end, with an error unless `close` caused it."""

        def read() -> None:
            error: Error = NoDaemon(f"lost the daemon at {self._target.address}.")
            try:
                for response in self._call:
                    receive(response)
            except grpc.RpcError as failure:
                error = cause if not isinstance(cause := self._translate(failure), NoDaemon) else error
            except Error as failure:
                error = failure
            finally:
                was_open = self.is_open
                self._drop()
                end(error if was_open else None)
                self._ended.put(None)

        spawn(read)

    def send(self, request: RunRequest) -> None:
        """Queues a message, and waits only if the daemon has fallen far behind. After the end it does nothing."""
        self._credits.get()
        if self.is_open:
            self._outbox.put(request)
        else:
            self._credits.put(None)

    def close(self) -> None:
        """Sends what is queued, and waits for the daemon to close its side."""
        if self.is_open:
            self.is_open = False
            self._outbox.put(None)
            with suppress(Empty):
                self._ended.get(timeout=_PATIENCE)
            self._drop()

    def _requests(self) -> Iterator[RunRequest]:
        while (request := self._outbox.get()) is not None:
            yield request
            self._credits.put(None)

    def _await_welcome(self) -> Welcome:
        answer: SimpleQueue[Welcome | Error] = SimpleQueue()
        silence = NoDaemon(f"whatever listens at {self._target} does not answer as a daemon would.")

        def read() -> None:
            try:
                answer.put(next(self._call).welcome)
            except grpc.RpcError as failure:
                answer.put(self._translate(failure))
            except StopIteration:
                answer.put(silence)

        spawn(read)
        try:
            outcome = answer.get(timeout=_PATIENCE)
        except Empty:
            outcome = silence
        if isinstance(outcome, Error):
            self._drop()
            raise outcome
        return outcome

    def _translate(self, failure: grpc.RpcError) -> Error:
        return translate(failure, str(self._target))

    def _drop(self) -> None:
        self.is_open = False
        self._outbox.put(None)
        # Each sender that wakes to find the link closed passes this on to the next.
        self._credits.put(None)
        self._channel.close()

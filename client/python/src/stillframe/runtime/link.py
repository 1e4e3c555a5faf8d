"""One call of `DebugService.Run`."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

import grpc

from stillframe.errors import Error, NoDaemon, translate
from stillframe.runtime.threads import hiding_grpc, spawn
from stillframe.target import Target
from stillframe.v1.runtime_pb2 import Hello, RunRequest, RunResponse, Welcome
from stillframe.v1.services_pb2_grpc import DebugServiceStub

PATIENCE = 5.0
# The thread that sends gets few turns while the program computes. More than this would make it lag.
_MOST_UNSENT = 2
_FORK_SUPPORT = "GRPC_ENABLE_FORK_SUPPORT"


def _open_channel(target: Target) -> grpc.Channel:
    """A forked child never uses the link, so gRPC's fork handlers could only print complaints."""
    if _FORK_SUPPORT in os.environ:
        return target.channel()
    os.environ[_FORK_SUPPORT] = "0"
    try:
        return target.channel()
    finally:
        del os.environ[_FORK_SUPPORT]


class Link:
    """Carries messages both ways, for one sender at a time.

    `send` uses only primitives written in C, so a tracer finds no library code in it to stop in, and a signal
    handler can interrupt it to send more.
    """

    def __init__(self, target: Target, hello: Hello) -> None:
        """Joins a session, or raises `Error`."""
        self.is_open = True
        self._is_closing = False
        self._target = target
        self._outbox: SimpleQueue[RunRequest | None] = SimpleQueue()
        self._progress: SimpleQueue[None] = SimpleQueue()
        self._ended: SimpleQueue[None] = SimpleQueue()
        first = RunRequest(hello=hello)
        self.send(first)
        metadata = target.metadata(first)
        self._channel = _open_channel(target)
        with hiding_grpc():
            stub: Any = DebugServiceStub(self._channel)
            self._call = stub.Run(self._requests(), metadata=metadata)
            # The thread that reads may be waiting for a sender, which must then find out by itself.
            self._call.add_done_callback(lambda _: self._shut())
            self.welcome = self._await_welcome()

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
                self.drop()
                self._ended.put(None)
                end(None if self._is_closing else error)

        spawn(read)

    def send(self, request: RunRequest) -> None:
        """Queues a message, and waits only if the daemon has fallen far behind. After the end it does nothing."""
        while self.is_open and self._outbox.qsize() >= _MOST_UNSENT:
            self._progress.get()
        if self.is_open:
            self._outbox.put(request)

    def close(self) -> None:
        """Sends what is queued, and waits for the daemon to close its side."""
        self._is_closing = True
        if self.is_open:
            self.is_open = False
            self._outbox.put(None)
            with suppress(Empty):
                self._ended.get(timeout=PATIENCE)
            self.drop()

    def _requests(self) -> Iterator[RunRequest]:
        while (request := self._outbox.get()) is not None:
            if self._progress.empty():
                self._progress.put(None)
            yield request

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
            outcome = answer.get(timeout=PATIENCE)
        except Empty:
            outcome = silence
        if isinstance(outcome, Error):
            self.drop()
            raise outcome
        return outcome

    def _translate(self, failure: grpc.RpcError) -> Error:
        return translate(failure, str(self._target))

    def drop(self) -> None:
        """Hangs up at once."""
        self._shut()
        self._channel.close()

    def _shut(self) -> None:
        self.is_open = False
        self._outbox.put(None)
        self._progress.put(None)

"""One call of `DebugService.Run`."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from time import monotonic, sleep
from typing import Any

import grpc

from stillframe.errors import Error, NoDaemon, translate
from stillframe.pulse import INTERVAL, Sign, silent, take_pulse
from stillframe.runtime.threads import hiding_grpc, spawn
from stillframe.target import Target
from stillframe.v1.runtime_pb2 import Hello, RunRequest, RunResponse, Welcome
from stillframe.v1.services_pb2_grpc import DebugServiceStub

PATIENCE = 20.0
"""How long a daemon that shows signs of life may take over a welcome."""
TICK = 0.1
"""How often a wait asks whether it should go on."""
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
        self.is_silent = False
        """The connection holds, but the daemon has kept the program waiting and gives no sign of life."""
        self.waiters: list[None] = []
        """An item for each thread that waits for the daemon."""
        self._is_closing = self._has_ended = False
        self._moves = 0
        self._target, self._is_mirror = target, hello.mirror
        self._outbox: SimpleQueue[RunRequest | None] = SimpleQueue()
        self._progress: SimpleQueue[None] = SimpleQueue()
        self._ended: SimpleQueue[None] = SimpleQueue()
        self._first = first = RunRequest(hello=hello)
        self.post(first)
        metadata = target.metadata(first)
        self._channel = _open_channel(target)
        with hiding_grpc():
            stub: Any = DebugServiceStub(self._channel)
            self._call = stub.Run(self._requests(), metadata=metadata)
            # The thread that reads may be waiting for a sender, which must then find out by itself.
            self._call.add_done_callback(lambda _: self._shut())
            self.welcome = self._await_welcome()

    def listen(
        self,
        receive: Callable[[RunResponse], None],
        end: Callable[[Error | None], None],
        changed: Callable[[Error | None], None],
        is_holding: Callable[[], bool],
    ) -> None:
        """Starts threads that pass on each message, and then the end, with an error unless `close` caused it.

        `changed` hears when the daemon falls silent, and with no error when it answers again. While the program
        `is_holding` for a debugger, the daemon has its grace period more.
        """

        def read() -> None:
            error: Error = self.loss()
            try:
                for response in self._call:
                    self._moves += 1
                    if self.is_silent:
                        self.is_silent = False
                        changed(None)
                    receive(response)
            except grpc.RpcError as failure:
                error = cause if not isinstance(cause := self._translate(failure), NoDaemon) else error
            except Error as failure:
                error = failure
            finally:
                self.drop()
                self._ended.put(None)
                end(None if self._is_closing else error)

        def watch() -> None:
            was_silent = False
            while not self._has_ended:
                moves = self._moves
                sleep(INTERVAL if is_holding() else INTERVAL / 2)
                if moves == self._moves and not (self.is_silent or self._has_ended):
                    if is_holding():
                        self._check_with_grace()
                    elif self.waiters:
                        self.check()
                if self.is_silent and not (was_silent and moves == self._moves):
                    changed(self.loss())
                was_silent = self.is_silent

        spawn(read)
        spawn(watch)

    def check(self, is_hurried: bool = False) -> None:
        """Asks the daemon for a sign of life, and takes it for silent if it gives none."""
        moves = self._moves
        sign = take_pulse(self._target, self._first, INTERVAL) if is_hurried else take_pulse(self._target, self._first)
        if sign is not Sign.ANSWER:
            self._fall_silent(moves)

    def _check_with_grace(self) -> None:
        moves, ask = self._moves, partial(take_pulse, self._target, self._first)
        if ask() is Sign.SILENCE and ask(self.welcome.grace_ms / 1000) is not Sign.ANSWER:
            self._fall_silent(moves)

    def _fall_silent(self, moves: int) -> None:
        # A daemon that has just died ends the call by itself.
        sleep(TICK)
        self.is_silent |= moves == self._moves and not self._has_ended

    def loss(self) -> NoDaemon:
        """What to say if the daemon is missed."""
        return silent(self._target) if self.is_silent else NoDaemon(f"lost the daemon at {self._target.address}.")

    @property
    def is_behind(self) -> bool:
        return self.is_open and not self._outbox.empty()

    def post(self, request: RunRequest) -> None:
        """Queues a message. After the end it does nothing."""
        if self.is_open:
            self._outbox.put(request)

    def send(self, request: RunRequest) -> None:
        """Posts it, and waits if the daemon has fallen far behind. A mirror does not wait for one that is silent."""
        if self.is_silent and self._is_mirror:
            # The backlog bounds the batches, and nothing would bound the output.
            if request.HasField("batch") or not request.HasField("output"):
                self.post(request)
            return
        self.post(request)
        if self._outbox.qsize() > _MOST_UNSENT:
            self._await_room()

    def close(self) -> None:
        """Sends what is queued, and waits for the daemon to close its side."""
        self._is_closing = True
        if self.is_open:
            self.is_open = False
            self._outbox.put(None)
            self.waiters.append(None)
            while not (self.is_silent or self._has_ended):
                with suppress(Empty):
                    self._ended.get(timeout=TICK)
            self.drop()

    def _await_room(self) -> None:
        began = monotonic()
        try:
            self.waiters.append(None)
            while self.is_open and self._outbox.qsize() > _MOST_UNSENT and not (self.is_silent and self._is_mirror):
                try:  # noqa: SIM105
                    self._progress.get(timeout=TICK)
                except Empty:
                    pass
        except KeyboardInterrupt:
            # Unwinding must not wait all over again.
            self.is_silent |= monotonic() - began > INTERVAL / 2
            raise
        finally:
            self.waiters.pop()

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
        deadline, outcome = monotonic() + PATIENCE, None
        while outcome is None:
            try:
                outcome = answer.get(timeout=INTERVAL)
            except Empty:
                if monotonic() > deadline or take_pulse(self._target, self._first) is Sign.SILENCE:
                    answer.put(silence)
        if isinstance(outcome, Error):
            self.drop()
            raise outcome
        return outcome

    def _translate(self, failure: grpc.RpcError) -> Error:
        return translate(failure, str(self._target))

    def drop(self) -> None:
        """Hangs up at once."""
        self._shut()
        if not self.is_silent:
            self._channel.close()
            return
        # Closing waits for a write that the daemon has yet to take. Some Pythons start no thread while they exit.
        self._call.cancel()
        with suppress(RuntimeError):
            spawn(self._channel.close)

    def _shut(self) -> None:
        self.is_open, self._has_ended = False, True
        self._outbox.put(None)
        self._progress.put(None)

"""A runtime's stream of batches."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from queue import Empty, SimpleQueue
from time import monotonic, sleep

from stillframe.errors import Error, NoDaemon, Refused
from stillframe.patience import is_in_the_way, persist
from stillframe.runtime.backlog import Backlog
from stillframe.runtime.environment import Environment
from stillframe.runtime.link import TICK, Link
from stillframe.runtime.locks import new_lock
from stillframe.runtime.packing import Packer
from stillframe.runtime.text import sendable
from stillframe.runtime.threads import spawn
from stillframe.target import Target
from stillframe.v1 import runtime_pb2 as pb
from stillframe.v1.control_pb2 import Channel, Output
from stillframe.v1.reason_pb2 import Reason

_FLUSH_SECONDS = 0.04
_BEHIND_SECONDS = 0.005
_ACKNOWLEDGE_EVERY = 8
_MOST_WRITES = 1000
_LONGEST_OUTPUT = 1 << 16
# A stop is kept for this many grace periods while the daemon is away, which is time to restart it by hand.
_GRACES_OF_A_STOP = 5
_INTERRUPTED = 128 + signal.SIGINT


class Stream(Packer):
    """Gathers a runtime's operations into batches, and sends each when it is full, on a timer, or when asked.

    No operation waits for an answer. If the daemon returns within its `--rejoin-ms`, the stream joins again and sends
    what the session lacks. Otherwise it ends, and all operations do nothing. A mirror does not wait for a daemon that
    is frozen. If too much piles up, it is dropped, and a batch is rejected.
    """

    def __init__(
        self,
        hello: pb.Hello,
        target: Target | None = None,
        receive: Callable[[pb.RunResponse], None] = lambda response: None,
        lost: Callable[[Error], None] = lambda error: None,
        rejoined: Callable[[bool], None] = lambda is_afresh: None,
        lock: "threading.RLock | None" = None,
        missed: Callable[[Error], None] = lambda error: None,
    ) -> None:
        """Joins a session, or raises `Error`. After `start`, the stream's own threads call the functions.

        `rejoined` holds `lock`. It hears whether a mirror has had to start `afresh`, and must send its state again.
        `missed` hears that the program goes on without a daemon that may yet return.
        """
        hello.key = hello.key or os.urandom(32)
        self._hello, self._target = hello, target or Target.from_env()
        self._link = Link(self._target, hello)
        super().__init__(self._link.welcome.first_id, lock or new_lock())
        self.is_open = True
        """It has a daemon, or still waits for one to return."""
        self.is_long_away = False
        """It has waited for too long to keep a stop."""
        self.is_holding: Callable[[], bool] = lambda: False
        """Whether a mirror holds its program for a debugger."""
        self.joins = 1
        """How often it has joined. A message that is no batch reaches only the daemon of its time."""
        self.fresh_since = 0
        """The sequence of the last batch that started afresh."""
        self._receive, self._lost, self._rejoined, self._missed = receive, lost, rejoined, missed
        self._backlog = Backlog()
        self._writes: deque[tuple[Channel.ValueType, str]] = deque()
        self._applied = self._names_sent = 0
        self._rejection: Refused | None = None
        self._answered = threading.Condition()
        self._alarm: SimpleQueue[None] = SimpleQueue()
        self._hurry: SimpleQueue[None] = SimpleQueue()
        self._is_alarm_set = False

    def start(self) -> "Stream":
        """Starts to listen, and to flush on a timer."""
        self._listen()
        spawn(self._flush_on_time)
        return self

    @property
    def session(self) -> str:
        """The session's id."""
        return self._link.welcome.session

    @property
    def can_stop(self) -> bool:
        """Whether a debugger could hear of a stop before long."""
        return self.is_open and not self.is_long_away and not self._link.is_silent

    def write(self, channel: Channel.ValueType, text: str) -> None:
        """Reports the program's output. Writes that follow one another travel as one."""
        self._writes.append((channel, text))
        if len(self._writes) >= _MOST_WRITES or len(text) >= _LONGEST_OUTPUT:
            self.flush()
        else:
            self._set_alarm()

    def send(self, request: pb.RunRequest, joins: int | None = None) -> None:
        """Sends a message, after all that came before it. One that is meant for an earlier join is dropped."""
        with self.lock:
            if joins not in (None, self.joins):
                self.flush()
                return
            if self._writes:
                self.flush()
            # Each message costs gRPC several switches between threads, so the batch shares one.
            self._link.send(self._seal(request) or request)

    def flush(self) -> None:
        with self.lock:
            if request := self._seal():
                self._link.send(request)
            if self._writes:
                self._flush_writes()

    def hurry(self) -> None:
        """Has the timer's thread flush now. Ctrl-C cannot cut that short, and many calls at once make one batch."""
        if self._hurry.empty():
            self._hurry.put(None)
        self._set_alarm()

    def sync(self, patience: float | None = None) -> None:
        """Waits until all so far is applied, or the daemon has been silent for `patience` seconds.

        Raises `Refused` if a batch was rejected, and `NoDaemon` after the end.
        """
        last = [self._applied, monotonic()]

        def waits() -> bool:
            if last[0] != self._applied:
                last[:] = self._applied, monotonic()
            return patience is None or monotonic() - last[1] < patience

        self._sync_while(waits)

    def catch_up(self, seconds_away: float = 0) -> None:
        """As `sync`, but it raises `NoDaemon` once the daemon is silent, or has been away for this long."""
        last_here = monotonic()

        def waits() -> bool:
            nonlocal last_here
            if self._link.is_open:
                last_here = monotonic()
            return not self._link.is_silent and (self._link.is_open or monotonic() - last_here < seconds_away)

        self._sync_while(waits)

    def _sync_while(self, waits: Callable[[], bool]) -> None:
        awaited = self._ask()
        with self._answered:
            while self._applied < awaited and self.fresh_since <= awaited and self.is_open and not self._rejection:
                if not waits():
                    raise self._link.loss()
                waiters = self._link.waiters
                try:
                    waiters.append(None)
                    self._answered.wait(TICK)
                finally:
                    waiters.pop()
            if self._rejection:
                raise self._rejection
            if not self.is_open:
                raise NoDaemon("the stream has ended.")

    def _ask(self) -> int:
        """Sends a batch that is to be acknowledged, and returns its sequence."""
        with self.lock:
            self._batch.acknowledge = True
            self.flush()
            return self._backlog.sent

    def afresh(self) -> None:
        """After a rejection: drops what is unsent, and has the next batch empty the session, of its symbols too."""
        with self.lock, self._answered:
            self._begin()
            self._batch.afresh = True
            self.fresh_since = self._backlog.sent + 1
            self._rejection = None
            self._answered.notify_all()

    def close(self, exit_code: int = 0, cause: str = "") -> None:
        """Says that the program has ended, and waits until the daemon has taken everything."""
        if exit_code == _INTERRUPTED and self.can_stop and self._link.is_open:
            self._link.check(is_hurried=True)
        try:
            if exit_code == _INTERRUPTED:
                self.catch_up()
            elif self._hello.mirror:
                self.catch_up(self.grace)
            else:
                self.sync()
        except NoDaemon:
            self._missed(self._link.loss())
        except Refused:
            pass
        with self.lock:
            self.send(pb.RunRequest(exited=pb.Exited(code=exit_code, cause=cause)))
            self.is_open = False
        self._link.close()

    @property
    def grace(self) -> float:
        """How many seconds a stopped program waits for a debugger to return."""
        return self._link.welcome.grace_ms / 1000

    def _listen(self) -> None:
        self._link.listen(self._on_response, self._on_end, self._on_change, self.is_holding)

    def _seal(self, message: pb.RunRequest | None = None) -> pb.RunRequest | None:
        """The batch so far, with any other message. It must be the next thing sent."""
        if not (request := self._take()) or not self.is_open:
            return None
        if message:
            request.MergeFrom(message)
        if request.batch.environment:
            self._hello.environment.update(request.batch.environment)
        link = self._link
        self._backlog.add(request, is_away=not link.is_open or (link.is_silent and self._hello.mirror))
        if self._backlog.has_overflowed:
            self._missed(link.loss())
            return None
        request.batch.acknowledge |= request.batch.sequence % _ACKNOWLEDGE_EVERY == 0
        return self._with_names(request)

    def _with_names(self, request: pb.RunRequest) -> pb.RunRequest:
        """Each daemon hears each name once, whichever batch first used it."""
        request.batch.names[:] = self._names_from(self._names_sent)
        self._names_sent = len(self.names)
        return request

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
            with suppress(Empty):
                self._hurry.get(timeout=_FLUSH_SECONDS)
            # If it waited for room with the lock held, Ctrl-C could not end the program's wait.
            while self._link.is_behind:
                sleep(_BEHIND_SECONDS)
            self._is_alarm_set = False
            self.flush()

    def _on_response(self, response: pb.RunResponse) -> None:
        if response.HasField("rejected"):
            rejected = response.rejected
            # Once one batch fails, so do all that were on their way. Only the first is news.
            if self._rejection or rejected.sequence < self.fresh_since:
                return
            reason = Reason.Name(rejected.reason).removeprefix("REASON_")
            operation = rejected.operation if rejected.HasField("operation") else None
            with self._answered:
                self._rejection = Refused(rejected.message, reason, operation)
                self._answered.notify_all()
        self._receive(response)
        if response.HasField("applied"):
            self._note_applied(response.applied.sequence)

    def _note_applied(self, sequence: int) -> None:
        with self._answered:
            self._backlog.acknowledge(sequence)
            self._applied = sequence
            self._answered.notify_all()

    def _on_change(self, silence: Error | None) -> None:
        """The answer to this batch ends a silence, and its rejection after one shows that batches were dropped."""
        if silence:
            self._missed(silence)
        self._ask()

    def _on_end(self, error: Error | None) -> None:
        if isinstance(error, NoDaemon):
            try:
                stops_until = monotonic() + self.grace * _GRACES_OF_A_STOP
                seconds = self._link.welcome.rejoin_ms / 1000
                self._resume(persist(lambda: self._join_again(stops_until), seconds, is_in_the_way))
                return
            # Python 3.12.0 to 3.12.2 start no thread while they exit.
            except (NoDaemon, RuntimeError):
                pass
            except Error as failure:
                error = failure
        was_open, self.is_open = self.is_open, False
        if error and was_open:
            self._lost(error)
        self._alarm.put(None)
        with self._answered:
            self._answered.notify_all()

    def _join_again(self, stops_until: float) -> Link:
        if not self.is_open:
            raise Error("the stream has ended.")
        if self._hello.mirror and not self.is_long_away and monotonic() > stops_until:
            self.is_long_away = True
            self._missed(self._link.loss())
        self._target, first = self._target.current(), self._hello
        if first.environment:
            # What has since been unset may live on in the program's values.
            first.environment.update(Environment().news())
        hello = pb.Hello()
        hello.CopyFrom(first)
        hello.session, hello.writer = self.session, self._link.welcome.writer
        try:
            return Link(self._target, hello)
        except Refused as refusal:
            # A session that was only in memory went with the daemon. A mirror can make another.
            if refusal.reason == "SESSION_NOT_FOUND" and first.mirror and first.HasField("create"):
                return Link(self._target, first)
            raise

    def _resume(self, link: Link) -> None:
        with self.lock:
            is_same = link.welcome.session == self.session
            missing = self._backlog.after(link.welcome.sequence) if is_same else None
            if not self.is_open or (missing is None and not self._hello.mirror):
                link.drop()
                raise Error("the daemon came back without some of the program's changes.")
            self._link, self.first_id, self._names_sent = link, link.welcome.first_id, 0
            self.joins, self.is_long_away = self.joins + 1, False
            if missing is None:
                self.afresh()
            else:
                self._note_applied(link.welcome.sequence)
                for request in missing:
                    request.ClearField("kind")
                    link.post(self._with_names(request))
            self._rejoined(missing is None)
        self._listen()

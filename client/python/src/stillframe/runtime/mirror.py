"""A session that mirrors a running program: the connection, its sources, and when the program stops."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import partial
from typing import Any

from stillframe.errors import Error
from stillframe.runtime.arming import Arming, Met, Step
from stillframe.runtime.definitions import Definitions
from stillframe.runtime.environment import Environment
from stillframe.runtime.host import Host
from stillframe.runtime.locks import new_lock
from stillframe.runtime.recording.recorder import DEFAULT_LIMIT, Recorder
from stillframe.runtime.recording.still import Still
from stillframe.runtime.snapshot import Snapshot
from stillframe.runtime.source import Routine, Site, Source
from stillframe.runtime.stop import Stops
from stillframe.runtime.stream import Stream
from stillframe.runtime.text import Namer, clip, message_of, sendable
from stillframe.runtime.threads import spawn
from stillframe.v1 import control_pb2 as control
from stillframe.v1 import runtime_pb2 as pb
from stillframe.v1.session_pb2 import PRESET_DYNAMIC, CreateSessionRequest, Profile

# A program that reaches no statement this long after a pause is blocked, and is shown where it waits.
_BLOCKED_SECONDS = 0.1
_MOST_REJECTIONS = 3
_LONGEST_TRACE = 100_000
_TERMINATED = 128 + signal.SIGTERM


class Mirror:
    """What a runtime tells of its program. Without a daemon it warns once, and every call does nothing.

    Threads take turns to decide whether to stop, and a thread that stops keeps its turn. So the others are held at
    the next statement that they report.
    """

    def __init__(self, host: Host) -> None:
        self.arming = Arming(host, lambda output: self._send(pb.RunRequest(output=output)))
        self.held: set[int] = set()
        """The threads that wait for their turn, or have it."""
        self.lock = new_lock()
        """The stream's. Sources are defined under it."""
        self.recorder: Recorder | None = None
        """Set while the program is recorded."""
        self.waits = False
        """The program is not to run before a debugger is ready."""
        self._host = host
        self._stream: Stream | None = None
        self._sources: list[Source] = []
        self._by_id: dict[int, Source] = {}
        self._name_module = Namer()
        self._stops = Stops(host)
        self._turn = new_lock()
        self._news = threading.Condition()
        self._armed: pb.Armed | None = None
        self._rejections = 0
        self._has_warned = self._is_starting = False
        self._owed_signals: list[int] = []

    @property
    def is_connected(self) -> bool:
        return self._stream is not None and self._stream.is_open

    def connect(
        self,
        name: str,
        *,
        wait: bool = False,
        record: bool = False,
        record_limit: int = DEFAULT_LIMIT,
        record_secrets: bool = False,
        ephemeral: bool = False,
    ) -> None:
        """Creates the session. Call `start` next, which with `wait` returns once a debugger has set its breakpoints.

        `STILLFRAME_SESSION`, `STILLFRAME_WAIT=1`, `STILLFRAME_RECORD=1` and `STILLFRAME_RECORD_SECRETS=1` override
        these. They are meant for this process, not its children.
        """
        name = os.environ.pop("STILLFRAME_SESSION", "") or name
        self.waits = os.environ.pop("STILLFRAME_WAIT", "") == "1" or wait
        record = os.environ.pop("STILLFRAME_RECORD", "") == "1" or record
        record_secrets = os.environ.pop("STILLFRAME_RECORD_SECRETS", "") == "1" or record_secrets
        environment = None if record_secrets else Environment()
        profile = Profile(preset=PRESET_DYNAMIC, binds_methods=False, seals_classes=False)
        create = CreateSessionRequest(name=sendable(name), profile=profile, take_name=True, ephemeral=ephemeral)
        hello = pb.Hello(create=create, mirror=True, runtime=self._host.runtime, record_secrets=record_secrets)
        hello.environment.update(environment.news() if environment else {})
        hello.runtime.records = record
        try:
            stream = Stream(hello, None, self._receive, self._lose, self._rejoin, self.lock, self._miss)
        except Error as error:
            self._warn(error)
            return
        stream.environment = environment
        stream.is_holding = lambda: self._is_starting or bool(self.held)
        self._definitions = Definitions(stream)
        self.recorder = Recorder(stream, self._host, self._definitions, record_limit) if record else None
        self._stream = stream
        stream.start()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._disown)

    def start(self) -> None:
        """Returns when the program may run. What is defined before this costs a debugger no time as it attaches."""
        try:
            self._is_starting = self.waits
            self._await(lambda armed: armed.configured or not self.waits)
        finally:
            self._is_starting = False
        if self.waits and self.arming.wanted:
            self.sync()

    def define(self, source: Source) -> None:
        """Adds a source to the session. Call `sync` before it runs if a breakpoint may be waiting for it."""
        if stream := self._stream:
            with stream.lock:
                source.top_level.name = self._name_module(source.top_level.procedure.name)
                self._sources.append(source)
                self._send_source(source, stream)

    def sync(self) -> None:
        """Waits until the breakpoints of every source so far are in force."""
        if stream := self._stream:
            with suppress(Error):
                stream.catch_up()

    def flush(self) -> None:
        """Sends what has been recorded, without waiting for the timer."""
        if self.recorder and self._stream:
            self._stream.hurry()

    def note_environment(self, name: object) -> None:
        """Hears that the program may be about to change a variable of its environment, whose value would be missed."""
        if stream := self._stream:
            stream.note_environment(name)

    def reach(
        self,
        site: Site,
        activation: Any,
        stack: Hashable,
        entered: Routine | None = None,
        has_written: bool = False,
        met: Met | None = None,
    ) -> None:
        """Reports a statement that may stop, as `Arming` or the recorder says. It returns when the program goes on.

        `met` is what `Arming.test` gave for the site, if the runtime has asked already.
        """
        if has_written:
            self.sync()
        self._take_turn(stack, self.arming.decide, site, activation, stack, entered, has_written, met)

    def throw(self, error: BaseException, trace: str, stack: Hashable, *, uncaught: bool) -> None:
        """Stops for an exception. Call it only if `arming` says that a debugger asks for this one."""

        def decide() -> control.Stop | None:
            name, message, text = type(error).__name__, message_of(error), clip(trace, _LONGEST_TRACE)
            thrown = control.Thrown(type_name=name, message=message, trace=text, uncaught=uncaught)
            stop = control.Stop(reason=control.STOP_REASON_EXCEPTION, exception=thrown)
            return stop if self.arming.is_attached else None

        self._take_turn(stack, decide)

    def write(self, channel: control.Channel.ValueType, text: str) -> None:
        """Shows the program's output to any debugger."""
        if self.arming.is_attached and self._stream:
            self._stream.write(channel, text)
        if self.recorder and text.endswith("\n"):
            self.flush()

    def close(self, exit_code: int = 0, cause: str = "") -> None:
        """Says that the program has ended, and what ended it."""
        stream, self._stream, self.recorder = self._stream, None, None
        if stream:
            stream.close(exit_code, cause)
        self._disarm()

    def _await(self, is_ready: Callable[[pb.Armed], bool], seconds: float | None = None) -> None:
        with self._news:
            self._news.wait_for(
                lambda: not (self._stream and self._stream.can_stop) or (self._armed and is_ready(self._armed)), seconds
            )

    def _send(self, request: pb.RunRequest) -> None:
        if self._stream:
            self._stream.send(request)

    def _send_source(self, source: Source, stream: Stream) -> None:
        source.send(stream)
        self._by_id[source.top_level.id] = source
        # Together, several large ones could pass the limit on a message.
        stream.flush()

    def _send_all(self, stream: Stream) -> None:
        with stream.lock:
            self._stops.forget()
            self._definitions.forget()
            self._by_id.clear()
            if stream.environment:
                stream.environment.forget()
            if self.recorder:
                self.recorder.forget()
            for source in self._sources:
                self._send_source(source, stream)

    def _take_turn(self, stack: Hashable | None, decide: Callable[..., control.Stop | None], *arguments: Any) -> None:
        thread = threading.get_ident()
        # The program's code that the debugger itself runs never stops.
        if thread in self.held:
            return
        try:
            self.held.add(thread)
            with self._turn:
                if stop := decide(*arguments):
                    self._stop(stop, stack)
        finally:
            self.held.discard(thread)
            if self._owed_signals and thread == threading.main_thread().ident:
                self._signal_main_thread()

    def _stop(self, stop: control.Stop, stack: Hashable | None) -> None:
        step: Step | None = None
        is_announced = False
        try:
            self.arming.stop()
            _flush_output()
            while (stream := self._stream) and stream.can_stop:
                is_announced = True
                if outcome := self._stops.serve(stream, partial(self._new_snapshot, stream), stop, stack):
                    self.arming.just_my_code, step = outcome
                    self._rejections, is_announced = 0, False
                    break
                # A new session would not keep the stop for a debugger that has yet to find it.
                self._await(lambda armed: armed.attached, stream.grace)
                if not self.arming.is_attached:
                    break
        finally:
            if is_announced:
                self._send(pb.RunRequest(ran_on=pb.RanOn()))
            self._host.resuming()
            self.arming.resume(step if self.arming.is_attached else None)
            self._host.rearm()

    def _new_snapshot(self, stream: Stream) -> Snapshot:
        if self.recorder:
            return Still(stream, self._host, self._by_id, self._definitions, self.recorder)
        return Snapshot(stream, self._host, self._by_id, self._definitions)

    def _receive(self, response: pb.RunResponse) -> None:
        match response.WhichOneof("kind"):
            case "armed":
                self._arm(response.armed)
            case "rejected":
                self._start_afresh(response.rejected)
            case "notice":
                _tell(response.notice.text)
            case "written":
                self.arming.written.update(response.written.breakpoints)
            case "pause":
                self.arming.pause()
                self._host.rearm()
                spawn(self._pause_if_blocked)
            case "terminate":
                spawn(self._terminate)
            case "resume" | "callback" | "cancel":
                self._stops.deliver(response)

    def _arm(self, armed: pb.Armed) -> None:
        for path in armed.wanted:
            self._host.load(path)
        ack = self.arming.arm(armed, self._by_id)
        if recorder := self.recorder:
            recorder.watch(self.arming.watched)
        self._host.rearm()
        self._send(pb.RunRequest(armed=ack))
        with self._news:
            self._armed = armed
            self._news.notify_all()

    def _start_afresh(self, rejected: pb.Rejected) -> None:
        if not (stream := self._stream):
            return
        # What is refused again and again will be refused for ever.
        self._rejections += 1
        if self._rejections > _MOST_REJECTIONS:
            self._warn(Error(f"the daemon refuses this program's state: {rejected.message}."))
            raise Error(rejected.message)
        with stream.lock:
            stream.afresh()
            self._send_all(stream)
        self._stops.deliver(None)

    def _rejoin(self, is_afresh: bool) -> None:
        """The new daemon has no breakpoints yet, and will give the old ids to others."""
        self._armed = None
        self.arming.arm(pb.Armed(), {})
        if is_afresh and self._stream:
            self._send_all(self._stream)
        if recorder := self.recorder:
            recorder.tell_lapse()
        self._stops.deliver(None if is_afresh else pb.RunResponse(welcome=pb.Welcome()))

    def _pause_if_blocked(self) -> None:
        time.sleep(_BLOCKED_SECONDS)
        self._take_turn(
            None, lambda: control.Stop(reason=control.STOP_REASON_PAUSE) if self.arming.is_pausing else None
        )

    def _terminate(self) -> None:
        """As SIGTERM would. A program that handles that signal gets it, and runs on to do so."""
        if callable(signal.getsignal(signal.SIGTERM)):
            self._owed_signals.append(signal.SIGTERM)
            is_held = threading.main_thread().ident in self.held
            self.close(_TERMINATED)
            # One that is held sends it to itself. It could not be woken if the signal came just as it went to sleep.
            if not is_held:
                self._signal_main_thread()
            return
        _flush_output()
        if self._stream:
            # The program stays where it is stopped.
            self._stream.close(_TERMINATED)
        os._exit(_TERMINATED)

    def _signal_main_thread(self) -> None:
        """Only that thread runs handlers, and it sleeps on through a signal that another takes."""
        owed, self._owed_signals = self._owed_signals, []
        for number in owed:
            signal.pthread_kill(threading.main_thread().ident or 0, number)

    def _lose(self, error: Error) -> None:
        self._warn(error)
        self.recorder = None
        self._disarm()

    def _miss(self, error: Error) -> None:
        self._warn(error)
        # A daemon that is only silent would not send the breakpoints again.
        if self._stream and self._stream.is_long_away:
            self._disarm()
        elif self._stream and not self._stream.can_stop:
            self._release()

    def _disarm(self) -> None:
        self.arming.arm(pb.Armed(), {})
        self._host.rearm()
        self._release()

    def _release(self) -> None:
        self._stops.deliver(None)
        with self._news:
            self._news.notify_all()

    def _disown(self) -> None:
        """In a forked child, which has none of the stream's threads and must not speak for its parent."""
        # Freeing the stream would have gRPC wait for those threads.
        self._inherited, self._stream, self.recorder = self._stream, None, None
        self.arming.arm(pb.Armed(), {})
        self.arming.resume(None)

    def _warn(self, error: Error) -> None:
        if not self._has_warned:
            self._has_warned = True
            _tell(f"{error} The program runs on without a debugger.")


def _tell(text: str) -> None:
    with suppress(Exception):
        sys.stderr.write(f"stillframe: {text}\n")


def _flush_output() -> None:
    """What was printed shows now, even if it goes to a pipe."""
    for file in sys.__stdout__, sys.__stderr__:
        with suppress(OSError, ValueError, RuntimeError):
            if file:
                file.flush()

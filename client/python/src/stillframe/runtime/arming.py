"""What debuggers have armed, and whether it stops the program here."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from stillframe.runtime.host import Host, Unable
from stillframe.runtime.source import Routine, Site, Source
from stillframe.runtime.text import explain, sendable
from stillframe.runtime.trigger import hit_test, interpolate
from stillframe.v1 import control_pb2 as pb
from stillframe.v1.runtime_pb2 import PURPOSE_WATCH, Armed, ArmedAck

_LOG_WIDTH = 10_000


class Breakpoint:
    def __init__(self, armed: pb.ArmedBreakpoint, host: Host) -> None:
        self.id = armed.id
        self.function = armed.function
        self.condition = armed.trigger.condition.strip()
        self.log_message = armed.trigger.log_message
        self.is_due = hit_test(armed.trigger.hit_condition)
        self.hits = 0
        if self.condition and not host.runtime.evaluates:
            raise Unable("this runtime evaluates no expressions, so it takes no conditions.")
        self.holds = host.condition(self.condition) if self.condition else None


Met = list[tuple[Breakpoint, str]]
"""The breakpoints whose conditions hold, and those whose conditions failed, with why."""


@dataclass(frozen=True)
class Step:
    """A step under way. It follows an activation, not a depth, so recursion and coroutines cannot mislead it."""

    motion: pb.Motion.ValueType
    stack: Hashable | None
    """`None` once its own stack has emptied, when any will do."""
    activation: Any

    def enters(self, stack: Hashable) -> bool:
        """Whether it ends in whichever frame of this stack runs next."""
        return self.motion == pb.MOTION_STEP_IN and self.stack in (stack, None)


class Arming:
    """Decides each stop in the program's own process.

    A runtime need only ask at a site that is armed, on entering one of `functions`, or while `is_alert`.
    """

    def __init__(self, host: Host, log: Callable[[pb.Output], None]) -> None:
        self.is_attached = False
        self.is_alert = False
        """Any statement may stop, or be held: the program is stepping, pausing or stopped."""
        self.is_halting = False
        """The program is pausing or stopped."""
        self.is_pausing = self.is_stopped = False
        self.step: Step | None = None
        self.just_my_code = False
        self.stops_on_raised = self.stops_on_uncaught = False
        self.wanted: Sequence[str] = ()
        """The files whose breakpoints wait for a source."""
        self.functions: Mapping[str, Sequence[Breakpoint]] = {}
        """The function breakpoints, by the last of their names."""
        self.watched: frozenset[tuple[int, str]] = frozenset()
        """The owners and names of what data breakpoints watch."""
        self.written: set[int] = set()
        """The data breakpoints that the daemon says were hit."""
        self.by_site: Mapping[Site, Sequence[Breakpoint]] = {}
        self.revision = 0
        """It grows each time that new breakpoints are wholly in force."""
        self._host, self._log = host, log
        self._by_id: dict[int, Breakpoint] = {}

    def arm(self, armed: Armed, sources: Mapping[int, Source]) -> ArmedAck:
        """Puts a new `Armed` in force. A breakpoint that stays keeps its hit count."""
        ack = ArmedAck(version=armed.version)
        by_id: dict[int, Breakpoint] = {}
        by_site: dict[Site, list[Breakpoint]] = {}
        functions: dict[str, list[Breakpoint]] = {}
        watched: set[tuple[int, str]] = set()
        for wanted in armed.breakpoints:
            try:
                breakpoint = self._by_id.get(wanted.id) or Breakpoint(wanted, self._host)
            except Unable as refusal:
                ack.refused[wanted.id] = str(refusal)
                continue
            by_id[wanted.id] = breakpoint
            if wanted.HasField("watched"):
                watched.add((wanted.watched.owner, wanted.watched.name))
            elif wanted.function:
                functions.setdefault(wanted.function.rpartition(".")[2], []).append(breakpoint)
            elif source := sources.get(wanted.module):
                for site in source.sites_at(wanted.statement.line, wanted.statement.column):
                    by_site.setdefault(site, []).append(breakpoint)
        self._by_id, self.functions, self.wanted = by_id, functions, tuple(armed.wanted)
        self.watched = frozenset(watched)
        self._mark(by_site)
        self.stops_on_raised, self.stops_on_uncaught = armed.exceptions.raised, armed.exceptions.uncaught
        self.is_attached = armed.attached
        if not armed.attached:
            self.step, self.is_pausing = None, False
        self._update()
        self.revision += 1
        return ack

    def pause(self) -> None:
        # One that comes just after a resume finds the stop not yet left, and must outlast it.
        self.is_pausing = True
        self._update()

    def stop(self) -> None:
        """Notes a stop, which ends any step or pause."""
        self.is_stopped, self.step, self.is_pausing = True, None, False
        self._update()

    def resume(self, step: Step | None) -> None:
        self.is_stopped, self.step = False, step
        self._update()

    def give_up(self, stack: Hashable) -> bool:
        """Ends any step on a stack that has nothing more to run, and says whether there was one."""
        is_its = self.step is not None and self.step.stack in (stack, None)
        if is_its:
            self.step = None
            self._update()
        return is_its

    def passes_over(self, source: Source) -> bool:
        return self.just_my_code and source.is_library

    def leave(self, activation: Any, caller: Any, source: Source | None) -> None:
        """Notes that an activation has returned or thrown to its caller, if it has one, which runs in `source`."""
        step = self.step
        if step is None or step.activation is not activation:
            return
        if source is None:
            self.step = Step(pb.MOTION_STEP_IN, None, None)
        elif not self.passes_over(source):
            self.step = Step(
                pb.MOTION_STEP_IN if step.motion == pb.MOTION_STEP_IN else pb.MOTION_NEXT, step.stack, caller
            )
        elif step.motion == pb.MOTION_STEP_OUT:
            self.step = Step(pb.MOTION_STEP_OUT, step.stack, caller)
        else:
            # A library may call back many times before it returns, as an event loop does.
            self.step = Step(pb.MOTION_STEP_IN, step.stack, None)

    def test(self, breakpoints: Sequence[Breakpoint], activation: Any) -> Met:
        """Evaluates their conditions.

        A runtime that reports no statements meanwhile can ask this first, and need not report a site where none is met.
        """
        met: Met = []
        for breakpoint in breakpoints:
            try:
                if (holds := breakpoint.holds) is None or holds(activation):
                    met.append((breakpoint, ""))
            except (Exception, SystemExit) as error:
                met.append((breakpoint, f"The condition `{breakpoint.condition}` failed: {explain(error)}"))
        return met

    def decide(
        self, site: Site, activation: Any, stack: Hashable, entered: Routine | None, has_written: bool, met: Met | None
    ) -> pb.Stop | None:
        """Why the program stops before this statement, if it does. `entered` says that it is a routine's first."""
        stop = None
        if has_written:
            written, self.written = self.written, set()
            hit = [self._by_id[id] for id in sorted(written) if id in self._by_id]
            stop = self._hit(self.test(hit, activation), activation, pb.STOP_REASON_DATA_BREAKPOINT)
        if here := self.by_site.get(site):
            # Some may have been removed while this thread waited for its turn.
            met = self.test(here, activation) if met is None else [it for it in met if it[0] in here]
            stop = _merge(stop, self._hit(met, activation, pb.STOP_REASON_BREAKPOINT))
        if entered:
            named = self.functions.get(entered.procedure.name, ())
            met = self.test([it for it in named if entered.is_called(it.function)], activation)
            stop = _merge(stop, self._hit(met, activation, pb.STOP_REASON_FUNCTION_BREAKPOINT))
        if stop or not self.is_alert:
            return stop
        if self.is_pausing:
            return pb.Stop(reason=pb.STOP_REASON_PAUSE)
        return pb.Stop(reason=pb.STOP_REASON_STEP) if self._ends_step(site, activation, stack) else None

    def _ends_step(self, site: Site, activation: Any, stack: Hashable) -> bool:
        step = self.step
        if step is None:
            return False
        if step.activation is activation:
            return step.motion != pb.MOTION_STEP_OUT
        return step.enters(stack) and not self.passes_over(site.source)

    def _hit(self, met: Met, activation: Any, reason: pb.StopReason.ValueType) -> pb.Stop | None:
        stop = None
        for breakpoint, failure in met:
            if failure:
                stop = _merge(stop, pb.Stop(reason=reason, breakpoints=[breakpoint.id], description=failure))
                continue
            breakpoint.hits += 1
            if not breakpoint.is_due(breakpoint.hits):
                continue
            if breakpoint.log_message:
                text = interpolate(breakpoint.log_message, lambda expression: self._show(activation, expression))
                self._log(pb.Output(channel=pb.CHANNEL_CONSOLE, text=text + "\n", breakpoint=breakpoint.id))
            else:
                stop = _merge(stop, pb.Stop(reason=reason, breakpoints=[breakpoint.id]))
        return stop

    def _show(self, activation: Any, expression: str) -> str:
        try:
            value = self._host.evaluate(activation, expression, PURPOSE_WATCH)
            return sendable(value[:_LOG_WIDTH] if type(value) is str else self._host.describe(value, _LOG_WIDTH).text)
        except (Exception, SystemExit) as error:
            return f"<{explain(error)}>"

    def _mark(self, by_site: dict[Site, list[Breakpoint]]) -> None:
        """Arms the new sites before it disarms the old, as the program runs meanwhile."""
        gone, self.by_site = self.by_site.keys() - by_site.keys(), by_site
        for site in by_site:
            site.is_armed = True
            site.source.armed_lines.add(site.line)
        kept = {(site.source, site.line) for site in by_site}
        for site in gone:
            site.is_armed = False
            if (site.source, site.line) not in kept:
                site.source.armed_lines.discard(site.line)

    def _update(self) -> None:
        self.is_halting = self.is_stopped or self.is_pausing
        self.is_alert = self.is_halting or self.step is not None


def _merge(first: pb.Stop | None, second: pb.Stop | None) -> pb.Stop | None:
    if first and second:
        first.breakpoints.extend(second.breakpoints)
        first.description = first.description or second.description
    return first or second

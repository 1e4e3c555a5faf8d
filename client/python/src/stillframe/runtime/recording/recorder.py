"""Recording a program's statements, frames and variables."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from stillframe.runtime.definitions import Definitions
from stillframe.runtime.host import Body, Effect, Frame, Host, Stack
from stillframe.runtime.locks import quick
from stillframe.runtime.recording.heap import Heap, Module, Shadow
from stillframe.runtime.recording.parts import Variables
from stillframe.runtime.source import Source
from stillframe.runtime.stream import Stream
from stillframe.runtime.text import name_for
from stillframe.v1.runtime_pb2 import OPCODE_ADVANCE

T = TypeVar("T")

DEFAULT_LIMIT = 1000
_ANY = Effect()
_TIDY_EVERY = 4096
# Beyond this many, the program's own modules are dropped when idle, as a library's are.
_MOST_MODULES = 16


class Call:
    """A frame of the session's."""

    __slots__ = ("activation", "body", "effect", "effects", "has_left", "id", "line", "module", "variables", "word")

    def __init__(
        self, id: int, word: int, activation: Any, body: Body, variables: Variables[Shadow], module: Module
    ) -> None:
        self.id = id
        self.word = word
        """Its id, as it is packed."""
        self.activation, self.body, self.effects = activation, body, body.effects
        self.variables, self.module = variables, module
        self.line = 0
        self.effect = _ANY
        """What may have changed since it was last read."""
        self.has_left = False
        """It has yielded or thrown. It stays until something else runs, as the last known state."""


class Track:
    """A stack of the session's."""

    def __init__(self, name: str, is_main: bool) -> None:
        self.name, self.is_main = name, is_main
        self.clear()

    def distrust(self, shared: Sequence[str] = ()) -> None:
        """Hears that code will run with no statement reported. It may change any object, and these shared variables."""
        for call in reversed(self.calls):
            if not call.has_left:
                effect = call.effect
                if not effect.mutates or (shared and not set(shared).issubset(effect.shared)):
                    names = None if effect.names is None else (*effect.names, *shared)
                    call.effect = Effect(names, (*effect.shared, *shared))
                return

    def clear(self) -> None:
        self.id = 0
        self.calls: list[Call] = []
        self.depths: dict[int, int] = {}
        """By the identity of an activation."""
        self.running: Any = None
        """The activation of the top call, unless that may have changed."""
        self.results: list[Shadow] = []
        """What calls have returned since the last statement, which may be about to be stored."""


class Recorder:
    """Finds a program's changes by comparing, so its runtime reports only statements and returns."""

    def __init__(self, stream: Stream, host: Host, definitions: Definitions, limit: int) -> None:
        self._stream, self._host, self._definitions, self._limit = stream, host, definitions, limit
        self._lock = quick(stream.lock)
        self._variables = host.variables
        self._tracks: dict[Hashable, Track] = {}
        self._watched: Collection[tuple[int, str]] = ()
        self.forget()

    def forget(self) -> None:
        """Notes that the session is empty."""
        self.heap = Heap(self._stream, self._host, self._definitions, self._limit)
        self.heap.watch(self._watched)
        self.modules: dict[Source, Module] = {}
        self.is_interrupted = False
        """An exception, such as KeyboardInterrupt, cut a change short. The next one starts from an empty session."""
        self._until_tidy = _TIDY_EVERY
        for track in self._tracks.values():
            track.clear()

    def watch(self, watched: Collection[tuple[int, str]]) -> None:
        """Sets the owners and names that data breakpoints watch."""
        self._watched = watched
        self.heap.watch(watched)

    def track(self, key: Hashable, name: str, is_main: bool = False) -> Track:
        """The stack that has this key."""
        with self._lock:
            return self._tracks.get(key) or self._tracks.setdefault(key, Track(name, is_main))

    def keep_tracks(self, keys: Collection[Hashable]) -> None:
        """Drops the other stacks."""
        self._change(self._keep_tracks, keys)

    def statement(self, track: Track, activation: Any, line: int, column: int) -> bool:
        """Records what has changed, then that a statement is next. It says whether `reach` must check for writes."""
        # This is `_change` spelled out, and so is `_place`, as it runs for every statement.
        with self._lock:
            try:
                if track.running is activation:
                    call = track.calls[-1]
                    if self._limit:
                        self._follow_statement(track, call)
                    elif names := call.effect.private:
                        call.variables.update_some(self._variables(activation), names)
                    elif call.effect.stores:
                        self._update(call, call.effect)
                else:
                    call = self._enter(track, activation)
                    if self._limit:
                        self._until_tidy -= 1
                        self._settle(track, call)
                call.line = line
                call.effect = call.effects.get(line, _ANY)
                stream = self._stream
                words = stream.words
                if len(words) >= stream.room:
                    stream.make_room()
                words += OPCODE_ADVANCE, call.word, line, column
                stream.kept = len(words)
            except BaseException:
                self._interrupt()
                raise
            heap = self.heap
            if heap.has_written:
                heap.has_written = False
                return True
        if heap.dead:
            heap.dead.clear()
        return False

    def leave(self, track: Track, activation: Any, results: Sequence[Any] | None) -> None:
        """Records that a call has ended with these values, or with `None` that it has yielded or thrown."""
        # This is `_change` spelled out too.
        with self._lock:
            try:
                if (depth := track.depths.get(id(activation))) is None or self.is_interrupted:
                    return
                heap, calls = self.heap, track.calls
                call = calls[depth]
                track.running = None
                # The main stack's last frame is what a program that has ended is seen in.
                if results is None or (not depth and track.is_main):
                    self._read(call)
                    call.has_left = True
                else:
                    while calls[-1] is not call:
                        self._pop(track)
                    if self._limit or heap.watched or call.effect.shared:
                        self._read(call, skips_own=not heap.watched)
                    self._pop(track)
                    if calls and not calls[-1].has_left:
                        track.running = calls[-1].activation
                if self._limit:
                    track.results += filter(None, map(heap.hold, results or ()))
                    self._settle()
            except BaseException:
                self._interrupt()
                raise
        heap.dead.clear()

    def catch_up(self) -> None:
        """Records what has changed in any frame, and not only in the running one."""
        self._change(self._catch_up)

    def show(self, stack: Stack) -> tuple[int, dict[int, Frame]]:
        """Makes a stack's top what it is at a stop. Returns its id, and its frames by id."""
        return self._change(self._show, self.track(stack.key, stack.name, stack.is_main), stack.frames)

    def withdraw(self) -> None:
        """Pops the frames that only a stop has shown."""
        self._change(self._withdraw)

    def variables_of(self, owner: int) -> Variables[Shadow] | None:
        """Those of the frame or module that has this id."""
        with self._lock:
            calls = (call.variables for call in self._calls() if call.id == owner)
            modules = (it.variables for it in self.modules.values() if it.variables.owner == owner)
            return next(calls, None) or next(modules, None)

    def _change(self, change: Callable[..., T], *arguments: Any) -> T:
        with self._lock:
            try:
                if self.is_interrupted:
                    self._start_again()
                result = change(*arguments)
            except BaseException:
                self._interrupt()
                raise
        self.heap.dead.clear()
        return result

    def _interrupt(self) -> None:
        self.is_interrupted = True
        for track in self._tracks.values():
            track.running = None
        self._stream.rewind()

    def _start_again(self) -> None:
        self._stream.add().reset_session.SetInParent()
        self._stream.keep()
        self.forget()

    def _follow_statement(self, track: Track, call: Call) -> None:
        """Sends what the running call's last statement did to objects and variables."""
        effect = call.effect
        # What was too large to follow may have shrunk.
        has_changed = (effect.mutates or len(self._tracks) > 1) and (self.heap.scan() or call.variables.missing)
        if effect.private:
            call.variables.update_some(self._variables(call.activation), effect.private)
        elif effect.stores:
            self._update(call, effect)
        self._until_tidy -= 1
        if has_changed or effect.stores or track.results or not self._until_tidy:
            self._settle(track, call)

    def _enter(self, track: Track, activation: Any) -> Call:
        """Each change is sent while the frame that made it is on top, which is how history knows who wrote."""
        if (running := track.running) is not None and self._host.caller(activation) is running:
            # A plain call, which the rest would take far longer to find out.
            below = track.calls[-1]
            if self._limit or not below.effect.stores_last:
                self._read(below, skips_own=below.effect.stores_last)
            call = self._push(track, activation)
            self._update_all(call)
            track.running = activation
            return call
        if self.is_interrupted:
            self._start_again()
        calls, path, depth = track.calls, [], 0
        it = activation
        while it is not None:
            if (known := track.depths.get(id(it))) is not None and not calls[known].has_left:
                depth = known + 1
                break
            path.append(it)
            it = self._host.caller(it)
        while path and depth < len(calls) and calls[depth].activation is path[-1]:
            calls[depth].has_left = False
            depth += 1
            path.pop()
        while len(calls) > depth:
            self._pop(track)
        if calls:
            self._read(calls[-1])
        elif self._limit:
            self.heap.scan()
        while path:
            call = self._push(track, it := path.pop())
            if path:
                self._place(call, *self._host.position(it))
            else:
                self._update_all(call)
        track.running = activation
        return calls[-1]

    def _read(self, call: Call, skips_own: bool = False) -> None:
        """Sends what a call's statement has changed so far."""
        effect = call.effect
        if self._limit and (effect.mutates or len(self._tracks) > 1):
            self.heap.scan()
        if effect.shared if skips_own else effect.stores:
            self._update(call, effect)

    def _show(self, track: Track, frames: Sequence[Frame]) -> tuple[int, dict[int, Frame]]:
        calls, shown, start = track.calls, list[Frame](), 0
        for index, frame in enumerate(frames):
            if len(shown) < len(calls) and calls[len(shown)].activation is frame.activation:
                shown.append(frame)
                start = index + 1
        while len(calls) > len(shown):
            self._pop(track)
        self._catch_up()
        if shown and calls[-1].line != shown[-1].line:
            self._place(calls[-1], shown[-1].line, shown[-1].column)
        for frame in frames[start:]:
            self._place(self._push(track, frame.activation), frame.line, frame.column)
        track.running = None
        return track.id, {call.id: frame for call, frame in zip(calls, [*shown, *frames[start:]], strict=True)}

    def _withdraw(self) -> None:
        for track in self._tracks.values():
            while track.calls and not track.calls[-1].body.is_recorded:
                self._pop(track)
                track.running = None
        self._settle()

    def _keep_tracks(self, keys: Collection[Hashable]) -> None:
        for key in [key for key in self._tracks if key not in keys]:
            track = self._tracks.pop(key)
            while track.calls:
                self._pop(track)
            self._release_results(track)
            if track.id:
                self._stream.add().destroy_stack.stack = track.id
            track.clear()
        self._settle()

    def _catch_up(self) -> None:
        self.heap.scan()
        for module in self.modules.values():
            if module.namespace is not None and (type(module.namespace) is not dict or not self._limit):
                module.refresh(self.heap)
        for call in self._calls():
            self._update_all(call)
        self._settle()

    def _push(self, track: Track, activation: Any) -> Call:
        stream, body = self._stream, self._host.body(activation)
        if not track.is_main and not track.id:
            create = stream.add().create_stack
            create.name = name_for(track.name)
            create.id = track.id = stream.new_id()
        routine, source = body.routine, body.routine.source
        module = self.modules.get(source)
        if module is None or module.is_idle or module.namespace is not body.namespace:
            module = self._follow(source, body.namespace)
        frame = stream.push_held(routine.id or source.symbol(routine, stream), track.id)
        variables = module.variables if routine is source.top_level else Variables(self.heap, frame)
        track.depths[id(activation)] = len(track.calls)
        track.calls.append(call := Call(frame, frame - stream.first_id, activation, body, variables, module))
        return call

    def _place(self, call: Call, line: int, column: int) -> None:
        self._update_all(call)
        self._settle()
        call.line, call.effect = line, call.effects.get(line, _ANY)
        self._stream.advance(call.id, line, column)

    def _pop(self, track: Track) -> None:
        call = track.calls.pop()
        del track.depths[id(call.activation)]
        self._stream.pop_held(call.id)
        self.heap.dead.append(call)
        if self._limit and call.variables.owner == call.id:
            for shadow in call.variables.shadows():
                self.heap.release(shadow)

    def _update(self, call: Call, effect: Effect) -> None:
        """Reads some of a frame's variables, also in the other frames that have them."""
        if effect.names is None:
            self._update_all(call)
        else:
            call.variables.update_some(self._variables(call.activation), effect.names)
        if effect.shared:
            for other in self._calls():
                if other is not call and (names := [name for name in effect.shared if name in other.body.shared]):
                    other.variables.update_some(self._variables(other.activation), names)

    def _update_all(self, call: Call) -> None:
        variables = call.variables
        if variables is not call.module.variables:
            # The names are copied, as another thread may change them meanwhile.
            present = self._variables(call.activation)
            variables.update_some(present, {**variables.known, **present} if variables.known else [*present])
        elif not self._limit and len(call.body.namespace) != len(variables.known):
            call.module.refresh(self.heap)

    def _follow(self, source: Source, namespace: Mapping[str, Any]) -> Module:
        module = self.modules.get(source)
        if module is None:
            module = self.modules[source] = Module(self.heap, source.top_level.id, source.is_library)
        module.is_idle = False
        if module.namespace is not namespace:
            module.namespace = namespace
            self.heap.scanner.remove(module)
            if type(namespace) is dict:
                self.heap.scanner.add(module, namespace)
            module.refresh(self.heap)
        return module

    def _settle(self, track: Track | None = None, call: Call | None = None) -> None:
        heap = self.heap
        if track and track.results:
            self._release_results(track)
        if heap.unfinished or heap.orphans:
            heap.settle()
        if heap.is_overgrown or heap.used > 2 * heap.limit:
            heap.trim(self._roots(track), heap.limit if heap.used > 2 * heap.limit else heap.used)
        elif self._until_tidy <= 0:
            self._tidy(track)
        elif call and call.variables.missing and heap.used < heap.limit:
            heap.room -= heap.used
            call.variables.retry()
            heap.settle()

    def _release_results(self, track: Track) -> None:
        while track.results:
            self.heap.release(track.results.pop())

    def _tidy(self, track: Track | None) -> None:
        """Drops the modules that have not run since the last time, and the cycles that nothing reaches."""
        self._until_tidy = _TIDY_EVERY
        followed = [module for module in self.modules.values() if module.namespace is not None]
        busy = {call.module for call in self._calls()}
        watched = {owner for owner, _ in self._watched}
        for module in followed:
            is_spared = module.variables.owner in watched or (not module.is_library and len(followed) <= _MOST_MODULES)
            if module.is_idle and not is_spared:
                module.namespace = None
                self.heap.scanner.remove(module)
                module.variables.blank()
            module.is_idle = module not in busy
        self.heap.trim(self._roots(track), self.heap.used)

    def _calls(self) -> Iterator[Call]:
        return (call for track in self._tracks.values() for call in reversed(track.calls))

    def _roots(self, first: Track | None) -> Iterator[Variables[Shadow]]:
        """Nearest first."""
        for call in *reversed(first.calls if first else ()), *self._calls():
            yield call.variables
        for module in self.modules.values():
            yield module.variables

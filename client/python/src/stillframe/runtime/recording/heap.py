"""The objects that a recording follows, and the bound on how many."""

from collections import deque
from collections.abc import Collection, Hashable, Iterable, Mapping
from types import FunctionType, NoneType
from typing import Any

from stillframe.runtime.definitions import CODE_TYPES, NO_VALUE, Class, Definitions, code_of, name_of, receiver_of
from stillframe.runtime.host import Host
from stillframe.runtime.packing import NOT_CAPTURED, NULL, Built, Packed
from stillframe.runtime.recording.layouts import Layout, named
from stillframe.runtime.recording.parts import Entries, Items, Variables
from stillframe.runtime.recording.scanner import Scanner
from stillframe.runtime.stream import Stream
from stillframe.v1.runtime_pb2 import PACKING_OBJECT
from stillframe.v1.value_pb2 import OBJECT_KIND_MAP, Value

Packing = tuple[object, "Shadow | None"]
"""What to send for a value, and the shadow that its receiver now holds, if it has one."""

_MOST_CACHED = 4096
_NOT_CAPTURED = NOT_CAPTURED, None


class Shadow:
    """One of the program's objects, and the session's copy of it."""

    __slots__ = ("attributes", "fields", "holders", "id", "items", "layout", "ref", "size", "value")

    def __init__(self, heap: "Heap", value: Any, layout: Layout, attributes: dict[Any, Any] | None, size: int) -> None:
        self.id = heap.stream.create_held(layout.kind, layout.symbol)
        """Zero once it is no longer followed."""
        self.ref = Packed(PACKING_OBJECT, self.id - heap.stream.first_id)
        self.value, self.layout, self.size = value, layout, size
        self.holders = 1
        self.attributes = attributes
        self.fields = Variables(heap, self.id) if layout.has_fields else None
        self.items = (Entries if layout.kind == OBJECT_KIND_MAP else Items)(heap, self.id) if layout.base else None

    def refresh(self, heap: "Heap") -> None:
        layout, value = self.layout, self.value
        if layout.dict_slot and (attributes := layout.attributes(value)) is not self.attributes:
            self.attributes = attributes
            heap.scanner.remove(self)
            heap.scanner.add(self, value, attributes)
        size = layout.size(value, self.attributes)
        heap.used += size - self.size
        self.size = size
        if size > heap.limit:
            heap.is_overgrown = True
        else:
            self.fill()

    def fill(self) -> None:
        if self.fields:
            self.fields.update(self.layout.fields(self.value, self.attributes))
        if self.items:
            self.items.update(self.layout.base, self.value)

    def shadows(self) -> Iterable["Shadow"]:
        return *(self.fields.shadows() if self.fields else ()), *(self.items.shadows() if self.items else ())


class Module:
    """The variables of a source. What only a library's reach is not followed."""

    def __init__(self, heap: "Heap", id: int, is_library: bool) -> None:
        self.variables = Variables(heap, id)
        self.is_library = is_library
        self.namespace: Mapping[str, Any] | None = None
        """`None` while it is not followed."""
        self.is_idle = False

    def refresh(self, heap: "Heap") -> None:
        namespace, room = self.namespace or {}, heap.room
        heap.room = 0 if self.is_library else room
        variables = named(namespace) if type(namespace) is dict else dict(namespace)
        self.variables.update(variables if heap.limit else dict.fromkeys(variables, NOT_CAPTURED))
        if self.is_library:
            heap.room = room


class Heap:
    """An object is followed while some recorded variable reaches it, and it is among the nearest `limit` parts.

    Up to twice that many are followed between trims, so that a trim is rare.
    """

    def __init__(self, stream: Stream, host: Host, definitions: Definitions, limit: int) -> None:
        self.stream, self.limit = stream, limit
        self.scanner = Scanner[Shadow | Module]()
        self.used = 0
        self.room = limit
        """How many more parts this statement may start to follow."""
        self.is_overgrown = False
        """Some object alone is over the limit."""
        self.unfinished: deque[Shadow] = deque()
        """Those that are still to be filled."""
        self.orphans: list[Shadow] = []
        """Those that nothing may hold any longer."""
        self.dead: list[Any] = []
        """What was let go of. Its finalizers must run where the stream is not held."""
        self.noted: Collection[str] = host.hidden_names
        """The names whose stores must first go through `note`."""
        self.watched: Collection[tuple[int, str]] = ()
        self.has_written = False
        """Something that a data breakpoint watches may have been written to."""
        self.constants: dict[int, Packed] = {}
        """By the identity of a type, what `pack` gives for all its values."""
        self._host, self._definitions = host, definitions
        self._shadows: dict[int, Shadow] = {}
        self._code: dict[Hashable, Built] = {}
        self._layouts: dict[int, Layout] = {}

    def watch(self, watched: Collection[tuple[int, str]]) -> None:
        self.watched = watched
        self.noted = {*self._host.hidden_names, *(name for _, name in watched)}

    def note(self, owner: int, name: str = "") -> bool:
        """Notes a write to a variable or to any item, and says whether to send it."""
        if self.watched and (owner, name) in self.watched:
            self.has_written = True
        return name not in self._host.hidden_names

    def pack(self, value: Any) -> Packing:
        layout = self._layouts.get(id(type(value))) or self._lay_out(type(value))
        if leaf := layout.leaf:
            return leaf(value), None
        if layout.is_code:
            return self._pack_code(value)
        if not self.limit:
            return _NOT_CAPTURED
        if shadow := self._shadows.get(id(value)):
            shadow.holders += 1
            return shadow.ref, shadow
        if not self.room or (size := layout.size(value, attributes := layout.attributes(value))) > self.room:
            return _NOT_CAPTURED
        layout.symbol = layout.symbol or self._definitions.of_class(Class(layout.type.__name__))
        shadow = self._shadows[id(value)] = Shadow(self, value, layout, attributes, size)
        self.room -= size
        self.used += size
        self.unfinished.append(shadow)
        return shadow.ref, shadow

    def hold(self, value: Any) -> Shadow | None:
        """Keeps following a value that is followed now, until `release`."""
        if shadow := self._shadows.get(id(value)):
            shadow.holders += 1
        return shadow

    def release(self, shadow: Shadow | None) -> None:
        if shadow:
            shadow.holders -= 1
            if not shadow.holders:
                self.orphans.append(shadow)

    def find(self, id: int) -> Shadow | None:
        return next((shadow for shadow in self._shadows.values() if shadow.id == id), None)

    def scan(self) -> bool:
        """Sends what has changed in every object and module that is followed, and says whether anything had."""
        if not (changed := self.scanner.changed()):
            return False
        for owner in changed:
            owner.refresh(self)
        return True

    def settle(self) -> None:
        """Fills the new objects, nearest first, and drops those that nothing holds."""
        unfinished, orphans = self.unfinished, self.orphans
        while unfinished:
            shadow = unfinished.popleft()
            if shadow.layout.can_change:
                self.scanner.add(shadow, shadow.value, shadow.attributes)
            shadow.fill()
        while orphans:
            shadow = orphans.pop()
            if shadow.id and not shadow.holders:
                self._drop(shadow)
        self.room = self.limit

    def trim(self, roots: Iterable[Variables[Shadow]], budget: int) -> None:
        """Keeps what data breakpoints watch, and then what each root reaches in turn, as far as the budget goes."""
        roots, kept = list(roots), set[Shadow]()
        watched = filter(None, (self.find(owner) for owner, _ in self.watched))
        for start in watched, *(root.shadows() for root in roots):
            queue = deque(start)
            while queue:
                shadow = queue.popleft()
                if shadow not in kept and shadow.size <= min(budget, self.limit):
                    budget -= shadow.size
                    kept.add(shadow)
                    queue += shadow.shadows()
        for shadow in [shadow for shadow in self._shadows.values() if shadow not in kept]:
            self._drop(shadow)
        self.room, self.is_overgrown = 0, False
        for parts in *roots, *(parts for shadow in kept for parts in (shadow.fields, shadow.items)):
            if parts:
                parts.repair()
        self.orphans.clear()
        self.room = self.limit

    def _drop(self, shadow: Shadow) -> None:
        self.stream.destroy(shadow.id)
        shadow.id = 0
        del self._shadows[id(shadow.value)]
        self.used -= shadow.size
        if shadow.layout.can_change:
            self.scanner.remove(shadow)
        for parts in shadow.fields, shadow.items:
            for part in parts.shadows() if parts else ():
                self.release(part)
        # Shadows in a cycle must not keep the program's objects until the collector comes.
        self.dead += shadow.value, shadow.attributes, shadow.fields, shadow.items
        shadow.value = shadow.attributes = shadow.fields = shadow.items = None

    def _pack_code(self, value: Any) -> Packing:
        """Building a message costs as much as several statements, so the recent ones are kept."""
        kind, receiver = type(value), None
        key: Hashable
        if kind is FunctionType:
            key = id(value), value.__qualname__, id(value.__code__)
        elif issubclass(kind, type):
            key = id(value), type.__repr__(value)
        elif (bound := receiver_of(value)) is NO_VALUE:
            key = repr(value), id(code_of(value))
        else:
            receiver = None if issubclass(type(bound), CODE_TYPES) else self.pack(bound)[1]
            key = name_of(value), id(code_of(value)), object.__repr__(bound), receiver and receiver.id
        if not (built := self._code.get(key)):
            if len(self._code) >= _MOST_CACHED:
                self._code.clear()
            built = self._code[key] = Built(self._build_code(value, receiver))
        return built, receiver

    def _build_code(self, value: Any, receiver: Shadow | None) -> Value:
        code = self._host.identify(value)
        if isinstance(code, Class):
            return self._definitions.class_value(code)
        is_bound = code.receiver is not NO_VALUE
        text = f"<bound method {code.name} of {object.__repr__(code.receiver)}>" if is_bound else repr(value)
        return self._definitions.callable(code, type(value).__name__, text, receiver.id if receiver else 0)

    def _lay_out(self, kind: type) -> Layout:
        if len(self._layouts) >= _MOST_CACHED:
            self._layouts.clear()
            self.constants.clear()
        layout = self._layouts[id(kind)] = Layout(kind)
        if kind is NoneType or not (layout.leaf or layout.is_code or self.limit):
            self.constants[id(kind)] = NULL if kind is NoneType else NOT_CAPTURED
        return layout

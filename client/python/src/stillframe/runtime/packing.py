"""Writing operations in their packed form."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Final, NamedTuple

from stillframe.runtime.text import name_for
from stillframe.v1.batch_pb2 import Operation
from stillframe.v1.runtime_pb2 import (
    OPCODE_ADVANCE,
    OPCODE_CREATE,
    OPCODE_DELETE,
    OPCODE_DELETE_ENTRY,
    OPCODE_DESTROY,
    OPCODE_OPERATION,
    OPCODE_POP,
    OPCODE_PUSH,
    OPCODE_SPLICE,
    OPCODE_STORE,
    OPCODE_STORE_ENTRY,
    OPCODE_STORE_ITEM,
    PACKING_BOOLEAN,
    PACKING_FLOAT,
    PACKING_INTEGER,
    PACKING_MARKER,
    PACKING_OBJECT,
    PACKING_OPAQUE,
    PACKING_TEXT,
    PACKING_VALUE,
    RunRequest,
)
from stillframe.v1.value_pb2 import MARKER_NOT_CAPTURED, MARKER_NULL, ObjectKind, Opaque, Value
from stillframe.values import Ref, to_value

_MOST_WORDS = 1 << 14


class Shown(NamedTuple):
    """An opaque value."""

    type_name: str
    text: str


class _Marker:
    __slots__ = ()

    def __repr__(self) -> str:
        return "NULL" if self is NULL else "NOT_CAPTURED"


NULL: Final = _Marker()
NOT_CAPTURED: Final = _Marker()


def as_value(packed: object) -> Value:
    """What the session makes of a value that is packed."""
    if type(packed) is _Marker:
        return Value(marker=MARKER_NULL if packed is NULL else MARKER_NOT_CAPTURED)
    if type(packed) is Shown:
        return Value(opaque=Opaque(type_name=name_for(packed.type_name), text=packed.text))
    return to_value(packed)


class Packer(ABC):
    """The batch that is being gathered. A value is `NULL`, `NOT_CAPTURED`, `Shown`, or whatever `to_value` takes."""

    def __init__(self, first_id: int, lock: "threading.RLock") -> None:
        self.lock = lock
        """Hold it from taking an id until its operation is added, since ids must be sent in order."""
        self._first_id, self._ids_taken = first_id, 0
        self._names: dict[object, int] = {}
        self._words: list[int] = []
        self._room: int
        self._begin()

    @abstractmethod
    def flush(self) -> None:
        """Sends the batch."""

    @abstractmethod
    def _set_alarm(self) -> None:
        """Has the batch sent soon."""

    def new_id(self) -> int:
        """An id for something that the next operation creates."""
        with self.lock:
            self._ids_taken += 1
            return self._first_id + self._ids_taken - 1

    def add(self) -> Operation:
        """Adds an empty operation. Fill it in before letting go of `lock`, which is far cheaper than building one."""
        self._make_room()
        self._operations_at.append(len(self._words))
        self._words.append(OPCODE_OPERATION)
        return self._batch.operations.add()

    def apply(self, operation: Operation) -> None:
        with self.lock:
            self.add().CopyFrom(operation)

    def push(self, procedure: int, stack: int = 0) -> int:
        """Pushes a frame with no arguments, and returns its id."""
        with self.lock:
            return self.push_held(procedure, stack)

    def push_held(self, procedure: int, stack: int) -> int:
        """For a caller that holds `lock`."""
        words, first, taken = self._words, self._first_id, self._ids_taken
        if len(words) >= self._room:
            self._make_room()
        words += OPCODE_PUSH, taken, procedure - first, stack - first
        self._ids_taken = taken + 1
        return first + taken

    def advance(self, frame: int, line: int, column: int = 0) -> None:
        with self.lock:
            self.advance_held(frame, line, column)

    def advance_held(self, frame: int, line: int, column: int) -> None:
        """For a caller that holds `lock`."""
        words = self._words
        if len(words) >= self._room:
            self._make_room()
        words += OPCODE_ADVANCE, frame - self._first_id, line, column
        self._kept = len(words)

    def pop(self, frame: int) -> None:
        with self.lock:
            self.pop_held(frame)

    def pop_held(self, frame: int) -> None:
        """For a caller that holds `lock`."""
        words = self._words
        if len(words) >= self._room:
            self._make_room()
        words += OPCODE_POP, frame - self._first_id

    def store(self, owner: int, name: str, value: object) -> None:
        """Stores in a variable of a frame, object, class or module."""
        with self.lock:
            self.store_held(owner, name, value)

    def store_held(self, owner: int, name: str, value: object) -> None:
        """For a caller that holds `lock`."""
        words = self._words
        if len(words) >= self._room:
            self._make_room()
        number = self._names.get(name) or self._intern(name)
        if type(value) is int and -0x3FFF_FFFF < value < 0x3FFF_FFFF:
            words += OPCODE_STORE, owner - self._first_id, number, PACKING_INTEGER, value
        elif value is NOT_CAPTURED:
            words += OPCODE_STORE, owner - self._first_id, number, PACKING_MARKER, MARKER_NOT_CAPTURED
        else:
            packing, word = self._value(value)
            words += OPCODE_STORE, owner - self._first_id, number, packing, word

    def delete(self, owner: int, name: str) -> None:
        with self.lock:
            self._pack(OPCODE_DELETE, owner - self._first_id, self._intern(name))

    def create(self, kind: ObjectKind.ValueType, of_class: int = 0) -> int:
        """Creates an instance, a list or a map, and returns its id."""
        with self.lock:
            if len(self._words) >= self._room:
                self._make_room()
            self._words += OPCODE_CREATE, self._ids_taken, kind, of_class - self._first_id
            self._ids_taken += 1
            return self._first_id + self._ids_taken - 1

    def destroy(self, object: int) -> None:
        self._pack(OPCODE_DESTROY, object - self._first_id)

    def store_item(self, list: int, index: int, value: object) -> None:
        self._pack(OPCODE_STORE_ITEM, list - self._first_id, index, values=(value,))

    def splice(self, list: int, start: int, remove: int, insert: Sequence[object]) -> None:
        self._pack(OPCODE_SPLICE, list - self._first_id, start, remove, len(insert), values=insert)

    def store_entry(self, map: int, key: object, value: object) -> None:
        self._pack(OPCODE_STORE_ENTRY, map - self._first_id, values=(key, value))

    def delete_entry(self, map: int, key: object) -> None:
        self._pack(OPCODE_DELETE_ENTRY, map - self._first_id, values=(key,))

    def keep(self) -> None:
        """Puts all so far beyond the reach of `rewind`."""
        self._kept = len(self._words)

    def rewind(self) -> None:
        """Drops what is unsent since the last `advance` or `keep`, which an exception may have cut short.

        The caller holds `lock`. It may be out of stack, so this calls nothing.
        """
        del self._words[self._kept :]
        while self._operations_at and self._operations_at[-1] >= self._kept:
            del self._operations_at[-1], self._batch.operations[len(self._operations_at) :]
        # What was dropped may have left texts and values, so the next operation must start another batch.
        self._room = 0

    def _pack(self, *words: int, values: Sequence[object] = ()) -> None:
        with self.lock:
            if len(self._words) >= self._room:
                self._make_room()
            start = len(self._words)
            self._words += words
            try:
                for value in values:
                    self._words += self._value(value)
            except (TypeError, ValueError):
                # What the earlier values left in the batch must not be taken for those of later operations.
                del self._words[start:]
                self.flush()
                raise

    def _value(self, value: object) -> tuple[int, int]:
        if type(value) is str:
            self._texts.append(value)
            self._room -= len(value) >> 3
            return PACKING_TEXT, 0
        if type(value) is _Marker:
            return PACKING_MARKER, MARKER_NULL if value is NULL else MARKER_NOT_CAPTURED
        if type(value) is Ref:
            return PACKING_OBJECT, value.id - self._first_id
        if type(value) is int and -0x8000_0000_0000_0000 <= value <= 0x7FFF_FFFF_FFFF_FFFF:
            return PACKING_INTEGER, value
        if type(value) is bool:
            return PACKING_BOOLEAN, int(value)
        if type(value) is float:
            self._batch.floats.append(value)
            return PACKING_FLOAT, 0
        if type(value) is Shown:
            self._value(value.text)
            return PACKING_OPAQUE, self._intern(value.type_name)
        message = value if type(value) is Value else to_value(value)
        self._values.append(message)
        self._room -= message.ByteSize() >> 3
        return PACKING_VALUE, 0

    def _intern(self, name: str) -> int:
        return self._names.setdefault(name, len(self._names))

    def _names_from(self, start: int) -> list[str]:
        return [name_for(name) for name in list(self._names)[start:]] if start < len(self._names) else []

    def _make_room(self) -> None:
        """An empty batch has no room, so that one comparison finds both the first operation and the last."""
        if len(self._words) >= self._room:
            if self._words or self._batch.ByteSize():
                self.flush()
            self._room = _MOST_WORDS
            self._set_alarm()

    def _take(self) -> RunRequest | None:
        """The batch so far, if it says anything."""
        request, batch = self._request, self._batch
        # Ctrl-C may have cut an earlier try short.
        del batch.words[:]
        batch.words.extend(self._words)
        self._begin()
        return request if batch.words or batch.acknowledge or batch.afresh else None

    def _begin(self) -> None:
        self._request = RunRequest()
        self._batch = self._request.batch
        self._texts, self._values = self._batch.texts, self._batch.values
        self._words.clear()
        self._operations_at: list[int] = []
        self._room = self._kept = 0

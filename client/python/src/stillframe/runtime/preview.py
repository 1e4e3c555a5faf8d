"""Showing a value as `repr` would, with work that is bounded by the room for it."""

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from sys import getsizeof
from types import SimpleNamespace
from typing import Any

from stillframe.runtime.attributes import peek, stored
from stillframe.runtime.text import clip

# `repr` refuses an integer of over 4,300 digits.
_LONGEST_INTEGER_BITS = 14_000
_DEEPEST = 40
_LARGEST_SORTED = 1000
_FEW = 16
_SMALL_BYTES = 1000
# By identity, as a metaclass can make its classes unhashable.
_SCALARS = frozenset(map(id, (int, float, bool, str, type(None))))


class _Full(Exception):
    """There is no room for more."""


def preview(value: Any, width: int) -> str:
    """`repr(value)`, cut to a width. Of the program's code it runs only a `__repr__` that someone wrote by hand."""
    if _is_small(value):
        return clip(repr(value), width)
    writer = _Writer(width)
    try:
        writer.value(value)
    except _Full:
        pass
    except RuntimeError:
        # Another thread changed a collection while it was being read.
        writer.pieces.append("…")
    return clip("".join(writer.pieces), width)


def _is_small(value: Any) -> bool:
    """Whether it is a scalar or a few of them, so that `repr` is quick and runs none of the program's code."""
    kind = type(value)
    if id(kind) in _SCALARS:
        return getsizeof(value) < _SMALL_BYTES
    if (kind is not list and kind is not tuple and kind is not dict) or len(value) > _FEW:
        return False
    parts = (*value, *value.values()) if kind is dict else tuple(value)
    return _SCALARS.issuperset(map(id, map(type, parts))) and sum(map(getsizeof, parts)) < _SMALL_BYTES


class _Writer:
    def __init__(self, width: int) -> None:
        self.pieces: list[str] = []
        self._room = width
        self._open: list[int] = []

    def text(self, text: str) -> None:
        self.pieces.append(text)
        self._room -= len(text)
        if self._room < 0:
            raise _Full

    def value(self, value: Any) -> None:
        kind = type(value)
        if kind is int:
            self.text(
                repr(value) if value.bit_length() < _LONGEST_INTEGER_BITS else f"<int of {value.bit_length()} bits>"
            )
        elif kind is str or kind is bytes or kind is bytearray:
            self.text(repr(value[: self._room + 1]))
        elif layout := _layout(value):
            self._compound(value, *layout)
        else:
            self.text(_own_repr(value))

    def _compound(self, value: Any, opening: str, parts: Iterable[Any], write: "_Write", closing: str) -> None:
        if id(value) in self._open or len(self._open) >= _DEEPEST:
            self.text(f"{opening}...{closing}" if len(opening) == 1 else "...")
            return
        self._open.append(id(value))
        self.text(opening)
        for index, part in enumerate(parts):
            if index:
                self.text(", ")
            write(self, part)
        self.text(closing)
        self._open.pop()

    def entry(self, entry: tuple[Any, Any]) -> None:
        self.value(entry[0])
        self.text(": ")
        self.value(entry[1])

    def field(self, field: tuple[str, Any]) -> None:
        self.text(f"{field[0]}=")
        self.value(field[1])


_Write = Callable[[_Writer, Any], None]


def _layout(value: Any) -> tuple[str, Iterable[Any], _Write, str] | None:
    """The opening, parts and closing of a value whose `repr` is a standard one that follows its parts."""
    kind: Any = type(value)
    shower, name = kind.__repr__, kind.__name__
    if shower is list.__repr__:
        return "[", list.__iter__(value), _Writer.value, "]"
    if shower is dict.__repr__:
        return "{", dict.items(value), _Writer.entry, "}"
    if shower is tuple.__repr__:
        return "(", tuple.__iter__(value), _Writer.value, ",)" if tuple.__len__(value) == 1 else ")"
    if kind is set and value:
        return "{", value, _Writer.value, "}"
    if kind is frozenset and value:
        return "frozenset({", value, _Writer.value, "})"
    if kind is deque:
        return "deque([", value, _Writer.value, "])" if value.maxlen is None else f"], maxlen={value.maxlen})"
    if kind is defaultdict:
        return f"defaultdict({_own_repr(value.default_factory)}, {{", value.items(), _Writer.entry, "})"
    if kind in (Counter, OrderedDict) and len(value) > _LARGEST_SORTED:
        return f"{name}({{", value.items(), _Writer.entry, "})"
    if kind is SimpleNamespace:
        return "namespace(", stored(value).items(), _Writer.field, ")"
    if getattr(shower, "__module__", None) == "collections" and issubclass(kind, tuple):
        return f"{name}(", zip(kind._fields, tuple.__iter__(value), strict=False), _Writer.field, ")"
    if _is_generated(shower) and hasattr(kind, "__dataclass_fields__"):
        return f"{kind.__qualname__}(", _dataclass_fields(value), _Writer.field, ")"
    return None


def _is_generated(function: Any) -> bool:
    """Whether `dataclasses` wrote it: from text, and then wrapped against recursion."""
    code = getattr(getattr(function, "__wrapped__", None), "__code__", None)
    return code is not None and code.co_filename.startswith("<")


def _dataclass_fields(value: Any) -> Iterator[tuple[str, Any]]:
    for field in type(value).__dataclass_fields__.values():
        if field.repr and field._field_type.name == "_FIELD":
            try:
                yield field.name, peek(value, field.name)
            except AttributeError:
                # Its `__init__` has not come that far.
                continue


def _own_repr(value: Any) -> str:
    try:
        return str.__str__(repr(value))
    except (Exception, SystemExit) as error:
        return f"<{type(value).__name__} whose repr raised {type(error).__name__}>"

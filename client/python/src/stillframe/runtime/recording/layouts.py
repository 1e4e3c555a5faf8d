"""How the values of each type are recorded. Nothing here runs a `__repr__` whose answer could go out of date."""

from collections import OrderedDict, deque
from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from types import GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any

from stillframe.runtime.attributes import is_special
from stillframe.runtime.definitions import CODE_TYPES
from stillframe.runtime.description import is_literal
from stillframe.runtime.packing import NOT_CAPTURED, NULL, TRUTHS, Packed, Shown
from stillframe.runtime.preview import preview
from stillframe.runtime.text import clip, sendable
from stillframe.v1.value_pb2 import OBJECT_KIND_INSTANCE, OBJECT_KIND_LIST, OBJECT_KIND_MAP

LONGEST_TEXT = 1000
_WIDTH = 200
_SCALARS = (int, float, complex, str, bytes)
_SEQUENCES = (list, tuple, set, frozenset, deque)
_MAPPINGS = (OrderedDict, dict)
# By name, so that none has to be imported.
_STEADY_TEXT = {
    "builtins": "range ellipsis NotImplementedType code generator coroutine async_generator"
    " method_descriptor wrapper_descriptor getset_descriptor member_descriptor",
    "datetime": "date time datetime timedelta timezone",
    "decimal": "Decimal",
    "re": "Pattern Match",
}


class Layout:
    """A type is code, or a leaf, or else has parts to follow."""

    def __init__(self, kind: type) -> None:
        self.type = kind
        self.is_code = issubclass(kind, CODE_TYPES)
        self.base: Any = next((base for base in (*_SEQUENCES, *_MAPPINGS) if issubclass(kind, base)), None)
        """The built-in collection to read it as, whatever it overrides."""
        self.kind = (
            OBJECT_KIND_MAP if self.base in _MAPPINGS else OBJECT_KIND_LIST if self.base else OBJECT_KIND_INSTANCE
        )
        self.slots = _slots(kind)
        slot = next((vars(base)["__dict__"] for base in kind.__mro__ if "__dict__" in vars(base)), None)
        self.dict_slot = slot if type(slot) in (GetSetDescriptorType, MemberDescriptorType) else None
        self.has_fields = bool(self.slots or self.dict_slot)
        self.can_change = self.has_fields or self.base not in (tuple, frozenset)
        self.leaf = None if self.is_code else _leaf(kind, has_parts=bool(self.base or self.has_fields))
        """Gives what to send for a value that has no parts to follow."""
        self.symbol = 0

    def attributes(self, value: Any) -> dict[Any, Any] | None:
        return self.dict_slot.__get__(value) if self.dict_slot else None

    def size(self, value: Any, attributes: dict[Any, Any] | None) -> int:
        """Itself and its parts."""
        items: int = self.base.__len__(value) if self.base else 0
        return 1 + items + len(self.slots) + (0 if attributes is None else dict.__len__(attributes))

    def fields(self, value: Any, attributes: dict[Any, Any] | None) -> dict[str, Any]:
        fields = {} if attributes is None else named(attributes)
        for name, slot in self.slots:
            try:  # noqa: SIM105
                fields[name] = slot.__get__(value)
            except AttributeError:
                pass
        return fields


def named(variables: dict[Any, Any]) -> dict[str, Any]:
    """A copy, as another thread may change it."""
    return {name: value for name, value in list(dict.items(variables)) if type(name) is str}


def key_for(key: Any) -> object:
    """What to send for a dict's key. No two keys that live together get the same."""
    if key is None or type(key) in (int, str, bool) or (type(key) is float and key == key):
        packed = _PLAIN[id(type(key))](key)
        if type(packed) is not Shown:
            return packed
    name = type(key).__name__
    if is_literal(key) and len(text := preview(key, _WIDTH)) < _WIDTH:
        return Shown(name, text)
    is_steady = is_literal(key) or _has_steady_text(type(key))
    return Shown(name, f"{preview(key, _WIDTH)} at {id(key):#x}" if is_steady else sendable(object.__repr__(key)))


def _integer(value: int) -> object:
    return value if value.bit_length() <= LONGEST_TEXT else _cut(value)


def _text(value: str) -> object:
    return value if len(value) <= LONGEST_TEXT and (value.isascii() or sendable(value) == value) else _cut(value)


def _bytes(value: bytes) -> object:
    return value if len(value) <= LONGEST_TEXT else _cut(value)


def _cut(value: Any) -> Shown:
    return Shown(type(value).__name__, preview(value, LONGEST_TEXT))


# By the identity of a type, since hashing one can run its metaclass's code.
_PLAIN: dict[int, Callable[[Any], object]] = {
    id(type(None)): {None: NULL}.get,
    id(bool): TRUTHS.__getitem__,
    id(int): _integer,
    id(float): float,
    id(str): _text,
    id(bytes): _bytes,
    id(Packed): lambda value: NOT_CAPTURED,
}


def _slots(kind: type) -> list[tuple[str, Any]]:
    """Those of a class written in C may hold plain numbers, whose changes would be missed."""
    members = (it for base in kind.__mro__ if "__slots__" in vars(base) for it in vars(base).items())
    slots = [(name, slot) for name, slot in members if type(slot) is MemberDescriptorType and not is_special(name)]
    return [("args", vars(BaseException)["args"]), *slots] if issubclass(kind, BaseException) else slots


def _has_steady_text(kind: type) -> bool:
    names = _STEADY_TEXT.get(str(getattr(kind, "__module__", "")), "")
    return Enum in kind.__mro__ or issubclass(kind, ModuleType) or kind.__name__ in names.split()


def _leaf(kind: Any, has_parts: bool) -> Callable[[Any], object] | None:
    name = sendable(kind.__name__)
    if plain := _PLAIN.get(id(kind)):
        return plain
    if _has_steady_text(kind) or (not has_parts and kind.__repr__ is object.__repr__):
        return lambda value: Shown(name, preview(value, _WIDTH))
    if base := next((base for base in _SCALARS if issubclass(kind, base)), None):
        return lambda value: Shown(name, _text_as(base, value))
    return None if has_parts else lambda value: NOT_CAPTURED


def _text_as(base: Any, value: Any) -> str:
    with suppress(ValueError):
        return clip(base.__repr__(value), _WIDTH)
    return "…"

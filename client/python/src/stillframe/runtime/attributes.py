"""Reading an object's attributes without running its code."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from inspect import getattr_static
from types import GetSetDescriptorType, MemberDescriptorType
from typing import Any

_HEAP_TYPE = 1 << 9


class Unread:
    """Stands for the value of a property, which only its getter knows."""

    def __repr__(self) -> str:
        return "<property, not evaluated>"


def stored(value: Any) -> Mapping[Any, Any]:
    """An object's `__dict__`, unless it has none or computes it."""
    for kind in type(value).__mro__:
        if (slot := vars(kind).get("__dict__")) is not None:
            is_real = type(slot) in (GetSetDescriptorType, MemberDescriptorType)
            return slot.__get__(value) if is_real else {}
    return {}


def peek(value: Any, name: str) -> Any:
    """An attribute's value, or `Unread` if a getter stands in the way. Raises `AttributeError` if there is none."""
    found = getattr_static(value, name)
    kind = type(found)
    is_class = issubclass(type(value), type)
    if not is_class and stored(value).get(name, Unread) is found:
        return found
    if getattr_static(kind, "__get__", None) is None:
        return found
    if issubclass(kind, property | cached_property) or (
        kind.__flags__ & _HEAP_TYPE and kind.__module__ != "collections"
    ):
        return Unread()
    # What is left is built in: slots, functions and the fields of named tuples.
    if is_class and any(name in vars(base) for base in value.__mro__):
        return found.__get__(None, value)
    return found.__get__(value, type(value))


def names_of(value: Any) -> list[str]:
    """As `dir`, without asking the object."""
    classes = (*(value.__mro__ if issubclass(type(value), type) else ()), *type(value).__mro__)
    return [*stored(value), *(name for kind in classes for name in vars(kind))]


class Attributes(Mapping[str, Any]):
    """What an object stores, then its slots and properties."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def __iter__(self) -> Iterator[str]:
        return iter(self._names())

    def __len__(self) -> int:
        return len(self._names())

    def __getitem__(self, name: str) -> Any:
        try:
            return peek(self._value, name)
        except AttributeError:
            return stored(self._value)[name]

    def __setitem__(self, name: str, value: Any) -> None:
        setattr(self._value, name, value)

    def _names(self) -> list[str]:
        value = self._value
        names = [name for name in list(stored(value)) if type(name) is str and not is_special(name)]
        if issubclass(type(value), BaseException):
            names.insert(0, "args")
        for kind in type(value).__mro__:
            for name, member in list(vars(kind).items()):
                if is_special(name):
                    continue
                if issubclass(type(member), property | cached_property):
                    names.append(name)
                elif type(member) is MemberDescriptorType:
                    # A slot that was never assigned is no attribute yet.
                    with suppress(AttributeError):
                        member.__get__(value)
                        names.append(name)
        return list(dict.fromkeys(names))


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")

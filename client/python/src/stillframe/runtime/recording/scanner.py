"""Finding which of many containers have changed.

Lists and dicts have no hooks for that, and `==` would run the program's code and take 1 for True. So the addresses of
all their parts are laid in one row, by calls written in C, and that row is compared with the last.
"""

from collections.abc import Callable, Iterable, Sequence
from ctypes import string_at
from gc import get_referents
from itertools import chain, compress, count
from operator import ne
from typing import Any, Generic, TypeVar

Owner = TypeVar("Owner")

_HEADER, _WORD = tuple.__basicsize__, tuple.__itemsize__


def _addresses(row: tuple[Any, ...]) -> bytes:
    return string_at(id(row) + _HEADER, len(row) * _WORD)


_SPACER = (object(),)
_SPACE = _addresses(_SPACER)


class _Table(Generic[Owner]):
    """Each owner has the same number of sources, and then a spacer."""

    def __init__(self, width: int, read: Callable[..., Iterable[Any]]) -> None:
        self.owners: list[Owner] = []
        self.sources: list[Any] = []
        self.images: list[bytes] = []
        self._places: dict[Owner, int] = {}
        self._width, self._read = width + 1, read

    def add(self, owner: Owner, *sources: Any) -> None:
        self._places[owner] = len(self.owners)
        self.owners.append(owner)
        self.sources += *sources, _SPACER
        self.images.append(_addresses(tuple(self._read(*sources))))

    def remove(self, owner: Owner) -> None:
        """The last one takes its place."""
        if (place := self._places.pop(owner, None)) is None:
            return
        width, last, image = self._width, self.owners.pop(), self.images.pop()
        if last is not owner:
            self._places[last], self.owners[place], self.images[place] = place, last, image
            self.sources[place * width : (place + 1) * width] = self.sources[-width:]
        del self.sources[-width:]

    def update(self, images: list[bytes]) -> list[Owner]:
        changed = [self.owners[place] for place in compress(count(), map(ne, images, self.images))]
        self.images = images
        return changed


class Scanner(Generic[Owner]):
    """An address stands for one value only while that lives, so an owner must keep the parts that it last read."""

    def __init__(self) -> None:
        self._parts = _Table[Owner](2, get_referents)
        # The collector does not visit keys that are strings.
        self._keys = _Table[Owner](1, chain)
        self._image: bytes | None = b""

    def add(self, owner: Owner, value: Any, attributes: dict[Any, Any] | None = None) -> None:
        """Watches a value and its `__dict__`. Read them after this, so that no change falls between."""
        self._parts.add(owner, value, attributes)
        keys = dict.keys(value) if issubclass(type(value), dict) else None
        if attributes is not None:
            self._keys.add(owner, dict.keys(attributes) if keys is None else _Both(keys, dict.keys(attributes)))
        elif keys is not None:
            self._keys.add(owner, keys)
        self._image = None

    def remove(self, owner: Owner) -> None:
        self._parts.remove(owner)
        self._keys.remove(owner)
        self._image = None

    def changed(self) -> Sequence[Owner]:
        """Those that differ from when this was last asked."""
        parts, keys = self._parts, self._keys
        row = get_referents(*parts.sources)
        row += chain.from_iterable(keys.sources)
        image = _addresses(tuple(row))
        if self._image is None:
            self._image = _SPACE.join([*parts.images, *keys.images, b""])
        if image == self._image:
            return ()
        self._image, images, middle = image, image.split(_SPACE), len(parts.owners)
        return list(dict.fromkeys(parts.update(images[:middle]) + keys.update(images[middle:-1])))


class _Both:
    """A chain that can be read again."""

    def __init__(self, *sources: Iterable[Any]) -> None:
        self._sources = sources

    def __iter__(self) -> "chain[Any]":
        return chain(*self._sources)

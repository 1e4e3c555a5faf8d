"""Finding which dicts have changed without reading them, where CPython stamps each with a version (PEP 509)."""

import sys
from ctypes import c_char, c_void_p, sizeof
from itertools import compress
from operator import ne
from typing import Any, Generic, TypeVar

Owner = TypeVar("Owner")

# From 3.13, a store to an attribute can leave the stamp of its `__dict__` as it was.
HAS_STAMPS = sys.version_info < (3, 13)

_SIZE = 8
# A dict ends in its stamp, and the addresses of its keys and values.
_OFFSET = dict.__basicsize__ - 2 * sizeof(c_void_p) - _SIZE
_stamp_at = (c_char * _SIZE).from_address


class Stamps(Generic[Owner]):
    """Each owner has one dict. The newest come first, as they are the likeliest to go next."""

    def __init__(self) -> None:
        self.owners: list[Owner] = []
        self.views: list[Any] = []
        """Of the stamps themselves, so that joining them reads them all."""
        self.image = b""
        # A view does not keep its dict alive.
        self._dicts: list[dict[Any, Any]] = []

    def add(self, owner: Owner, value: dict[Any, Any]) -> None:
        view = _stamp_at(id(value) + _OFFSET)
        self._dicts.insert(0, value)
        self.owners.insert(0, owner)
        self.views.insert(0, view)
        self.image = view.raw + self.image

    def remove(self, owner: Owner) -> None:
        place = self.owners.index(owner)
        del self.owners[place], self.views[place], self._dicts[place]
        self.image = self.image[: place * _SIZE] + self.image[(place + 1) * _SIZE :]

    def update(self, image: bytes) -> list[Owner]:
        """Takes a new image, and returns the owners whose parts of it differ."""
        old, self.image = self.image, image
        return list(compress(self.owners, map(ne, memoryview(old).cast("Q"), memoryview(image).cast("Q"))))

"""Previews agree with `repr`, and log messages and hit counts are read as documented."""

import collections
import dataclasses
import enum
import fractions
import types
import typing

import pytest

from stillframe.runtime import Unable
from stillframe.runtime.preview import preview
from stillframe.runtime.text import Namer
from stillframe.runtime.trigger import hit_test, interpolate


@dataclasses.dataclass
class Point:
    x: object
    hidden: int = dataclasses.field(default=0, repr=False)
    shared: typing.ClassVar[int] = 1


@dataclasses.dataclass
class Custom:
    x: int

    def __repr__(self):
        return "custom"


class Stack(list):
    pass


def cyclic():
    table = {}
    table["list"] = [table]
    table["list"].append(table["list"])
    return table


VALUES = [
    *(None, True, -1, 1.5, 2j, "it's", b"\0", bytearray(b"a"), range(3), int, len),
    *([], (), (1,), (1, 2), {}, set(), {1}, frozenset(), frozenset({1}), {"a": [1, (2,)]}, Stack([1]), cyclic()),
    collections.deque([1]),
    collections.deque([1], maxlen=2),
    collections.defaultdict(list, a=[1]),
    collections.OrderedDict(a=1),
    collections.Counter("abb"),
    collections.namedtuple("Pair", "left right")(1, [2]),
    types.SimpleNamespace(a=1),
    *(Point(Point("x")), Custom(1), enum.Enum("Colour", "RED").RED, fractions.Fraction(1, 2), KeyError("key")),
]


@pytest.mark.parametrize("value", VALUES, ids=lambda value: type(value).__name__)
def test_a_preview_is_the_repr(value):
    assert preview(value, 200) == repr(value)


def test_a_preview_reads_no_more_than_fits():
    seen = []

    class Item:
        def __repr__(self):
            seen.append(self)
            return "item"

    assert preview(Point({"items": [Item()] * 1000}), 30) == "Point(x={'items': [item, item…"
    assert len(seen) == 2


def test_repeated_names():
    assert list(map(Namer(), ["f", "f (2)", "f", "f", ""])) == ["f", "f (2)", "f (3)", "f (4)", "?"]


@pytest.mark.parametrize(
    ("text", "hits"),
    [
        ("", "123456"),
        ("3", "3"),
        ("==3", "3"),
        (" > 4 ", "56"),
        (">=5", "56"),
        ("<2", "1"),
        ("<= 2", "12"),
        ("%3", "36"),
    ],
)
def test_hit_counts(text, hits):
    assert "".join(str(hit) for hit in range(1, 7) if hit_test(text)(hit)) == hits


@pytest.mark.parametrize("text", ["% 0", "-1", "1.5", "> ", "9" * 5000], ids=lambda text: text[:4])
def test_bad_hit_counts(text):
    with pytest.raises(Unable):
        hit_test(text)


def test_log_messages():
    assert interpolate("} {a} and {b{c}} {open", str.upper) == "} A and B{C} {open"

"""The scanner that a recording relies on misses no change, on this version of CPython."""

import random
from collections import OrderedDict, deque

import pytest

from stillframe.runtime.recording.scanner import Scanner


class Plain:
    pass


class Table(dict):
    pass


def attributes(value):
    return getattr(value, "__dict__", None)


def parts(value):
    items = list(value.items()) if isinstance(value, dict) else [] if type(value) is Plain else list(value)
    return items, list((attributes(value) or {}).items())


def change(value, chance):
    if attributes(value) is not None and (type(value) is Plain or chance.random() < 0.5):
        # Often enough for the interpreter to specialize the store.
        value.field = chance.randrange(3)
    elif isinstance(value, dict):
        # A key can be renamed with no change to the values.
        value[chance.choice("abc")] = value.pop(chance.choice("abc"), chance.randrange(2))
    elif value and chance.random() < 0.5:
        value.pop()
    else:
        value.insert(0, chance.randrange(2))


@pytest.mark.parametrize("seed", range(5))
def test_every_change_is_found_and_no_untouched_owner(seed):
    chance, scanner, values = random.Random(seed), Scanner(), {}
    for owner in range(2000):
        value = values[owner] = chance.choice([list, deque, dict, OrderedDict, Table, Plain])()
        scanner.add(owner, value, attributes(value))
        if len(values) > 30:
            scanner.remove(gone := chance.choice(list(values)))
            del values[gone]
        before = {it: parts(values[it]) for it in chance.choices(list(values), k=chance.choice([0, 1, 2, 12]))}
        for it in before:
            change(values[it], chance)
        assert {it for it in before if parts(values[it]) != before[it]} <= set(scanner.changed()) <= set(before)
        assert not scanner.changed()

"""A recording that looks only at what an instruction may have changed misses nothing.

A debug build can also compare everything before every statement, and list what that finds.
"""

import random
import runpy
from itertools import groupby, takewhile
from pathlib import Path

import pytest

from stillframe import Refused
from support.past import NOT_CAPTURED, Moment, timeline, writers

TYPICAL = Path(__file__).parents[2] / "benchmarks/peer/typical.py"
WORKLOADS = [name.removeprefix("run_") for name in runpy.run_path(str(TYPICAL)) if name.startswith("run_")]


def misses_of(program, source):
    listed = program.folder / "misses"
    session = program.record(source, STILLFRAME_TEST_MISSES=str(listed))
    assert not session.describe().gaps
    return session, listed.read_text().splitlines()


@pytest.mark.parametrize("workload", WORKLOADS)
def test_comparing_everything_finds_nothing_more_in_the_standard_library(program, workload):
    source = f"import sys; sys.path.append({str(TYPICAL.parent)!r}); import typical; typical.run_{workload}()"
    assert misses_of(program, source)[1] == []


def test_a_change_that_nothing_foretells_is_found_and_marked_as_late(program):
    source = """
        rows = [0]
        first = iter(__import__("functools").partial(rows.__setitem__, 0, 5), 0)
        def take(source): return next(source)
        take(first)
        pass
    """
    session, misses = misses_of(program, source)
    assert [it.rpartition(": ")[2] for it in misses] == ["[5]"]
    (late,) = [it for it in session.writes("main.rows[0]") if not it.first_sight]
    assert (late.since_statement.location.line, late.found_statement.location.line) == (3, 4)


def test_in_a_large_heap_a_late_change_is_put_on_no_line(program):
    source = """
        class User:
            def __init__(self): self.roles = ["guest"]
        users = [User() for _ in range(20_000)]
        victim = users[7]
        granting = map(victim.roles.__setitem__, [0], ["admin"])
        for _ in granting: pass
        for n in range(200): pass
    """
    session = program.record(source)
    *_, late = reversed(list(session.writes("main.victim.roles[0]")))
    assert (late.value.text, late.HasField("since")) == ("admin", True)
    assert writers(session, "main.victim.roles[0]") == ["first sight", "late"]


LATE_CHANGES = pytest.mark.parametrize(
    ("change", "read", "new"),
    [
        ("victim.roles.__setitem__, [0], ['admin']", "victim.roles[0]", "'admin'"),
        ("victim.roles.append, ['admin']", "len(victim.roles)", "2"),
        ("victim.rights.update, [{'root': 1}]", "'root' in victim.rights", "True"),
        ("setattr, [victim], ['age'], [5]", "victim.age", "5"),
        ("setattr, [victim], ['rank'], [5]", "victim.rank", "5"),
    ],
)
CHANGING = """
    class User:
        def __init__(self): self.roles, self.rights, self.age = ["guest"], {{}}, 4
    victim = User()
    users = [[n] for n in range(20_000)]
    changing = map({change})
    for _ in changing: pass  # changing
    print(flush=True)
    for n in range(200):  # after
        pass
"""


def values_after_the_change(session, read):
    """Each with its moment, newest first."""
    for moment in takewhile(lambda it: it.marker != "changing", Moment(session).backwards()):
        value = moment.watch(read)
        yield NOT_CAPTURED if isinstance(value, Refused) and value.reason == "NOT_CAPTURED" else value, moment


@LATE_CHANGES
def test_between_the_two_ends_of_a_late_change_the_value_is_not_captured(program, change, read, new):
    seen = values_after_the_change(program.record(CHANGING.format(change=change)), read)
    assert [value for value, _ in groupby(value for value, _ in seen)] == [new, NOT_CAPTURED]


@pytest.mark.once
@LATE_CHANGES
def test_nor_is_it_in_a_copy_that_ends_between_them(program, change, read, new):
    session = program.record(CHANGING.format(change=change))
    *_, found = (it for it in session.writes("main.n") if not it.first_sight)
    end = found.position.revision - 1
    for copy in session.fork(revision=end), program.client.import_session(session.export(end), "copy"):
        assert copy.describe().revision == end + 1
        assert {value for value, _ in values_after_the_change(copy, read)} == {NOT_CAPTURED}


def test_a_subscript_that_has_read_a_list_blames_no_line_for_what_it_adds_to_a_defaultdict(program):
    source = """
        import collections
        counts = collections.defaultdict(int)
        users = [[n] for n in range(20_000)]
        for source in users, counts:
            source[7]
        for n in range(200): pass
    """
    assert writers(program.record(source), "main.counts[7]") == ["late"]


PRELUDE = """
import bisect, collections, functools, heapq, operator
class Box: pass
class Slots: __slots__ = "x", "y"
class Key:
    def __init__(self, n): self.n = n
    def __hash__(self): return self.n % 3
    def __eq__(self, other): return type(other) is Key and self.n == other.n
def grow(items, *more):
    items += more
    yield len(items)
l, h, box, slots, inner = list(range({size})), [], Box(), Slots(), [0]
d, s, k = dict.fromkeys(range({size}), 0), set(range({size})), {{Key(n): 0 for n in range(12)}}
q, full = collections.deque(range({size})), collections.deque(range(4), 4)
o, auto = collections.OrderedDict.fromkeys(range(20), 0), collections.defaultdict(int)
box.x = slots.x = Box.shared = 0
box.inner, alias = inner, vars(box)
"""

STATEMENTS = """
l.append(N)|l.insert(I, N)|l[I % len(l)] = N|l += [N, N]|l.extend(n for n in range(I % 3))|l.sort()|l.reverse()
l.append(N); l.pop(I % len(l))|l.append(N); del l[I % len(l)]|l[1:I] = [N]|l.append(N); l.remove(N)|bisect.insort(l, N)
l.sort(key=lambda n: -n)|list(map(l.append, [N, I]))|functools.partial(l.append, N)()|l.append(*[N])|next(grow(l, N))
operator.setitem(l, 0, N)|l.__setitem__(-1, N)|l.append(l.pop())|l.insert(-I, N)
heapq.heappush(h, I % 7)|heapq.heappush(h, N)|h and heapq.heappop(h)|h and heapq.heapreplace(h, I % 7)
d[N] = I|d[I] = N|d.pop(N, 0)|d.pop(I, 0)|d.setdefault(N, I)|d.update({N: 1, I: 2})|d and d.popitem()|d[-1] = d[-2] = N
d[I] = 0; del d[I]|d.update([(N, 0)])|d[float(I)] = N|d[I, -1] = N|d[str(I)] = d.pop(I, 0)
k[Key(I % 15)] = N|k.pop(Key(I % 15), 0)
s.add(N)|s.discard(N)|s.discard(I)|s.update([N, I, N])|s -= {I, N}|s and s.add(s.pop())
s.symmetric_difference_update([N])
q.append(N)|q.appendleft(N)|q and q.pop()|q and q.popleft()|q.rotate(I % 3)|q.extend([N, N])|q.extendleft([N])
full.append(I % 2)|full.append(N)|full.appendleft(N)|full.extend([N])|full[I % 4] = N
o[I] = N|o[I] = 0; o.move_to_end(I)|o[I] = 0; o.move_to_end(I, last=False)
o and o.popitem(last=False)|o and o.popitem()|o.pop(I, 0)
auto[I]|auto[I] += 1|auto.pop(I, 0)
box.x = N|setattr(box, "x", N)|alias["x"] = N|box.__dict__.update(x=N)|object.__setattr__(box, "x", N)
box.inner.append(N)
slots.x = N|Slots.x.__set__(slots, N)|Box.shared = N|globals()["inner"] = box.inner = [N]
"""

WATCHES = [
    *("l", "h", "list(d.items())", "sorted(s)", "[(key.n, n) for key, n in k.items()]", "list(q)", "list(full)"),
    *("list(o.items())", "list(auto.items())", "box.x", "alias['x']", "box.inner", "inner", "slots.x", "box.shared"),
]
# Short enough to be shown whole, and different for any other state.
STATE = f"sum(n * ord(c) for n, c in enumerate(repr([{', '.join(WATCHES)}]), 1))"


@pytest.mark.parametrize(("seed", "size"), [(1, 1), (2, 20), (3, 126), pytest.param(4, 200, marks=pytest.mark.once)])
def test_the_past_of_a_generated_program_is_what_python_had(program, seed, size):
    chance, prelude = random.Random(seed), PRELUDE.format(size=size)
    kinds = STATEMENTS.strip().replace("\n", "|").split("|")
    # Every kind of statement comes once, and then any.
    kinds = chance.sample(kinds, len(kinds)) + chance.choices(kinds, k=60)
    lines = [it.replace("N", str(chance.randrange(300))).replace("I", str(chance.randrange(24))) for it in kinds]
    variables, expected = {}, []
    exec(prelude, variables)
    for line in lines:
        expected.append(eval(STATE, variables))
        exec(line, variables)

    session, misses = misses_of(program, prelude + "".join(f"{it}  # {n}\n" for n, it in enumerate(lines)) + "pass")
    assert misses == []
    before = {}
    for moment in timeline(session):
        before.setdefault(moment.marker, moment)
    for number, state in enumerate(expected):
        assert before[str(number)].watch(STATE) == str(state), f"after `{lines[number - 1]}`"

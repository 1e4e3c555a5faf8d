"""Following a value back to the statement that made it, by what CPython says that each statement reads."""

from textwrap import indent

import pytest

from stillframe.v1 import origin_pb2 as origin
from stillframe.v1.frame_pb2 import Frame
from stillframe.v1.place_pb2 import Place
from stillframe.v1.questions_pb2 import TraceLineRequest
from support.daemon import Daemon
from support.program import Program, line_of, marker_of

PRELUDE = """
import asyncio, collections, dataclasses, functools, json
from settings import RATE  # import

class Box:
    def __init__(self, held=None):
        self.held = held  # init
    def put(self, new):
        self.held = new  # put
    def hidden(self, value):
        return self.__inner(value)  # hidden
    def __inner(self, value):
        return value  # inner
    def __getitem__(self, key):
        return self.held  # getitem
    def __iter__(self):
        yield self.held  # iter
    def get(self):
        return self.held  # get
    def itself(self):
        return self  # itself
    @property
    def twice(self):
        return self.held * 2  # twice
    @classmethod
    def of(cls, held):
        return cls(held)  # of
    @staticmethod
    def same(value):
        return value  # same

class Crate(Box):
    def __init__(self, held):
        super().__init__(held)  # super

class Chest(Box):
    def __init__(self, *arguments, **named):
        Box.__init__(self, *arguments, **named)  # chest

@dataclasses.dataclass
class Point:
    x: int
    y: int = 0

@dataclasses.dataclass(frozen=True)
class Frozen:
    x: int

def guarded(value):
    try:
        return echo(value)  # guarded
    finally:
        value = None  # finally

Pair = collections.namedtuple("Pair", "left right")

EVERYTHING = globals()
SHARED = [RATE]  # shared

class Endless:
    def __getitem__(self, key):
        return self  # endless

def usual(value=0):
    return value  # usual

def gather(*rest):
    return rest  # gather

def echo(value):
    return value  # echo

def pick(a, b=70, *, c=80):
    return a, b, c  # pick

def passing(function):
    @functools.wraps(function)
    def wrapper(*arguments, **named):
        return function(*arguments, **named)  # wrapper
    return wrapper

@passing
def second(a, b):
    return b  # second

def each(items):
    for item in items:  # each
        yield item  # yield

def again(items):
    yield from each(items)  # again

def rows():
    return [501, 502]  # rows

async def later(value):
    await asyncio.sleep(0)
    return value  # later

async def waiting(results):
    value = 47  # made
    got = await later(value)  # await
    results.append(got)  # waited
"""

MADE, UNKNOWN = origin.ORIGIN_END_MADE, origin.ORIGIN_END_UNKNOWN
# Each has the statements that leave a value in `x`, the lines that it came by, how that ends, and the leads.
CASES = {
    "copies": ("a = n + 1  # 1\nb = a  # 2\nx = b  # 3", "3 2 1", MADE, {"n": "6"}),
    "operands": (
        "x = echo(n) * echo(n + 1) + len(str(n))  # 1",
        "1",
        MADE,
        {"echo(n)": "6", "echo(n + 1)": "7", "n": "6"},
    ),
    "same_value_in_a_local": ("x = 1  # 1\na = 1  # 2\nx = a  # 3", "3 2", MADE, {}),
    "same_value_in_a_field": ("b = Box(1)\na = 1  # 1\nb.held = a  # 2\nx = b.held  # 3", "3 2 1", MADE, {}),
    "same_value_in_an_entry": ("d = {'k': 1}\na = 1  # 1\nd['k'] = a  # 2\nx = d['k']  # 3", "3 2 1", MADE, {}),
    "same_value_in_an_item": ("s = [1, 1]\na = 1  # 1\ns[-1] = a  # 2\nx = s[1]  # 3", "3 2 1", MADE, {}),
    "same_value_in_a_global": ("global G\nG = 1\na = 1  # 1\nG = a  # 2\nx = G  # 3", "3 2 1", MADE, {}),
    "store_that_fails": (
        "t = Frozen(1)  # 1\ntry:\n    t.x = 1\nexcept AttributeError:\n    pass\nx = t.x  # 2",
        "2 1",
        MADE,
        {},
    ),
    "swap": ("a = 1  # 1\nx = 2\na, x = x, a  # 2", "2 1", MADE, {}),
    "two_on_a_line": ("a = 1\nb = 1  # 1\na = b; x = a  # 2", "2 1", MADE, {}),
    "chained": ("a = 3  # 1\nb = x = a  # 2", "2 1", MADE, {}),
    "argument_and_result": ("a = 1  # 1\nx = echo(a)  # 2", "2 echo 2 1", MADE, {}),
    "nested_calls": ("a = 1  # 1\nx = echo(Box.same(a))  # 2", "2 echo 2 same 2 1", MADE, {}),
    "equal_arguments": ("a = 0\nb = 0  # 1\n_, x, _ = pick(a, b)  # 2", "2 pick 2 1", MADE, {}),
    "keyword": ("a = 0  # 1\n*_, x = pick(0, c=a)  # 2", "2 pick 2 1", MADE, {}),
    "default": ("x = pick(1)[1]  # 1", "1 pick 1", MADE, {}),
    "decorated": ("a = 0  # 1\nx = second(0, a)  # 2", "2 wrapper second wrapper 2 1", MADE, {}),
    "decorated_keyword": ("a = 0  # 1\nx = second(0, b=a)  # 2", "2 wrapper second wrapper 2 1", MADE, {}),
    "long_statement": (
        "a = 1  # 1\nx = second(  # 2\n    echo(1),\n    echo(a),  # 3\n)",
        "2 wrapper second wrapper 2 echo 3 1",
        MADE,
        {},
    ),
    "constructor": ("a = 1  # 1\nb = Crate(a)  # 2\nx = b.held  # 3", "3 init super 2 1", MADE, {}),
    "spread_arguments": ("a = 1  # 1\nb = Chest(held=a)  # 2\nx = b.held  # 3", "3 init chest 2 1", MADE, {}),
    "private_method": ("a = 1  # 1\nx = Box().hidden(a)  # 2", "2 hidden inner hidden 2 1", MADE, {}),
    "receiver": ("b = Box()  # 1\nx = b.itself()  # 2", "2 itself 2 1", MADE, {}),
    "receiver_of_a_held_method": ("m = Box().itself\nx = m()  # 1", "1 itself 1", UNKNOWN, {}),
    "gathered": ("x = gather(n, 2)  # 1", "1 gather 1", MADE, {"n": "6"}),
    "own_items": ("a = 1  # 1\nb = Box(a)  # 2\nx = b['k']  # 3", "3 getitem init 2 1", MADE, {}),
    "own_loop": ("a = 1  # 1\nb = Box(a)  # 2\nfor x in b:  # 3\n    pass", "3 iter init 2 1", MADE, {}),
    "class_method": ("a = 1  # 1\nx = Box.of(a).held  # 2", "2 init of 2 1", MADE, {}),
    "method": ("b = Box()\na = 1  # 1\nb.put(a)  # 2\nx = b.held  # 3", "3 put 2 1", MADE, {}),
    "method_by_its_class": ("b = Box()\na = 1  # 1\nBox.put(b, a)  # 2\nx = b.held  # 3", "3 put 2 1", MADE, {}),
    "property": ("b = Box(4)\nx = b.twice  # 1", "1 twice", MADE, {"self.held": "4"}),
    "dataclass": ("a = 0\nb = 0  # 1\np = Point(a, b)  # 2\nx = p.y  # 3", "3 2 1", MADE, {}),
    "named_tuple": ("a = 0\nb = 0  # 1\np = Pair(a, b)  # 2\nx = p.right  # 3", "3 2 1", MADE, {}),
    "dataclass_keyword": ("a = 0  # 1\np = Point(y=0, x=a)  # 2\nx = p.x  # 3", "3 2 1", MADE, {}),
    "dataclass_default": ("a = 0\np = Point(a)  # 1\nx = p.y  # 2", "2 1", MADE, {"a": "0"}),
    "display": ("a = 1  # 1\nd = {'j': [1], 'k': [1, a]}  # 2\nx = d['k'][1]  # 3", "3 2 1", MADE, {}),
    "shifted": ("s = [1]\na = 1  # 1\ns.append(a)  # 2\ns.insert(0, 5)\ns.pop(1)\nx = s.pop()  # 3", "3 2 1", MADE, {}),
    "sorted_in_place": ("a = 9  # 1\ns = [a, 3]  # 2\ns.sort()  # 3\nx = s[1]  # 4", "4 3 2 1", MADE, {}),
    "get": ("a = 9  # 1\nd = {'k': a}  # 2\nx = d.get('k', 0)  # 3", "3 2 1", MADE, {}),
    "get_default": ("a = 9  # 1\nd = {}\nx = d.get('k', a)  # 2", "2 1", MADE, {}),
    "key_from_a_call": ("a = 9  # 1\nd = {}\nd[echo('k')] = a  # 2\nx = d[echo('k')]  # 3", "3 2 1", MADE, {}),
    "greatest": ("a = 9  # 1\nx = max(n, a)  # 2", "2 1", MADE, {}),
    "loop": ("a = 9  # 1\ns = [3, a]  # 2\nfor x in s:  # 3\n    pass", "3 2 1", MADE, {}),
    "loop_over_pairs": (
        "a = 9  # 1\nd = {'k': a}  # 2\nfor _, (_, x) in enumerate(d.items()):  # 3\n    pass",
        "3 2 1",
        MADE,
        {},
    ),
    "loop_over_a_result": ("for x in rows():  # 1\n    rows()", "1 rows", MADE, {}),
    "loop_over_a_range": ("for x in range(n):  # 1\n    pass", "1", MADE, {"n": "6"}),
    "generator": ("s = [3, 4]  # 1\nfor x in again(s):  # 2\n    pass", "2 again yield each 1", MADE, {}),
    "held_generator": ("s = [3, 4]  # 1\ng = each(s)\nx = next(g)  # 2", "2 yield each 1", MADE, {}),
    "coroutine": ("s = []\nasyncio.run(waiting(s))\nx = s[0]  # 1", "1 waited await later await made", MADE, {}),
    "choice": ("a = 1  # 1\nx = a if n else 2  # 2", "2 1", MADE, {}),
    "choice_of_a_constant": ("a = 0\nx = a or 2  # 1", "1", MADE, {}),
    "return_through_finally": ("x = guarded(n + 1)  # 1", "1 finally echo guarded 1", MADE, {"n": "6"}),
    "new_object_in_a_global": ("x = SHARED[0]  # 1", "1 shared import rate", MADE, {}),
    "imported": ("x = RATE  # 1", "1 import rate", MADE, {}),
    "c_code": (
        "t = '[5]'\ns = json.scanner.c_make_scanner(json.JSONDecoder())(t, 0)[0]  # 1\nx = s[0]  # 2",
        "2 1",
        MADE,
        {"t": "'[5]'"},
    ),
    "comprehension": ("s = [1, 2]\nt = [it * 2 for it in s]  # 1\nx = t[1]  # 2", "2 1", MADE, {"s": "[1, 2]"}),
    "keyword_beside_a_copy": (
        "d = {'a': 6}\nc = dict(d, b=n)  # 1\nx = c['b']  # 2",
        "2 1",
        UNKNOWN,
        {"n": "6", "d['a']": "6"},
    ),
    "keyword_of_an_update": (
        "c = {}\nv = n + 1  # 1\nc.update({'a': 1}, b=v)  # 2\nx = c['b']  # 3",
        "3 2 1",
        MADE,
        {"n": "6"},
    ),
    "spread_into_a_dict": (
        "d = {'b': n + 1}  # 1\nc = dict({'a': 1}, **d)  # 2\nx = c['b']  # 3",
        "3 2 1",
        MADE,
        {"n": "6"},
    ),
    "second_pop": ("s = [n + 1]  # 1\ns.append(2)\nb, x = s.pop(), s.pop()  # 2", "2 1", MADE, {"n": "6"}),
    "method_named_as_a_dicts": ("d = {6: n + 1}  # 1\nb = Box(n)\nx = d.get(b.get())  # 2", "2 1", MADE, {"n": "6"}),
    "default_beside_an_argument": ("z = 0\nx = [usual(), usual(z)][0]  # 1", "1 usual 1", UNKNOWN, {"z": "0"}),
    "endless_items": (
        "e = Endless()\nx = e[0][0][0][0][0][0][0][0][0][0][0][0]  # 1",
        "1",
        UNKNOWN,
        {"__getitem__()": "Endless()"},
    ),
    "branch_not_taken": ("x = 1  # 1\nif not n: x = 2", "1", MADE, {}),
    "equal_choices": ("a = b = 1\nx = a if n else b  # 1", "1", UNKNOWN, {"a": "1", "b": "1"}),
    "equal_items": ("s = [1, 1]\nfor x in s:  # 1\n    pass", "1", UNKNOWN, {"s[0]": "1", "s[1]": "1"}),
    "rebound_list": ("s = [0, 1]\nfor x in s:  # 1\n    s = [1]", "1", UNKNOWN, {"s": "[1]"}),
    "branch_with_the_same_value": ("x = 1  # 1\nif n: x = 1", "1", UNKNOWN, {}),
    "caught": ("try:\n    1 / 0\nexcept ZeroDivisionError as e:  # 1\n    x = e  # 2", "2 1", UNKNOWN, {}),
}


@pytest.fixture(scope="module")
def recorded(binary, tmp_path_factory):
    """One program, with a function for each case."""
    daemon = Daemon(binary, tmp_path_factory.mktemp("home"))
    program = Program(daemon, tmp_path_factory.mktemp("program").resolve())
    try:
        program.write("RATE = 20  # rate", "settings.py")
        body = lambda name: indent(f"{CASES[name][0]}\nreturn  # end of {name}", "    ")  # noqa: E731
        cases = "".join(f"\ndef case_{name}(n):\n{body(name)}\ncase_{name}(6)\n" for name in CASES)
        yield program, program.record(PRELUDE + cases)
    finally:
        program.close()
        daemon.kill()


def test_each_way_that_a_value_moves_is_followed_and_nothing_is_guessed(recorded):
    program, session = recorded
    found = {}
    for name in CASES:
        (run,) = session.call(TraceLineRequest(file="main.py", line=line_of(program.file, f"end of {name}"))).runs
        answer = session.call(origin.FindOriginRequest(place=Place(expression="x"), at=run.spot.position))
        lines = " ".join(marker_of(Frame(file=it.spot.file, location=it.spot.location)) for it in answer.steps)
        found[name] = (lines, answer.end, {it.name: it.value.shown.text for it in answer.leads})
    assert found == {name: case[1:] for name, case in CASES.items()}


def test_a_new_object_shows_with_its_parts_at_each_step(program):
    session = program.record("""
        def keep(items):
            kept = items
            return kept  # end
        keep([1, {"a": 2}])
    """)
    (run,) = session.call(TraceLineRequest(file="main.py", line=line_of(program.file, "end"))).runs
    answer = session.call(origin.FindOriginRequest(place=Place(expression="kept"), at=run.spot.position))
    assert [(it.name, it.value.shown.text, it.passage) for it in answer.steps] == [
        ("kept", "[1, {'a': 2}]", origin.PASSAGE_STORED),
        ("items", "[1, {'a': 2}]", origin.PASSAGE_PASSED),
    ]
    (write,) = session.at(run.spot.position).writes(Place(frame=run.spot.frame, expression="items"))
    assert write.value.shown.text == "[1, {'a': 2}]"

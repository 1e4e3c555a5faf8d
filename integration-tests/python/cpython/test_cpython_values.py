"""Looking at a Python program's variables, and changing them."""

import pytest

from stillframe import Ref, Refused, Target
from stillframe.v1.common_pb2 import Page, SymbolRef
from stillframe.v1.debugger_pb2 import EvaluateRequest
from stillframe.v1.place_pb2 import Place
from stillframe.v1.runtime_pb2 import PURPOSE_HOVER, PURPOSE_REPL
from stillframe.v1.services_pb2_grpc import DebugServiceStub
from stillframe.v1.variable_pb2 import ListVariablesRequest
from support.program import shown

SCOPES = """
    rate = 3

    class Account:
        def __init__(self):
            self.history, self.limits = [1, 2], {"day": 5}

        def post(self, amount):
            fee = 1
            def charge(times):
                total = fee * times
                return total * rate  # stop
            print(charge(2), fee, amount, self.history, self.limits)

    Account().post(10)
"""


def assign_part(program, owner, name, value):
    """As an IDE does: with the place that it listed, and the step that it was given."""
    (variable,) = (variable for variable in program.session.variables(owner) if variable.name == name)
    place = Place(path=[variable.step])
    place.MergeFrom(owner)
    return shown(program.debugger.assign(place, value, program.top.id))


def test_locals_closure_receiver_module_and_builtins(program):
    program.run_to(SCOPES, "stop")
    charge, post, module = program.frames
    assert program.variables(charge) == {"times": "2", "total": "2"}
    assert program.variables(Ref(charge.environment)) == {"fee": "1"}
    assert program.variables(post.receiver) == {"history": "[1, 2]", "limits": "{'day': 5}"}
    assert program.variables(post).keys() == {"self", "amount", "fee", "charge"}
    variables = program.variables(Place(scope=SymbolRef(path="main")))
    assert variables == program.variables(module)
    assert (variables["rate"], variables["Account"]) == ("3", "<class '__main__.Account'>")
    assert program.variables(Place(scope=SymbolRef(id=0)))["len"] == "<built-in function len>"


def test_assigning_to_parts_reaches_the_real_variables(program):
    program.run_to(SCOPES, "stop")
    charge, post, _ = program.frames
    history, limits = (
        Place(object=it.value.object.id) for it in program.session.variables(Ref(post.receiver.object.id))
    )
    assert assign_part(program, Place(frame=charge.id), "total", "total + 5") == "7"
    assert assign_part(program, Place(object=charge.environment), "fee", "8") == "8"
    assert assign_part(program, Place(frame=post.id), "amount", "'ten'") == "'ten'"
    assert assign_part(program, Place(scope=SymbolRef(path="main")), "rate", "100") == "100"
    assert assign_part(program, history, "[1]", "None") == "None"
    assert assign_part(program, limits, "['day']", "6") == "6"
    assert program.run_on() == "700 8 ten [1, None] {'day': 6}\n"


def test_assigning_to_expressions_reaches_the_real_variables(program):
    program.run_to(SCOPES, "stop")
    charge, post, _ = program.frames
    program.debugger.assign("rate", "10", charge.id)
    program.debugger.assign("self.history", "[0, 0, 0]", post.id)
    program.debugger.assign("self.history[1:]", "[amount]", post.id)
    # The frame that stopped shares this variable, and must not put its older value back.
    program.debugger.assign("fee", "9", post.id)
    assert program.run_on() == "20 9 10 [0, 10] {'day': 5}\n"


def test_an_assignment_that_cannot_be_made_fails(program):
    program.run_to("pair = (1, 2)\npass  # stop", "stop")
    with pytest.raises(Refused, match="TypeError"):
        assign_part(program, Place(object=program.value("pair").object.id), "[0]", "5")
    with pytest.raises(Refused, match="not a variable"):
        program.debugger.assign("1 + 1", "2", program.top.id)


def test_the_console_runs_statements(program):
    program.run_to(SCOPES, "stop")
    assert program.show("[total + n for n in range(times)]") == "[2, 3]"
    assert not program.value("import math; total = math.factorial(4)", PURPOSE_REPL).WhichOneof("kind")
    assert program.variables()["total"] == "24"
    assert shown(program.debugger.evaluate("rate")) == "3"
    for expression, error in ("nothing", "NameError"), ("total = 1", "SyntaxError"), ("exit()", "SystemExit"):
        with pytest.raises(Refused, match=error):
            program.value(expression)
    assert program.run_on().startswith("72 ")


def test_nested_code_in_the_console_sees_and_makes_changes(program):
    program.run_to("g = h = 1\ndef f(x):\n    print(x, g, 'h' in globals())  # stop\nf(1)", "stop")
    program.value("x = 5; doubled = [x * 2 for _ in 'ab']", PURPOSE_REPL)
    assert program.show("doubled") == "[10, 10]"
    assert program.show("[x := x + n for n in (1, 2)]") == "[6, 8]"
    program.value("g = (lambda: x)()", PURPOSE_REPL)
    program.value("del h", PURPOSE_REPL)
    assert program.run_on() == "8 8 False\n"


def test_breakpoints_do_not_fire_in_an_evaluation(program):
    program.run_to("def f():\n    return 7  # f\nf()", "f")
    assert program.show("f()") == "7"


def test_an_endless_evaluation_is_given_up_when_its_caller_is(program):
    program.run_to("def spin():\n    print('spinning', flush=True)\n    while True: pass\npass  # stop", "stop")
    request = EvaluateRequest(session=program.session.key, frame=program.top.id, expression="spin()")
    target = Target.from_home(program.daemon.home)
    with target.channel() as channel:
        call = DebugServiceStub(channel).Evaluate.future(request, metadata=target.metadata())
        assert program.read_line() == "spinning"
        call.cancel()
        assert program.show("1 + 1") == "2"


def test_looking_and_hovering_run_no_getter(program):
    source = """
        import collections, functools
        calls = 0
        def count(*_):
            global calls
            calls += 1
            return 1
        class Lazy:
            __get__ = count
        class Meter:
            __slots__ = ("unit", "unset", "__dict__")
            reading = property(count)
            cached = functools.cached_property(count)
            lazy = Lazy()
            __class__ = property(count)
            __getattr__ = __dir__ = __len__ = __getitem__ = count
        meter = Meter()
        meter.unit, meter.parts = "kWh", {"a": [1, 2]}
        table = collections.defaultdict(count)
        pass  # stop
    """
    program.run_to(source, "stop")
    unread = "<property, not evaluated>"
    parts = {"parts": "{'a': [1, 2]}", "unit": "'kWh'", "reading": unread, "cached": unread}
    assert program.variables(program.value("meter", PURPOSE_HOVER)) == parts
    hovers = "meter.parts['a'][-1]", "meter.unit", "meter.reading", "meter.reading.real", "meter.lazy"
    assert [program.show(it, PURPOSE_HOVER) for it in hovers] == ["2", "'kWh'", unread, unread, unread]
    for expression in "count()", "meter.missing", "meter[0]", "table['key']":
        with pytest.raises(Refused):
            program.value(expression, PURPOSE_HOVER)
    assert program.debugger.complete("meter.reading.", program.top.id) == []
    assert program.debugger.complete("meter.re", program.top.id) == ["reading"]
    assert (program.show("calls"), program.show("meter.reading"), program.show("calls")) == ("0", "1", "1")


def test_completions(program):
    program.run_to(SCOPES, "stop")
    charge, post, _ = program.frames
    assert program.debugger.complete("1 + t", charge.id) == ["times", "total", "try", "tuple", "type"]
    assert program.debugger.complete("len(self.", post.id) == ["history", "limits", "post"]
    assert program.debugger.complete("x[self.history.app", post.id) == ["append"]


def test_large_and_endless_values_have_bounded_previews(program):
    source = """
        import dataclasses
        @dataclasses.dataclass
        class Node:
            next: object
        big, text, huge = list(range(1_000_000)), "x" * 10_000_000, 10 ** 10_000
        cycle = Node(None)
        cycle.next = cycle
        chain = None
        for _ in big:
            chain = Node(chain)
        pass  # stop
    """
    program.run_to(source, "stop")
    variables = program.variables()
    assert max(map(len, variables.values())) == 200
    assert variables["big"].startswith("[0, 1, 2, ")
    assert variables["chain"].startswith("Node(next=Node(next=")
    assert (variables["cycle"], variables["huge"]) == ("Node(next=...)", "<int of 33220 bits>")

    big = program.value("big").object
    page = program.session.call(ListVariablesRequest(place=Place(object=big.id), page=Page(start=999_990, limit=100)))
    assert (big.length, len(page.variables)) == (1_000_000, 10)
    assert (page.variables[-1].name, shown(page.variables[-1].value)) == ("[999999]", "999999")

    node = program.value("cycle")
    for _ in range(50):
        (field,) = program.session.variables(Ref(node.object.id))
        node = field.value
    assert shown(node) == "Node(next=...)"


def test_keys_have_names_of_their_own(program):
    source = """
        class Same:
            def __repr__(self): return "same"
        keys = [1, "1", (1, "1"), Same(), Same(), float("nan"), float("nan"), "k" * 500 + "a", "k" * 500 + "b"]
        table = {key: index for index, key in enumerate(keys)}
        pass  # stop
        print(list(table.values()))
    """
    program.run_to(source, "stop")
    table = program.value("table")
    names = list(program.variables(table))
    assert (len(names), names[:5]) == (9, ["[1]", "['1']", "[(1, '1')]", "[same] #3", "[same] #4"])
    assign_part(program, Place(object=table.object.id), "[same] #4", "'this'")
    assert program.run_on() == "[0, 1, 2, 3, 'this', 5, 6, 7, 8]\n"


def test_values_that_are_hard_to_show(program):
    source = r"""
        class Broken:
            def __repr__(self): raise RuntimeError
        class Odd:
            def __repr__(self): return "\ud800"
        broken, odd, größe = Broken(), Odd(), "世界💥"
        globals()[5] = "not a name"
        pass  # stop
    """
    program.run_to(source, "stop")
    variables = program.variables()
    assert [variables[name] for name in ("broken", "odd", "größe", "5")] == [
        "<Broken whose repr raised RuntimeError>",
        "\\ud800",
        "'世界💥'",
        "'not a name'",
    ]


def test_the_debugger_keeps_nothing_alive(program):
    source = """
        class Loud:
            def __del__(self): print("freed")
        def use():
            loud = Loud()
            pass  # stop
        use()
        print("returned")  # returned
    """
    program.run_to(source, "stop")
    program.variables(program.value("loud"))
    assert program.next() == "returned"
    assert program.run_on() == "freed\nreturned\n"


def test_a_value_whose_class_is_unhashable_does_not_hide_the_others(program):
    source = """
        class Meta(type): __hash__ = None
        def main(count, odd):
            pass  # stop
        main(1, Meta("Odd", (), {})())
    """
    program.run_to(source, "stop")
    assert program.variables()["count"] == "1"


PREVIEWED = """
    import collections, dataclasses, enum, fractions, os, sys, types, typing
    @dataclasses.dataclass
    class Point:
        x: object
        hidden: int = dataclasses.field(default=0, repr=False)
        shared: typing.ClassVar[int] = 1
    @dataclasses.dataclass
    class Custom:
        x: int
        def __repr__(self): return "custom"
    class Stack(list): pass
    class Bag(set): pass
    cyclic = {}
    cyclic["list"] = [cyclic]
    cyclic["list"].append(cyclic["list"])
    values = [
        *(None, True, -1, 1.5, 2j, "it's", b"\\0", bytearray(b"a"), range(3), int, len, [].append, Custom(1).__repr__),
        *([], (), (1,), (1, 2), {}, set(), {1}, frozenset(), frozenset({1}), {"a": [1, (2,)]}, Stack([1]), Bag([1])),
        *(cyclic, collections.deque([1]), collections.deque([1], maxlen=2), collections.defaultdict(list, a=[1])),
        *(collections.OrderedDict(a=1), collections.Counter("abb")),
        collections.namedtuple("Pair", "left right")(1, [2]),
        *(types.SimpleNamespace(a=1), Point(Point("x")), Custom(1), enum.Enum("Colour", "RED").RED, sys, os, enum),
        *(fractions.Fraction(1, 2), KeyError("key"), sys.version_info),
    ]
    seen = []
    class Item:
        def __repr__(self): return seen.append(self) or "item" * 20
    many = Point({"items": [Item()] * 1000})
    pass  # stop
"""


def test_a_preview_is_the_repr_and_reads_no_more_than_fits(program):
    program.run_to(PREVIEWED, "stop")
    previews = program.variables(program.value("values")).values()
    assert list(map(repr, previews)) == list(program.variables(program.value("list(map(repr, values))")).values())
    assert program.variables()["many"].startswith("Point(x={'items': [itemitem")
    assert program.show("len(seen)") == "3"

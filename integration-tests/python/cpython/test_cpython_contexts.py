"""The context cases that CPython 3 agrees with, as a running CPython reports them, and the rules that it lacks."""

from textwrap import dedent

import pytest

from stillframe.v1.place_pb2 import Place
from support.program import shown

CLASSES = """
class A:
    k = 0
    def m(self): return "m"
class B(A): pass
class C(A):
    def n(self): return "n"
class X:
    slot = 0
def f(self): return "f"
def g(self): return "g"
a, a2, b, c, x = A(), A(), B(), C(), X()
a.name, a2.name, b.name, c.name, x.name = "a", "a2", "b", "c", "x"
"""


@pytest.fixture(params=[False, True], ids=["live", "recorded"])
def read(program, request):
    """Runs statements, then stores each expression in a local, and gives what the session holds for each."""

    def read(statements, *expressions):
        stores = "".join(f"    v{index} = {expression}\n" for index, expression in enumerate(expressions))
        source = f"{CLASSES}{dedent(statements)}\ndef look():\n{stores}    pass  # stop\nlook()"
        program.run_to(source, "stop", record=request.param)
        return [context(program, variable) for variable in program.session.variables(program.top)]

    return read


def context(program, variable):
    """`f`, `A.m on b`, `class X`, or a text."""
    value = variable.value
    if value.HasField("symbol"):
        return f"class {value.symbol.path.rpartition('.')[2].strip('[]')}"
    if not value.HasField("callable"):
        return text_of(value)
    name = value.callable.procedure.path.removeprefix("main.")
    assert not value.callable.HasField("owner")
    if not value.callable.HasField("receiver"):
        return name
    # As an IDE does: the method expands to its receiver, and that to its fields.
    (receiver,) = program.session.variables(Place(frame=program.top.id, path=[variable.step]))
    fields = {it.name: it.value for it in program.session.variables(Place(object=receiver.value.object.id))}
    return f"{name} on {text_of(fields['name'])}"


def text_of(value):
    return value.text or shown(value).strip("'")


def test_c1_c2_a_local_a_module_variable_and_a_field_keep_a_context(read):
    statements = "plain = a.plain = f\nbound = a.bound = a2.m"
    assert read(statements, "f", "plain", "a.plain", "a2.m", "bound", "a.bound") == ["f"] * 3 + ["A.m on a2"] * 3


def test_c3_c5_c13_c14_a_function_on_a_class_is_bound_through_an_instance(read):
    assert read("A.k = X.slot = a2.k = f", "a.k", "f", "b.m", "x.slot", "a2.k", "a.k()") == [
        "f on a",
        "f",
        "A.m on b",
        "f on x",
        "f",
        "f",
    ]


def test_c11_c12_all_else_is_read_back_from_a_class_as_it_is(read):
    statements = """
        import sys
        def through(value):
            A.k = value
            return a.k
    """
    expressions = "through(a2.m)", "through(X)", "through(sys)", "through(x).name"
    assert read(statements, *expressions) == ["A.m on a2", "class X", "<module 'sys' (built-in)>", "x"]


def test_c16_a_bound_method_follows_its_function_and_not_its_name(read):
    statements = """
        h = a.m
        A.m.__code__ = f.__code__
        edited = h()
        A.m = g
    """
    assert read(statements, "edited", "h()", "h", "a.m") == ["f", "f", "f on a", "g on a"]


def test_c17_a_bound_method_keeps_its_receiver_alive(read):
    statements = """
        import weakref
        h, h2, held, released = a.m, a2.m, weakref.ref(a), weakref.ref(a2)
        del a, a2, h2
    """
    assert read(statements, "h", "held().name", "repr(released())") == ["A.m on a", "a", "None"]


def test_the_rules_that_python_lacks_are_not_imposed(read):
    """C4, C6, C7, C8, C10 and C15: a function remembers no class, and a class is never sealed."""
    statements = "A.late, X.slot, A.k = f, A.m, C.n"
    assert read(statements, "A.late", "B.m", "A.m(x)", "x.slot", "a.k", "a.late") == [
        "f",
        "A.m",
        "m",
        "A.m on x",
        "C.n on a",
        "f on a",
    ]

"""Values that the session holds, as each language writes them."""

import math

import pytest

from dap.editor import values
from dap.hosted import browse, create, store
from dap.workbench import SESSION
from stillframe.v1 import runtime_pb2, symbol_pb2, value_pb2

LITERALS = (
    "None, True, -7, 2**80, 1.0, 0.1, 1e16, 1e15, 1e-5, -0.0, float('inf'), float('nan'), '', 'text', \"it's\", "
    "'\"\\'\\\\\\n\\0\\xa0größe', b'a\\xff ', [], [1, 2], (), (1,), (1, 'a'), {1}, set(), frozenset({2}), {}, {'a': 1}"
)


def test_python_values_in_the_past_read_as_repr_gives_them(bench):
    editor = bench.stop_at(f"def main():\n    shown = [{LITERALS}]\n    pass\n    pass  # here\nmain()", record=True)
    editor.step("stepBack")
    items = editor.expand(editor.locals()["shown"]).values()

    assert [(it["value"], it["type"]) for it in items] == [(repr(it), type(it).__name__) for it in eval(LITERALS)]


def test_long_python_values_are_cut_and_entries_have_names_that_evaluate(bench):
    editor = bench.stop_at(
        """
        class Point:
            def move(self): pass
        def main():
            point, numbers, table = Point(), list(range(99)), {"a": 1, None: 2}
            point.x = 1
            move, kind = point.move, Point
            pass
            pass  # here
        main()
        """,
        record=True,
    )
    editor.step("stepBack")
    found = editor.locals()
    entries = editor.expand(found["table"])

    assert (found["point"]["value"], found["kind"]["value"]) == ("Point(x=1)", "<class '__main__.Point'>")
    assert found["numbers"]["value"].startswith("[0, 1, ") and found["numbers"]["value"].endswith(", …]")
    assert {name: editor.value(it["evaluateName"]) for name, it in entries.items()} == {"['a']": "1", "[None]": "2"}
    assert found["move"]["value"].startswith("<bound method Point.move of ")
    assert list(values(editor.expand(found["move"])).values()) == ["Point(x=1)"]


@pytest.fixture
def javascript(bench):
    """A session whose runtime has come and gone, with the module `main`."""
    hello = {
        "create": {"name": SESSION, "profile": {"preset": "PRESET_DYNAMIC"}},
        "runtime": {"language": "javascript"},
    }
    list(bench.call("Debug", "Run", iter([runtime_pb2.RunRequest(hello=hello)])))
    module = {"name": "main", "kind": "SYMBOL_KIND_MODULE"}
    bench.call("Symbol", "Define", symbol_pb2.DefineRequest(session=SESSION, definition=module))
    return lambda name: {"scope": {"path": "main"}, "path": [{"member": name}]}


def test_javascript_values_read_as_node_prints_them(bench, javascript):
    scalars = {
        "null": {"marker": "MARKER_NULL"},
        "undefined": {"marker": "MARKER_EMPTY"},
        "true": {"boolean": True},
        "1": {"float64": 1.0},
        "1e+21": {"float64": 1e21},
        "1e-7": {"float64": 1e-7},
        "0.000001": {"float64": 1e-6},
        "-Infinity": {"float64": -math.inf},
        "NaN": {"float64": math.nan},
        "9n": {"big_integer": "9"},
        "'a\\n'": {"text": "a\n"},
    }
    for index, value in enumerate(scalars.values()):
        store(bench, javascript(f"v{index}"), {"value": value})
    table = create(bench, kind=value_pb2.OBJECT_KIND_MAP)
    store(bench, {"object": table["value"]["object"]["id"], "path": [{"key": {"text": "k"}}]}, {"value": {"int64": 1}})
    store(bench, javascript("table"), table)
    store(bench, javascript("list"), create(bench, kind=value_pb2.OBJECT_KIND_LIST))
    editor = browse(bench)
    shown = editor.expand(editor.expand(editor.scopes()["Project"])["main"])

    assert list(values(shown).values()) == [*scalars, "Map {'k' => 1}", "[]"]

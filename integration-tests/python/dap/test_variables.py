"""Looking at a Python program's values, and changing them."""

import pytest

from dap.editor import values
from support.dap import Refused

ACCOUNT = """
    RATE = 2

    class Account:
        def __init__(self):
            self.funds = 10
            self.history = [1, {"note": "opened"}]

        def adder(self, bonus):
            def add(amount):
                total = amount + bonus
                print(total, bonus, self.funds, self.history, RATE)  # here
            return add

        def deposit(self, amount):
            self.adder(5)(amount)

    Account().deposit(1)
"""

MILLION = "numbers = list(range(1_000_000))\npass  # here"


def test_a_frame_has_scopes_from_its_locals_outwards(bench):
    editor = bench.stop_at(ACCOUNT)
    scopes, method = editor.scopes(), editor.scopes(editor.frames()[1])

    assert [name for name in scopes if name != "self"] == ["Locals", "Closure", "Module", "Globals"]
    assert values(editor.expand(scopes["Locals"])) == {"amount": "1", "total": "6"}
    assert values(editor.expand(scopes["Closure"]))["bonus"] == "5"
    assert values(editor.expand(scopes["Module"]))["RATE"] == "2"
    assert "print" in editor.expand(scopes["Globals"])
    assert list(method) == ["Locals", "self", "Module", "Globals"]
    assert editor.expand(method["self"])["funds"]["evaluateName"] == "self.funds"


def test_a_variable_has_its_type_and_an_expression_that_gives_its_value(bench):
    editor = bench.stop_at(ACCOUNT)
    history = editor.expand(editor.evaluate("self"))["history"]
    note = editor.expand(editor.expand(history)["[1]"])["['note']"]

    assert (history["type"], history["value"], history["indexedVariables"]) == ("list", "[1, {'note': 'opened'}]", 2)
    assert (note["type"], note["variablesReference"]) == ("str", 0)
    assert note["evaluateName"] == "self.history[1]['note']"
    assert editor.value(note["evaluateName"]) == note["value"] == "'opened'"
    assert editor.expand(editor.evaluate("[0] + self.history"))["[1]"]["evaluateName"] == "([0] + self.history)[1]"


def test_what_no_expression_reaches_has_no_evaluate_name(bench):
    editor = bench.stop_at("pairs = {(1, 2)}\npass  # here")
    (pair,) = editor.expand(editor.locals()["pairs"]).values()

    assert values(editor.expand(pair)) == {"[0]": "1", "[1]": "2"}
    assert not any("evaluateName" in it for it in (pair, *editor.expand(pair).values()))


def test_a_huge_list_comes_a_page_at_a_time(bench):
    editor = bench.stop_at(MILLION, supportsVariablePaging=True)
    numbers = editor.locals()["numbers"]
    last = editor.expand(numbers, filter="indexed", start=999_990, count=100)

    assert numbers["indexedVariables"] == 1_000_000
    assert len(numbers["value"]) < 1000
    assert values(last) == {f"[{n}]": str(n) for n in range(999_990, 1_000_000)}
    assert editor.expand(numbers, filter="named") == {}
    assert editor.expand(numbers, filter="indexed", start=2_000_000, count=1) == {}


def test_pages_that_follow_each_other_show_a_change_made_between_them(bench):
    editor = bench.stop_at("numbers = list(range(95))\npass  # here", supportsVariablePaging=True)
    numbers = editor.locals()["numbers"]

    def read(*starts):
        pages = (editor.expand(numbers, filter="indexed", start=start, count=10) for start in starts)
        return [int(value) for page in pages for value in values(page).values()]

    assert read(0, 10, 20) == list(range(30))
    editor.set(numbers, "[30]", "-1")
    assert read(30, 40) == [-1, *range(31, 50)]
    editor.evaluate("numbers.insert(50, -2) or numbers.pop()")
    assert read(50, 60, 70, 80, 90) == [-2, *range(50, 94)]
    assert read(10, 20, 0) == [*range(10, 30), *range(10)]
    assert read(*range(0, 110, 10)) == [*range(30), -1, *range(31, 50), -2, *range(50, 94)]


def test_a_page_may_be_longer_than_the_daemons(bench):
    editor = bench.stop_at(MILLION, supportsVariablePaging=True)
    page = editor.expand(editor.locals()["numbers"], filter="indexed", start=5, count=10_010)

    assert list(values(page).values()) == [str(n) for n in range(5, 10_015)]


def test_an_editor_that_pages_may_ask_for_everything(bench):
    text = "class Row(list): pass\nrow = Row(range(20_001))\nrow.title = -1\npass  # here"
    editor = bench.stop_at(text, supportsVariablePaging=True)
    row = editor.locals()["row"]

    assert list(values(editor.expand(row)).values()) == [str(n) for n in range(-1, 20_001)]
    editor.set(row, "[3]", "None")
    assert editor.value("row[2:4]") == "[2, None]"


def test_an_editor_that_does_not_page_gets_ranges(bench):
    editor = bench.stop_at(MILLION)
    ranges = editor.expand(editor.locals()["numbers"])
    last = editor.expand(ranges["[999000..999999]"])

    assert len(ranges) == len(last) == 1000
    assert (last["[999999]"]["value"], last["[999999]"]["evaluateName"]) == ("999999", "numbers[999999]")
    editor.set(ranges["[999000..999999]"], "[999001]", "-1")
    assert editor.value("numbers[999001]") == "-1"


def test_a_collection_shows_its_fields_as_well_as_its_items(bench):
    editor = bench.stop_at("class Row(list): pass\nrow = Row(range(1500))\nrow.title = 'T'\npass  # here")
    row = editor.locals()["row"]

    assert row["namedVariables"]
    assert list(editor.expand(row)) == ["title", "[0..999]", "[1000..1499]"]
    assert list(editor.expand(row, filter="named")) == ["title"]
    assert list(editor.expand(row, start=0, count=2)) == ["title", "[0]"]


def test_a_cycle_expands_for_as_long_as_one_likes_with_short_previews(bench):
    editor = bench.stop_at("""
        class Node: pass
        t = Node()
        t.me = t
        t.ring = [t]
        t.ring.append(t.ring)
        pass  # here
    """)
    node = editor.locals()["t"]
    for _ in range(50):
        parts = editor.expand(node)
        assert all(len(part["value"]) < 300 for part in parts.values())
        node = parts["me"]

    assert node["evaluateName"] == "t" + ".me" * 50


def test_a_chain_of_a_million_nodes_has_a_short_preview(bench):
    editor = bench.stop_at("import functools\nchain = functools.reduce(lambda a, _: [a], range(10**6))\npass  # here")
    chain = editor.locals()["chain"]

    assert chain["value"].startswith("[[")
    assert len(chain["value"]) < 300
    assert editor.finish() == 0


def test_looking_runs_no_getter(bench):
    editor = bench.stop_at("""
        class Meter:
            reads = 0
            @property
            def reading(self):
                Meter.reads += 1
                return 7
        meter = Meter()
        pass  # here
    """)
    assert "reading" in editor.expand(editor.locals()["meter"])
    editor.expand(editor.evaluate("meter", "hover"))
    assert editor.evaluate("meter.reading", "hover")["type"] == "property"

    assert editor.value("Meter.reads") == "0"
    assert (editor.value("meter.reading"), editor.value("Meter.reads")) == ("7", "1")


def test_looking_does_not_change_when_an_object_dies(bench):
    editor = bench.stop_at("""
        class Noisy:
            def __del__(self):
                print("gone")
        def main():
            held = [Noisy()]
            del held  # here
            print("after")
        main()
    """)
    editor.expand(editor.expand(editor.locals()["held"])["[0]"])
    editor.evaluate("held", "hover")

    assert editor.finish() == 0
    assert bench.program.stdout.read() == "gone\nafter\n"


def test_set_variable_reaches_the_programs_own_variables(bench):
    editor = bench.stop_at(ACCOUNT)
    scopes, account = editor.scopes(), editor.evaluate("self")
    history = editor.expand(account)["history"]

    assert editor.set(scopes["Locals"], "total", "amount + 99") == {
        "value": "100",
        "type": "int",
        "variablesReference": 0,
    }
    editor.set(scopes["Closure"], "bonus", "6")
    editor.set(scopes["Module"], "RATE", "3")
    editor.set(account, "funds", "0")
    assert values(editor.expand(editor.set(history, "[1]", "[8]"))) == {"[0]": "8"}
    assert values(editor.locals())["total"] == "100"
    editor.finish()
    assert bench.program.stdout.read() == "100 6 0 [1, [8]] 3\n"


def test_keys_that_look_alike_are_set_apart(bench):
    editor = bench.stop_at("table = {1: 'number', '1': 'text'}\npass  # here")
    table = editor.locals()["table"]
    assert list(editor.expand(table)) == ["[1]", "['1']"]

    editor.set(table, "['1']", "'new'")
    assert editor.value("table") == "{1: 'number', '1': 'new'}"


def test_a_key_that_looks_like_an_index_is_not_taken_for_one(bench):
    editor = bench.stop_at("table = {0: 'a', 5: 'b', 2: 'c'}\npass  # here")
    table = editor.locals()["table"]
    for name in editor.expand(table):
        editor.set(table, name, name)
    with pytest.raises(Refused, match="not a variable here"):
        editor.set(table, "[1]", "None")

    assert editor.value("table") == "{0: [0], 5: [5], 2: [2]}"


def test_set_expression_reaches_the_programs_own_variables(bench):
    editor = bench.stop_at(ACCOUNT)
    changed = editor.request("setExpression", expression="self.history[0]", value="total", frameId=editor.frame["id"])

    assert changed["value"] == "6"
    editor.finish()
    assert "[6, {" in bench.program.stdout.read()


def test_a_change_that_cannot_be_made_fails_and_says_why(bench):
    editor = bench.stop_at("pair = (1, 2)\npass  # here")
    with pytest.raises(Refused, match="TypeError"):
        editor.set(editor.locals()["pair"], "[0]", "5")
    with pytest.raises(Refused, match="NameError"):
        editor.set(editor.scopes()["Locals"], "pair", "unknown")
    with pytest.raises(Refused, match="`absent` is not a variable here"):
        editor.set(editor.scopes()["Locals"], "absent", "1")

    assert editor.value("pair") == "(1, 2)"


def test_the_console_runs_statements_and_a_watch_does_not(bench):
    editor = bench.stop_at(ACCOUNT)
    with pytest.raises(Refused, match="SyntaxError"):
        editor.evaluate("total = 7")

    assert editor.evaluate("total = 8", "repl") == {"result": "", "variablesReference": 0}
    assert values(editor.locals())["total"] == "8"
    assert editor.request("evaluate", expression="1 + 1")["result"] == "2"
    assert editor.evaluate("'x' * 1000", "clipboard")["result"] == repr("x" * 1000)


def test_completions_replace_the_name_that_ends_at_the_cursor(bench):
    editor = bench.stop_at(ACCOUNT)
    text = "ignored\n'💥' + self.hi + 1"
    targets = editor.request("completions", text=text, line=2, column=15, frameId=editor.frame["id"])["targets"]

    assert targets == [{"label": "history", "start": 13, "length": 2}]


def test_a_slow_evaluation_holds_nothing_up_and_can_be_cancelled(bench):
    editor = bench.stop_at("""
        def spin():
            print("spinning", flush=True)
            while True:
                pass
        count = 1
        pass  # here
    """)
    slow = editor.send("evaluate", expression="spin()", frameId=editor.frame["id"], context="repl")
    assert bench.program.stdout.readline() == "spinning\n"
    editor.request("pause", threadId=editor.thread)
    assert editor.frames()[0] == editor.frame

    editor.request("cancel", requestId=slow)
    with pytest.raises(Refused, match=r"^cancelled$"):
        editor.wait_response(slow)
    assert editor.value("count") == "1"


def test_a_runtime_that_does_not_answer_gives_a_time_out(impatient):
    editor = impatient.stop_at("import os, signal\npass  # here")
    with pytest.raises(Refused, match="timed out"):
        editor.evaluate("os.kill(os.getpid(), signal.SIGSTOP)")

    assert editor.request("threads")["threads"]


def test_an_editor_that_shows_no_types_is_sent_none(bench):
    editor = bench.stop_at(ACCOUNT, supportsVariableType=False)
    assert editor.evaluate("total") == {"result": "6", "variablesReference": 0}

"""An interpreter's recording speaks the interpreter's language."""

import pytest

from stillframe import Refused
from stillframe.v1 import control_pb2 as control
from stillframe.v1.place_pb2 import Place
from stillframe.v1.questions_pb2 import ListCallsRequest, ListOutputRequest
from support.past import WITHHELD, Moment, exceptions, moments, writers
from support.toy import launch, prepare

LANGUAGE = """
    class Table:
        def __init__(self, **pairs): self._pairs = [[key, value] for key, value in pairs.items()]
    class Pair:
        def __init__(self, head): self._cell = [head]

    def describe(value):
        if isinstance(value, Table):
            return Description(f"hash of {len(value._pairs)}", "hash", items=dict(value._pairs))
        if isinstance(value, Pair):
            at(20)
            (head,) = value._cell
            return Description(f"({head} . nil)", "pair", {"head": head, "half": head / 2})
        return "nil" if value is None else f"#{value}" if type(value) is int else None
"""


def record(program, script, **environment):
    program.spawn(prepare(program, script), **environment)
    program.attach()
    program.debugger.configure()
    ending = program.finish()
    assert (ending.code, ending.stderr) == (0, ""), ending
    return program.session


def test_values_keep_their_meaning_and_their_words(program):
    script = f"""{LANGUAGE}
    outer = dict(nothing=None, table=Table(a=1), pair=Pair(1))
    with start(record=True, describe=describe, **HOOKS), dbg.frame(source, None, outer):
        for outer["i"] in range(4):
            at(1)
        outer["table"]._pairs.append([None, 2])
        at(2)
        outer["pair"]._cell[0] = 5
        at(3, 4)
    """
    launch(program, script, "4")
    program.start()
    assert program.variables() == {"nothing": "nil", "table": "hash of 2", "pair": "(5 . nil)", "i": "#3"}
    at = moments(program.session)
    recorded = at["3"].session.variables(at["3"].frames[0])
    assert {it.name: (it.value.shown.type_name, it.value.shown.text) for it in recorded} == {
        "nothing": ("NoneType", "nil"),
        "table": ("hash", "hash of 2"),
        "pair": ("pair", "(5 . nil)"),
        "i": ("int", "#3"),
    }
    assert [at[line].watch("table") for line in "12"] == ["hash of 1", "hash of 2"]
    assert [at[line].watch("pair") for line in "23"] == ["(1 . nil)", "(5 . nil)"]
    assert [at["2"].watch(it) for it in ("nothing", 'table["a"]', "pair.head")] == ["nil", "#1", "#1"]
    assert writers(program.session, "program.pair.half") == ["first sight", "2"]

    program.break_at("1", condition="i == 2")
    found = program.session.seek(control.MOTION_CONTINUE, backwards=True, debugger=program.debugger.id)
    assert (found.stop.description, Moment(program.session.at(found.position)).watch("i")) == ("", "#2")


def test_a_language_has_its_own_words_live_and_in_the_past(program):
    script = """
        with start(record=True, words=("nil", "yes", "no"), **HOOKS), frame(nothing=None, flag=True):
            at(1, 2)
    """
    launch(program, script, "2")
    program.start()
    past = moments(program.session)["1"]
    assert [program.show(it) for it in ("nothing", "flag")] == ["nil", "yes"]
    assert [past.watch(it) for it in ("nothing", "flag", "nothing == nil", "flag == no")] == ["nil", "yes", "yes", "no"]
    assert isinstance(past.watch("7 % 2"), Refused)


def test_a_language_may_take_a_dialect(program):
    script = """
        from stillframe.v1.control_pb2 import DIALECT_PYTHON
        with start(record=True, dialect=DIALECT_PYTHON), frame(n=-7):
            at(1, 2)
    """
    assert moments(record(program, script))["1"].watch("n % 3") == "2"


def test_only_what_a_statement_or_a_call_stores_is_its_write(program):
    script = """
        from collections import ChainMap
        outer = ChainMap({"total": 1000})
        with start(record=True), dbg.frame(source, None, outer):
            at(1)
            with dbg.frame(source, "f", outer.new_child({"n": 1})):
                at(11)
            with dbg.task(1, "task"), frame("g"):
                at(16)
                outer["total"] = 5
            at(2)
    """
    session = record(program, script)
    within = moments(session)["11"]
    locals_ = (Place(frame=within.frames[0].id, expression=name) for name in ("n", "total"))
    assert [writers(within.session, it) for it in locals_] == [["10"], ["first sight"]]
    assert writers(session, "program.total") == ["first sight", "16"]


def test_exceptions_are_kept_though_no_debugger_asked_for_them(program):
    script = """
        with start(record=True), frame():
            at(1)
            dbg.raised(KeyError("k"))
            at(2)
            dbg.raised(ValueError("fatal"), caught=False)
    """
    session = record(program, script)
    program.debugger.configure(raised=True)
    assert [it[:3] for it in exceptions(session, program.debugger.id)] == [
        ("1", "KeyError", "'k'"),
        ("2", "ValueError", "fatal"),
    ]
    past = session
    for marker in "21":
        past = session.at(past.seek(control.MOTION_CONTINUE, backwards=True, debugger=program.debugger.id).position)
        assert Moment(past).marker == marker
    program.debugger.configure(raised=True, uncaught=True)
    assert [it[0] for it in exceptions(session, program.debugger.id)] == ["1", "2"]
    program.debugger.configure(uncaught=True)
    assert exceptions(session, program.debugger.id) == [("2", "ValueError", "fatal", True)]


@pytest.mark.parametrize(("is_wanted", "kept"), [(False, WITHHELD), (True, "openSESAME")])
def test_a_secret_of_the_environment_is_withheld_unless_wanted(program, is_wanted, kept):
    script = f"""
        import os
        with start(record=True, record_secrets={is_wanted}), frame(copy=os.environ["APP_SECRET"]):
            at(1)
    """
    assert Moment(record(program, script, APP_SECRET="openSESAME")).variables() == {"copy": kept}


@pytest.mark.parametrize("record", [False, True])
def test_code_from_before_a_source_was_replaced_meets_its_breakpoints(program, record):
    script = f"""
    def load(added):
        text = "# added\\n" * added + open("program.toy").read()
        return dbg.source("program.toy", text, range(1, 21 + added), [Procedure("f", 10 + added, 14 + added)])

    def call(edition, n):
        with dbg.frame(edition, "f", dict(n=n)):
            for site in edition.sites[9:]:
                dbg.at(site)

    outer = dict(kept=0)
    with start(record={record}), dbg.frame(source, None, outer):
        between, last = load(20), load(10)
        for outer["kept"], edition in enumerate([last, between, source]):
            call(edition, outer["kept"])
    """
    program.spawn(prepare(program, script))
    program.attach()
    # The first text has no such line.
    program.debugger.set_breakpoints(program.file, 21)

    def place(session):
        top, outermost = session.frames(0)
        module = Moment(session).variables(Place(scope={"path": top.path.removesuffix(".f")}))
        return top.location.line, top.stale, outermost.stale, str(module["kept"])

    expected = [(21, False, True, "0"), (31, True, True, "1"), (11, True, True, "2")]
    program.debugger.configure()
    for index, wanted in enumerate(expected):
        if index:
            program.debugger.resume(control.MOTION_CONTINUE)
        program.debugger.wait()
        assert place(program.session) == wanted
    then = program.session
    for wanted in expected[-2::-1] if record else []:
        found = then.seek(control.MOTION_CONTINUE, backwards=True, debugger=program.debugger.id)
        then = program.session.at(found.position)
        assert place(then) == wanted
    assert program.run_on() == ""


def test_a_recording_keeps_results_and_output(program):
    script = f"""{LANGUAGE}
    def call(n):
        with frame("f", n=n):
            at(11)
            dbg.output(f"got {{n}}\\n")
            return dbg.returned(Pair(n))
    with start(record=True, describe=describe, **HOOKS), frame():
        at(1)
        assert call(4)._cell == [4]
        at(2)
    """
    session = record(program, script)
    (call,) = session.items(ListCallsRequest(procedure="f"))
    assert [(it.name, it.value.shown.text) for it in call.arguments] == [("n", "#4")]
    assert call.result.shown.text == "(4 . nil)"
    assert [(it.spot.location.line, it.text) for it in session.items(ListOutputRequest())] == [(11, "got 4\n")]

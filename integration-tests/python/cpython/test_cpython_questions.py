"""What a recording of CPython keeps for the questions, where a program is more than calls and assignments."""

import pytest

from stillframe import Refused
from stillframe.v1 import origin_pb2 as origin
from stillframe.v1 import questions_pb2 as questions
from stillframe.v1 import timeline_pb2 as timeline
from stillframe.v1.common_pb2 import Page, Position
from stillframe.v1.control_pb2 import CHANNEL_STDERR, CHANNEL_STDOUT, MOTION_CONTINUE
from stillframe.v1.debugger_pb2 import PHASE_ENDED
from stillframe.v1.frame_pb2 import Frame
from stillframe.v1.place_pb2 import Place
from support.past import Moment
from support.program import SESSION, line_of, marker_of


def marker(spot):
    return marker_of(Frame(file=spot.file, location=spot.location))


def crash(program, text, *options):
    program.spawn("-m", "stillframe", "--session", SESSION, "--record", *options, program.write(text))
    assert program.finish().code != 0
    return program.client.session(SESSION)


def runs(program, session):
    counts = session.call(questions.CountLinesRequest(file="main.py"))
    assert not counts.notice
    return {marker_of(Frame(file=str(program.file), location={"line": it.line})): it.runs for it in counts.lines}


def calls(session, procedure):
    def outcome(call):
        return call.exception.type_name if call.end == questions.CALL_END_RAISED else call.result.shown.text

    found = session.items(questions.ListCallsRequest(procedure=procedure))
    return [({it.name: it.value.shown.text for it in call.arguments}, outcome(call)) for call in found]


def test_a_failure_is_where_it_was_raised_though_handlers_have_run_since(program):
    session = crash(
        program,
        """
        def divide(total, parts):
            try:
                return total / parts  # raised
            finally:
                parts = None  # cleaned
        def main():
            try:
                divide(1, 0)
            except ZeroDivisionError:
                pass
            divide(2, 0)  # called
        main()  # top
        """,
    )
    failure = session.call(questions.GetFailureRequest())
    assert (failure.end, failure.cause) == (questions.PROGRAM_END_FAILED, "ZeroDivisionError: division by zero")
    then = Moment(session.at(failure.spot.position))
    assert [marker_of(it) for it in then.frames] == ["raised", "called", "top"]
    assert then.variables() == {"total": 2, "parts": 0}
    way = session.call(origin.FindOriginRequest(place=Place(expression="parts")))
    assert [marker(it.spot) for it in way.steps] == ["called"]
    # The frames are put back for the traceback, which is no run of their lines.
    assert runs(program, session).items() >= {"raised": 2, "cleaned": 2, "called": 1, "top": 1}.items()
    assert len(session.call(questions.TraceLineRequest(file="main.py", line=line_of(program.file, "raised"))).runs) == 2
    raised = [({"total": total, "parts": "0"}, "ZeroDivisionError") for total in "12"]
    assert (calls(session, "divide"), calls(session, "main.main")) == (raised, [({}, "ZeroDivisionError")])
    event = session.call(timeline.LocateRequest(time=1, event=timeline.TIMELINE_EVENT_EXCEPTION))
    assert (marker(event.spot), event.text) == ("raised", failure.cause)


@pytest.mark.parametrize("ending", ["sys.exit(3)", "os._exit(3)"])
def test_a_program_that_ends_with_no_exception_has_failed_at_its_last_statement(program, ending):
    session = crash(program, f"import os, sys\ndef leave():\n    {ending}  # last\nleave()\n")
    failure = session.call(questions.GetFailureRequest())
    assert (failure.end, failure.exit_code, marker(failure.spot)) == (questions.PROGRAM_END_FAILED, 3, "last")


def test_a_program_that_is_killed_is_lost_where_it_was(program):
    program.run_to("n = 1\nn = 2  # last\n", "last", record=True)
    assert program.session.call(questions.GetFailureRequest()).end == questions.PROGRAM_END_RUNNING
    program.process.kill()
    next(it for it in program.debugger.events() if it.status.phase == PHASE_ENDED)
    failure = program.session.call(questions.GetFailureRequest())
    assert (failure.end, marker(failure.spot)) == (questions.PROGRAM_END_LOST, "last")


def test_calls_have_their_own_arguments_and_what_came_of_them(program):
    session = program.record("""
        def outer(step):
            def inner(n, *rest, flag=False):
                if n < 0:
                    raise ValueError(n)
                return [n + step]
            return inner
        def count(limit):
            yield from range(limit)
            return "done"
        add = outer(10)
        add(1, 2)
        try:
            add(-1, flag=True)
        except ValueError:
            pass
        list(count(3))
    """)
    assert calls(session, "outer.inner") == [
        ({"n": "1", "flag": "False", "rest": "(2,)"}, "[11]"),
        ({"n": "-1", "flag": "True", "rest": "()"}, "ValueError"),
    ]
    assert calls(session, "count") == [({"limit": "3"}, "'done'")]


def test_a_tree_leaves_out_what_libraries_call_of_libraries(program):
    session = program.record("import textwrap\ntextwrap.fill('a b', 1)\n")
    tree = list(session.items(questions.ListCallsRequest()))
    assert [(it.level, it.spot.procedure_path) for it in tree] == [(0, "main"), (1, "textwrap.fill")]
    assert {it.end for it in tree} == {questions.CALL_END_ENDED}
    within = session.call(questions.ListCallsRequest(frame=tree[1].spot.frame, levels=1)).calls
    assert [it.spot.procedure_path.rpartition(".")[2] for it in within] == ["fill", "__init__", "fill"]


def test_a_call_has_raised_though_its_handlers_have_run(program):
    session = program.record("""
        import contextlib
        def within(n):
            with contextlib.nullcontext():
                return [][n]
        def unmatched(n):
            try:
                return within(n)
            except KeyError:
                return 1
        def again(n):
            try:
                return unmatched(n)
            except IndexError:
                with contextlib.suppress(KeyError):
                    {}[n]
                raise
        def mended(n):
            try:
                return again(n)
            except IndexError:
                return 2
        mended(0)
    """)
    outcomes = [calls(session, it) for it in ("within", "unmatched", "again", "mended")]
    assert outcomes == [[({"n": "0"}, it)] for it in ["IndexError"] * 3 + ["2"]]


def test_output_is_kept_by_the_line_and_with_the_thread_that_wrote_it(program):
    text = """
        import os, sys, threading
        def work():
            print("from", "a", "thread", file=sys.stderr)  # thread
        print("first", 1)  # first
        thread = threading.Thread(target=work); thread.start(); thread.join()
        sys.stdout.buffer.write("bytés\\n".encode())  # buffer
        os.write(2, b"raw\\n")  # descriptor
        with open(os.devnull, "wb") as other: other.write(b"elsewhere")
        sys.stdout.write("no end")  # last
    """
    program.spawn("-m", "stillframe", "--session", SESSION, "--record", program.write(text))
    assert program.finish().code == 0
    written = {}
    for piece in program.client.session(SESSION).items(questions.ListOutputRequest(page=Page(limit=1))):
        key = marker(piece.spot), piece.channel
        written[key] = written.get(key, "") + piece.text
    assert list(written.items()) == [
        (("first", CHANNEL_STDOUT), "first 1\n"),
        (("thread", CHANNEL_STDERR), "from a thread\n"),
        (("buffer", CHANNEL_STDOUT), "bytés\n"),
        (("descriptor", CHANNEL_STDERR), "raw\n"),
        (("last", CHANNEL_STDOUT), "no end"),
    ]


def test_no_secret_is_stored_in_output_in_a_result_or_in_what_code_reads(program):
    secret = "hunter2-very-secret"
    session = program.record(
        """
        import os
        def fetch():
            return os.environ["APP_PASSWORD"]
        print("it is", fetch())
        exec(f"def made(): return {{{fetch()!r}: 1}}")
        made()
        print("plain")
        """,
        APP_PASSWORD=secret,
    )
    assert "".join(it.text for it in session.items(questions.ListOutputRequest())).endswith("<withheld>\nplain\n")
    assert secret not in str(list(session.items(questions.ListCallsRequest())))
    assert secret.encode() not in program.daemon.stored()


@pytest.mark.parametrize(
    ("secret", "kept"),
    [
        ("hunter2-very-secret", "before\nKeyError: <withheld>\nbetween\n<withheld>\nafter\n"),
        ("hunter2-" * 8 + "\nsecond-half", "<withheld>\n"),
        ("hun\nsecond-half", "<withheld>\n"),
        (f"-----BEGIN {'PRIVATE'} KEY-----\nhunter2\nsecond-half\n", "<withheld>\n"),
    ],
    ids=["one line", "long lines", "short lines", "key"],
)
@pytest.mark.parametrize("is_learned_later", [False, True])
def test_a_write_loses_only_the_lines_that_hold_a_secret(program, secret, kept, is_learned_later):
    (program.folder / "given.txt").write_text(secret)
    session = program.record(
        f"""
        import sys
        {"given" if is_learned_later else "password = given"} = open("given.txt").read()
        sys.stdout.write(f"before\\nKeyError: {{given}}\\nbetween\\nurl ://me:tr0ub4dor@db\\nafter\\n")
        for turn in range(50_000):
            pass
        password = given
        """
    )
    assert "".join(it.text for it in session.items(questions.ListOutputRequest())) == kept
    assert not any(part in program.daemon.stored() for part in (b"hunter2", b"second-half"))


def test_a_name_stands_for_each_definition_that_has_it(program):
    program.run_to(
        """
        import typing
        @typing.overload
        def read(given: int) -> int: ...
        def read(given):
            return given  # read
        class Box:
            pass
        class Box:
            @property
            def size(self):
                return 2
            @size.setter
            def size(self, size):
                pass  # set
        Box().size = Box().size + read(1)
        pass  # end
        """,
        "end",
        record=True,
    )

    def results(name):
        return [result for _, result in calls(program.session, name)]

    assert results("read") == results("main.read (2)") == ["1"]
    assert results("size") == results("Box.size") == ["2", "None"]
    assert (results("size (2)"), results("read (3)"), results("ead")) == (["None"], [], [])
    program.debugger.set_function_breakpoints("read", "Box.size")
    then = program.session
    for marker in "set", "read":
        then = then.at(then.seek(MOTION_CONTINUE, backwards=True, debugger=program.debugger.id).position)
        assert Moment(then).marker == marker


def test_a_comprehension_is_one_run_of_its_line(program):
    session = program.record(
        "n = 3\nsquares = [it * it for it in range(n)]  # squares\nif not n:\n    n = 1  # never\n"
    )
    assert runs(program, session).items() >= {"squares": 1, "never": 0}.items()


def test_lines_are_followed_through_an_edit(program):
    before = "def work(n):\n    n += 1  # added\n    return n\nfor turn in range(4):\n    work(turn)  # call\n"
    program.launch(before, "--record")
    program.break_at("call", condition="turn == 2")
    program.start()
    program.write("# A new line.\n" + before)
    program.break_at()
    program.debugger.resume()
    program.finish()
    assert runs(program, program.session)["added"] == 4
    request = questions.TraceLineRequest(file="main.py", line=line_of(program.file, "added"), expressions=["n"])
    assert [it.values[0].value.shown.text for it in program.session.items(request)] == ["0", "1", "2", "3"]


@pytest.mark.once
def test_lines_are_counted_through_an_edit_of_a_long_run(program):
    before = "def work(n):\n    n += 1  # added\n    return n\nfor turn in range(30_000):\n    work(turn)  # call\n"
    program.launch(before, "--record")
    program.break_at("call", condition="turn == 20_000")
    program.start()
    program.write("# A new line.\n" + before.replace("    return", "    n -= 1  # new\n    return"))
    program.break_at()
    program.debugger.resume()
    program.finish()
    assert runs(program, program.session).items() >= {"added": 30_000, "new": 10_000, "call": 30_000}.items()


@pytest.mark.once
def test_bad_input_gets_a_sentence_with_the_cure(program):
    session = program.record("n = 1\n\nif not n:\n    n = 2\n")

    def refusal(session, request):
        with pytest.raises(Refused) as refused:
            session.call(request)
        return str(refused.value)

    assert (
        "never ran. The nearest line that ran is 3"
        in session.call(questions.TraceLineRequest(file="main.py", line=4)).notice
    )
    assert "has no statement" in session.call(questions.TraceLineRequest(file="main.py", line=2)).notice
    assert "never true" in session.call(questions.TraceLineRequest(file="main.py", line=3, condition="n > 1")).notice
    assert "No call of `absent`" in session.call(questions.ListCallsRequest(procedure="absent")).notice
    assert f"such as {program.file}" in refusal(session, questions.CountLinesRequest(file="ain.py"))
    assert "`n +`" in refusal(session, questions.TraceLineRequest(file="main.py", line=3, expressions=["n +"]))
    assert "ask for one of the variables" in refusal(session, origin.FindOriginRequest(place=Place(expression="n + 1")))
    assert "give a position between" in refusal(session, questions.ListOutputRequest(at=Position(revision=10**6)))

    program.spawn("-m", "stillframe", "--session", "plain", program.write("1 / 0\n"))
    program.finish()
    assert "`--record`" in refusal(program.client.session("plain"), questions.GetFailureRequest())


@pytest.mark.parametrize("capture", ["fd", "tee-sys"])
def test_a_failed_test_has_its_assertion_its_output_and_its_cause(program, capture):
    program.file = program.write(
        """
        def price():
            return 2 + 2  # priced
        def test_earlier():
            print("earlier")
        def test_price():
            print("checking")
            found = price()  # found
            assert found == 5, "dear"  # asserts
        """,
        "test_price.py",
    )
    program.spawn(
        "-m",
        "pytest",
        "--stillframe",
        f"--capture={capture}",
        PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",
        PYTEST_PLUGINS="stillframe.pytest_plugin",
    )
    assert program.finish().code == 1
    session = program.client.session("test_price.py::test_price")
    failure = session.call(questions.GetFailureRequest())
    assert (failure.exception.type_name, marker(failure.spot)) == ("AssertionError", "asserts")
    assert Moment(session.at(failure.spot.position)).variables() == {"found": 4}
    way = session.call(origin.FindOriginRequest(place=Place(expression="found")))
    assert [marker(it.spot) for it in way.steps] == ["found", "priced"]
    assert "".join(it.text for it in session.items(questions.ListOutputRequest())) == "checking\n"
    own = [it for it in session.items(questions.ListCallsRequest()) if not it.spot.library]
    assert [it.spot.procedure_path for it in own] == ["test_price.test_price", "test_price.price"]

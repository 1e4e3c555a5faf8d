"""What a step passes over: calls with their results, comprehensions, and libraries."""

import pytest

from stillframe.v1.control_pb2 import MOTION_CONTINUE, MOTION_NEXT, MOTION_STEP_IN
from support.past import Moment, moments

RESULTS = """
    class Noisy:
        def __del__(self): print("freed")
    def make(): return Noisy()
    def pair(n):
        return [n, n]  # pairs
    def main():
        kept = pair(len(pair(0)))  # kept
        make()  # dropped
        print("after")  # after
        pair(3)  # entered
    main()
"""


@pytest.mark.parametrize("record", [False, True])
def test_a_step_shows_what_its_calls_returned_and_keeps_none_alive(program, record):
    program.run_to(RESULTS, "kept", record=record)
    program.next()
    assert program.variables() == {"(return) pair": "[2, 2]", "kept": "[2, 2]"}
    assert program.variables(next(program.session.variables(program.top)).value) == {"[0]": "2", "[1]": "2"}
    program.next()
    assert program.variables()["(return) make"].startswith("<__main__.Noisy object")
    assert (program.next(), program.variables().keys()) == ("entered", {"kept"})
    assert (program.step_in(), program.step_out(), program.variables()["(return) pair"]) == (
        "pairs",
        "entered",
        "[3, 3]",
    )
    assert program.run_on() == "freed\nafter\n"


STATEMENTS = [
    "cubes = [n ** 3 for n in range(50)]  # here",
    "pairs = {n: {m for m in range(n) if m} for n in range(5)}  # here",
    "total = sum(n for n in range(5))  # here",
]


def in_a_function(statement):
    return f"def main():\n    pass  # before\n    {statement}\n    pass  # after\nmain()"


@pytest.mark.parametrize("statement", [*STATEMENTS, "order = sorted([2, 1], key=lambda n: -n)  # here"])
def test_next_gets_past_a_line_with_a_comprehension_or_a_lambda(program, statement):
    assert (program.run_to(in_a_function(statement), "here"), program.next()) == ("here", "after")


@pytest.mark.parametrize("statement", STATEMENTS)
def test_a_comprehension_is_one_statement_in_the_past_too(program, statement):
    program.run_to(in_a_function(statement), "here", "after", record=True)
    assert program.resume() == "after"
    for motion, expected in (MOTION_NEXT, "before"), (MOTION_CONTINUE, "def main():"):
        then = program.session
        for marker in "here", expected:
            then = program.session.at(then.seek(motion, backwards=True, debugger=program.debugger.id).position)
            assert Moment(then).marker == marker


def test_a_breakpoint_on_an_inner_line_of_a_comprehension_stops_at_each_turn(program):
    program.run_to("squares = [\n    n * n  # turn\n    for n in range(3)\n]", "turn")
    assert [program.show("n"), program.resume(), program.show("n")] == ["0", "turn", "1"]


LIBRARY = """
    import json, os.path
    def convert(text):
        return int(text) + 1  # converts
    def main():
        os.path.exists("absent")  # harmless
        numbers = json.loads("[1, 2]", parse_int=convert)  # loads
        try:
            json.loads("{")  # fails
        except ValueError:
            pass  # handled
    main()
"""


def test_raised_passes_over_libraries_from_the_start_and_in_the_past(program):
    program.launch(LIBRARY, "--record")
    program.break_at("handled")
    assert (program.start(raised=True, just_my_code=True), program.stop.exception.type_name) == (
        "fails",
        "JSONDecodeError",
    )
    assert program.resume() == "handled"
    found = program.session.seek(MOTION_CONTINUE, backwards=True, debugger=program.debugger.id)
    then = program.session.at(found.position)
    assert (Moment(then).marker, found.stop.exception.type_name) == ("fails", "JSONDecodeError")
    assert not then.seek(MOTION_CONTINUE, backwards=True, debugger=program.debugger.id).stop.HasField("exception")


@pytest.mark.parametrize(
    ("motion", "backwards", "start", "expected"),
    [
        (MOTION_NEXT, True, "converts", ["converts", "loads", "harmless"]),
        (MOTION_STEP_IN, False, "harmless", ["loads", "converts", "converts", "try:"]),
    ],
)
def test_steps_in_the_past_pass_over_libraries(program, motion, backwards, start, expected):
    session = program.record(LIBRARY)
    then = moments(session)[start].session
    for marker in expected:
        then = session.at(then.seek(motion, backwards=backwards, just_my_code=True).position)
        assert Moment(then).marker == marker


def test_an_exception_that_leaves_the_programs_own_code_stops_once(program):
    source = """
        import concurrent.futures, contextlib
        @contextlib.contextmanager
        def guard():
            yield
        def fail(n):
            raise KeyError(n)  # raises
        with contextlib.suppress(KeyError), guard():
            fail(1)
        with concurrent.futures.ThreadPoolExecutor() as pool:
            pool.submit(fail, 2)
    """
    program.launch(source)
    assert (program.start(escaping=True), program.variables()) == ("raises", {"n": "2"})
    program.debugger.resume()
    assert program.debugger.wait().exit_code == 0

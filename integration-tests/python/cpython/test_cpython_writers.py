"""Who wrote this? The answer never names a line that did not."""

import pytest

from stillframe.v1.control_pb2 import MOTION_CONTINUE, MOTION_NEXT, STOP_REASON_DATA_BREAKPOINT
from stillframe.v1.place_pb2 import Place
from support.past import NOT_CAPTURED, Moment, exceptions, moments, writers

FIRST_SIGHT = "first sight"

SEEN_LATE = {
    "a closure's variable": (
        "def outer():\n    got = 10\n    def inner():\n        return got  # there\n    return inner\nouter()()",
        "got",
    ),
    "a class's attribute": ("class C:\n    size = 1\npass  # there", "C.size"),
    "a library's variable": ("import colorsys\ncolorsys.rgb_to_yiq(0, 0, 0)\npass  # there", "colorsys.__name__"),
}


def writers_there(session, watched):
    there = moments(session)["there"]
    return writers(there.session, Place(frame=there.frames[0].id, expression=watched))


@pytest.mark.parametrize("kind", SEEN_LATE)
def test_first_sight_is_no_write(program, kind):
    source, watched = SEEN_LATE[kind]
    assert writers_there(program.record(source, "--record-libraries=colorsys,asyncio"), watched) == [FIRST_SIGHT]


def test_a_variable_that_outgrows_a_limit_was_not_written_then(program):
    source = """
        def f():
            items = []  # made
            items += range(5000)
            pass  # there
        f()
    """
    session = program.record(source, "--record-limit=1000")
    assert moments(session)["there"].variables() == {"items": NOT_CAPTURED}
    assert writers_there(session, "items") == ["made"]


@pytest.mark.once
@pytest.mark.parametrize("holder", ["{n: User() for n in range(50_000)}", "[User() for n in range(600)]"])
def test_one_reverse_continue_finds_the_line_that_corrupted_a_field(program, holder):
    source = f"""
        class User:
            def __init__(self): self.role = "guest"
        USERS = {holder}
        def promote(n):
            USERS[n].role = "admin"  # wrote
        def check(n):
            u = USERS[n]
            assert u.role == "guest"  # there
        promote(7)
        for n in range(100, 200): check(n)
        check(7)
    """
    program.launch(source, "--record")
    assert program.start(uncaught=True) == "there"
    program.debugger.set_data_breakpoints(Place(frame=program.top.id, expression="u.role"))
    program.debugger.configure()
    found = program.session.seek(MOTION_CONTINUE, backwards=True, debugger=program.debugger.id)
    assert (found.stop.reason, Moment(program.session.at(found.position)).marker) == (
        STOP_REASON_DATA_BREAKPOINT,
        "wrote",
    )


SUSPENDED = {
    "coroutine": ("async def", "await asyncio.sleep(0)", "asyncio.run(f())"),
    "generator": ("def", "yield", "list(f())"),
    "delegating generator": ("def", "yield from (n for n in [1])", "list(f())"),
    "asynchronous generator": ("async def", "yield", "async def g(): [_ async for _ in f()]\nasyncio.run(g())"),
}


@pytest.mark.parametrize("kind", SUSPENDED)
def test_a_generator_or_a_coroutine_is_one_frame_for_its_whole_life(program, kind):
    keyword, suspension, use = SUSPENDED[kind]
    source = (
        f"import asyncio\n{keyword} f():\n    got = 10  # wrote\n    {suspension}  # waited\n    pass  # there\n{use}"
    )
    session = program.record(source, "--record-libraries=none")
    assert writers_there(session, "got") == ["wrote"]
    there = moments(session)["there"]
    before = Moment(session.at(there.session.seek(MOTION_NEXT, backwards=True).position))
    assert (before.marker, before.frames[0].id) == ("waited", there.frames[0].id)


@pytest.mark.parametrize("use", ["f(1)", "list(f(1))"])
def test_an_argument_is_written_by_its_call(program, use):
    body = "yield" if use.startswith("list") else "pass"
    session = program.record(f"def f(n):  # def\n    n = 2  # store\n    {body}  # there\n{use}")
    assert writers_there(session, "n") == ["def", "store"]


def test_a_class_attributes_later_writes_have_their_lines(program):
    session = program.record("class C:\n    size = 1\nC.size = 2  # grown\npass  # there")
    assert writers_there(session, "C.size") == [FIRST_SIGHT, "grown"]


def test_what_a_debugger_assigns_or_is_lent_is_no_write_of_the_line(program):
    source = "x = 1  # x\nbig = list(range(5000))  # big\npass  # stop\npass  # there"
    program.run_to(source, "stop", record=True)
    assert program.variables()["big"].startswith("[0, 1")
    program.debugger.assign("x", "2", program.top.id)
    program.run_on()
    assert [writers_there(program.session, it) for it in ("x", "big")] == [["x", FIRST_SIGHT], ["big"]]


def test_a_line_of_one_thread_is_not_blamed_for_what_another_stores(program):
    source = """
        import _queue, threading
        inbox, done, table = _queue.SimpleQueue(), _queue.SimpleQueue(), {"k": 0}
        def feed():
            inbox.put(1); done.get()  # innocent
        def take():
            got = table["k"] = threading.Thread(target=feed).start() or inbox.get()  # wrote
            done.put(1)  # there
        take()
    """
    session = program.record(source, "--record-libraries=none")
    assert writers_there(session, "got") == ["wrote"]
    assert writers_there(session, 'table["k"]')[-1] in ("wrote", FIRST_SIGHT)


RAISING = """
    import json
    class Loud(Exception):
        def __str__(self): print("called")
    def fail(error):
        raise error  # raise
    for error in KeyError("k"), Loud(), ValueError(Loud()), StopIteration():
        try:
            fail(error)
        except Exception:
            pass
    try:
        open("absent")  # open
    except OSError:
        json.loads("{")  # json
"""


def test_exceptions_are_kept_with_no_debugger_and_without_their_own_code(program):
    program.spawn("-m", "stillframe", "--session=program", "--record-libraries=none", program.write(RAISING))
    assert program.finish().stdout == ""
    program.attach()
    unknown = "<message not captured>"
    program.debugger.configure(raised=True)
    assert exceptions(program.session, program.debugger.id) == [
        ("raise", "KeyError", "'k'", False),
        ("raise", "Loud", unknown, False),
        ("raise", "ValueError", unknown, False),
        ("open", "FileNotFoundError", "[Errno 2] No such file or directory: 'absent'", False),
        (
            "json",
            "JSONDecodeError",
            "Expecting property name enclosed in double quotes: line 1 column 2 (char 1)",
            False,
        ),
    ]
    program.debugger.configure(uncaught=True)
    assert [
        (marker, name, uncaught) for marker, name, _, uncaught in exceptions(program.session, program.debugger.id)
    ] == [("json", "JSONDecodeError", True)]

"""Stepping a Python program."""

import pytest

from stillframe.v1.control_pb2 import MOTION_STEP_IN, STOP_REASON_STEP
from stillframe.v1.debugger_pb2 import PHASE_ENDED

CALLS = """
    def double(n):
        twice = n * 2  # double
        return twice  # doubled

    def both():
        first = double(1) + double(2)  # first
        return first  # second

    both()  # call
    print("end")  # end
"""


def test_next_passes_over_calls_and_then_goes_to_the_caller(program):
    program.run_to(CALLS, "first")
    assert [program.next(), program.next()] == ["second", "end"]
    assert program.stop.reason == STOP_REASON_STEP


def test_step_in_enters_each_call(program):
    program.run_to(CALLS, "call")
    assert [program.step_in() for _ in range(6)] == ["first", "double", "doubled", "double", "doubled", "second"]


def test_step_out_shows_the_caller_on_the_line_of_the_call(program):
    program.run_to(CALLS, "double")
    program.break_at()
    assert program.step_out() == "first"
    assert [frame.path for frame in program.frames] == ["main.both", "main"]
    assert (program.step_in(), program.variables()) == ("double", {"n": "2"})
    assert [program.step_out(), program.next()] == ["first", "second"]


PASSED_OVER = """
    def double(n):
        twice = n * 2  # double
        return twice  # doubled

    def main():
        for n in range(9):  # for
            double(n)  # call

    main()  # main
"""


@pytest.fixture
def passed_over(program):
    """Stopped at a call that two steps have already passed over."""
    program.run_to(PASSED_OVER, "main")
    program.break_at()
    assert program.step_in() == "for"
    assert [program.next() for _ in range(5)] == ["call", "for", "call", "for", "call"]
    return program


def test_step_in_enters_a_function_that_was_passed_over(passed_over):
    assert [passed_over.step_in(), passed_over.next(), passed_over.next()] == ["double", "doubled", "for"]


def test_a_new_breakpoint_stops_in_a_function_that_was_passed_over(passed_over):
    passed_over.break_at("double")
    assert (passed_over.next(), passed_over.variables()) == ("double", {"n": "2"})
    assert [passed_over.next(), passed_over.next()] == ["doubled", "for"]


def test_a_step_past_the_last_line_ends_the_program(program):
    program.run_to(CALLS, "end")
    program.debugger.resume(MOTION_STEP_IN)
    assert (program.debugger.wait().phase, program.debugger.status.exit_code) == (PHASE_ENDED, 0)


def test_next_stays_in_its_own_activation_of_a_recursive_function(program):
    program.launch("""
        def count(n):
            below = n and count(n - 1)  # recurse
            return below + 1  # return
        count(5)
    """)
    program.break_at("recurse", condition="n == 3")
    program.start()
    assert (program.next(), program.variables()) == ("return", {"(return) count": "3", "n": "3", "below": "3"})
    assert (program.next(), program.variables()["n"]) == ("return", "4")


def test_next_follows_a_throw_across_three_frames(program):
    source = """
        def a(): b()
        def b(): c()
        def c():
            raise KeyError  # raise
        try:
            a()
        except KeyError:  # except
            pass
    """
    program.run_to(source, "raise")
    assert program.next() == "except"


def test_next_stays_in_a_generator_across_its_yields(program):
    source = """
        def numbers():
            yield 1  # one
            yield 2  # two
            return  # done
        for number in numbers():  # for
            print(number)  # print
        print("end")  # end
    """
    program.run_to(source, "one")
    assert [program.next(), program.next(), program.next()] == ["two", "done", "end"]


def test_step_in_and_out_follow_a_yield_to_its_consumer(program):
    source = """
        def numbers():
            while True:  # loop
                yield 1  # yield
        for number in numbers():  # for
            pass  # body
    """
    program.run_to(source, "yield")
    program.break_at()
    assert [program.step_in() for _ in range(3)] == ["body", "for", "loop"]
    assert program.step_out() == "for"


def test_a_breakpoint_reaches_a_generator_that_was_suspended_when_it_was_set(program):
    source = """
        def numbers():
            yield 1
            yield 2  # two
        running = numbers()
        next(running)
        next(running)  # again
    """
    program.run_to(source, "again")
    program.break_at("two")
    assert program.resume() == "two"


TASKS = """
    import asyncio

    async def work(name, turns):
        for _ in range(turns):
            await asyncio.sleep(0)
        await asyncio.sleep(0); await asyncio.sleep(0.001)  # await
        return name  # return

    async def main():
        await asyncio.gather(work("slow", 0), work("quick", 1), work("late", 2))
        await work("last", 0)  # last
        print("end")  # end

    asyncio.run(main())
"""


def test_next_over_await_stays_in_the_same_coroutine(program):
    program.launch(TASKS)
    program.break_at("await", condition="name == 'quick'")
    program.start()
    assert (program.next(), program.show("name")) == ("return", "'quick'")


def test_next_goes_from_a_finished_coroutine_to_the_one_that_awaited_it(program):
    program.launch(TASKS)
    program.break_at("await", condition="name == 'last'")
    program.start()
    assert [program.next(), program.next()] == ["return", "end"]


def test_next_leaves_a_coroutine_that_is_cancelled_while_it_waits(program):
    source = """
        import asyncio

        async def wait():
            await asyncio.Event().wait()  # wait

        async def main():
            asyncio.get_running_loop().call_soon(asyncio.current_task().cancel)
            try:
                await wait()
            except asyncio.CancelledError:  # except
                pass

        asyncio.run(main())
    """
    program.run_to(source, "wait")
    assert program.next() == "except"


LIBRARY = """
    import json, posixpath

    def fallback(value):
        return "?"  # fallback

    json.dumps([object(), object()], default=fallback)  # dumps
    posixpath.basename("a/b")  # frozen
"""


def test_step_in_enters_library_code(program):
    program.run_to(LIBRARY, "dumps", "frozen")
    program.step_in()
    assert program.top.path == "json.dumps"
    program.resume()
    program.step_in()
    assert (program.top.path, program.variables()) == ("posixpath.basename", {"p": "'a/b'"})


def test_just_my_code_passes_over_a_library_and_stops_in_its_callbacks(program):
    program.run_to(LIBRARY, "dumps")
    moves = program.step_in, program.next, program.step_out
    assert [move(just_my_code=True) for move in moves] == ["fallback", "fallback", "dumps"]


def test_step_in_enters_a_library_that_just_my_code_has_passed_over(program):
    source = """
        import json
        json.dumps(1)  # first
        json.dumps(2)  # second
    """
    program.run_to(source, "first")
    assert program.step_in(just_my_code=True) == "second"
    program.step_in()
    assert (program.top.path, program.variables()["obj"]) == ("json.dumps", "2")


def test_step_in_passes_over_the_import_machinery_and_the_debugger_itself(program):
    program.write("x = 1  # imported", "other.py")
    program.run_to("print('a')  # print\nimport other  # import\nx = 2  # after", "print")
    assert program.step_in() == "import"
    assert program.step_in(just_my_code=True) == "imported"
    assert [frame.path for frame in program.frames] == ["other", "main"]
    assert program.next() == "after"

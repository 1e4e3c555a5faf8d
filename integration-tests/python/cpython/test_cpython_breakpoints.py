"""What stops a Python program: breakpoints, exceptions and pauses."""

import os
import textwrap

import pytest

from stillframe.v1 import control_pb2 as control
from stillframe.v1 import debugger_pb2 as pb
from support.program import SESSION, line_of

LOOP = """
    def total():
        sum = 0
        # blank
        for i in range(10):  # for
            sum += i  # add
        return sum
    print(total())
"""


def test_the_first_statement_can_stop(program):
    program.launch("print('first')  # first")
    (breakpoint,) = program.break_at("first")
    assert program.start() == "first"
    assert (program.stop.reason, program.stop.breakpoints) == (control.STOP_REASON_BREAKPOINT, [breakpoint.id])
    assert program.run_on() == "first\n"


def test_a_breakpoint_moves_to_the_next_statement(program):
    program.launch(LOOP)
    (breakpoint,) = program.break_at("blank")
    assert (breakpoint.state, breakpoint.statement.line) == (pb.BREAKPOINT_STATE_VERIFIED, line_of(program.file, "for"))
    assert program.start() == "for"


@pytest.mark.parametrize(
    ("trigger", "stops"),
    [
        ({"condition": "i == 7"}, ["7"]),
        ({"condition": "any(i == n for n in (2, 4))"}, ["2", "4"]),
        ({"hit_condition": "3"}, ["2"]),
        ({"hit_condition": "% 4"}, ["3", "7"]),
        ({"condition": "i % 2", "hit_condition": ">= 4"}, ["7", "9"]),
    ],
)
def test_triggers(program, trigger, stops):
    program.launch(LOOP)
    program.break_at("add", **trigger)
    program.debugger.configure()
    seen = []
    while program.debugger.wait().phase == pb.PHASE_STOPPED:
        seen.append(program.show("i"))
        program.debugger.resume()
    assert seen == stops


def test_a_false_condition_sends_nothing(program):
    program.run_to("pass  # first\nfor i in range(200_000):\n    pass  # turn", "first")
    program.break_at("turn", condition="i == 199_999")
    before = program.session.describe().revision
    assert program.resume() == "turn"
    assert program.session.describe().revision - before <= 3
    assert (program.show("i"), program.debugger.status.stop_number) == ("199999", 2)


@pytest.mark.parametrize(("condition", "why"), [("1 / 0", "ZeroDivisionError"), ("i ==", "SyntaxError")])
def test_a_condition_that_raises_stops_and_says_why(program, condition, why):
    program.launch(LOOP)
    program.break_at("add", condition=condition)
    assert program.start() == "add"
    assert why in program.stop.description
    assert program.run_on() == "45\n"


def test_a_bad_hit_count_is_refused(program):
    program.run_to(LOOP, "for")
    (breakpoint,) = program.break_at("add", hit_condition="often")
    assert breakpoint.state == pb.BREAKPOINT_STATE_FAILED
    assert "not a hit count" in breakpoint.message


def test_a_log_message_prints_and_does_not_stop(program):
    program.launch(LOOP)
    program.break_at("add", condition="i > 8", log_message="{i}: { {'sum': sum} } {nothing}")
    program.debugger.configure()
    assert program.debugger.wait().phase == pb.PHASE_ENDED
    assert next((output.channel, output.text) for output in program.debugger.output) == (
        control.CHANNEL_CONSOLE,
        "9: {'sum': 36} <NameError: name 'nothing' is not defined>\n",
    )


def test_a_function_breakpoint_stops_once_for_each_call(program):
    program.launch("""
        class Other:
            def post(self): pass
        class Ledger:
            def post(self):
                yield 1  # post
                yield 2
        Other().post()
        list(Ledger().post())
    """)
    program.debugger.set_function_breakpoints("Ledger.post")
    assert (program.start(), program.stop.reason) == ("post", control.STOP_REASON_FUNCTION_BREAKPOINT)
    program.debugger.resume()
    assert program.debugger.wait().phase == pb.PHASE_ENDED


def test_a_breakpoint_in_a_function_on_one_line_stops_at_each_call(program):
    program.launch("import one\nfor n in range(3):\n    one.double(n)")
    program.break_at("one", file=program.write("def double(n): return n * 2  # one", "one.py"))
    program.start()
    assert [(program.resume(), program.variables()) for _ in range(3)] == [("one", {"n": n}) for n in "012"]


@pytest.mark.parametrize("record", [False, True])
def test_a_breakpoint_stops_once_each_time_that_its_line_runs(program, record):
    source = """
        def same(n):
            return n
        def main():
            for main.n in range(3):
                chosen = main.n and same(main.n)  # chosen
            for number in [3, 4]: main.n = number  # turn
            return  # end
        main()
    """
    stops = [program.run_to(source, "chosen", "turn", "end", record=record)]
    while stops[-1] != "end":
        stops.append(program.resume())
    assert stops == ["chosen"] * 3 + ["turn"] * 3 + ["end"]


def test_a_breakpoint_in_the_standard_library(program):
    program.launch("import textwrap\ntextwrap.shorten('a b', 9)")
    program.debugger.set_breakpoints(os.path.realpath(textwrap.__file__), textwrap.shorten.__code__.co_firstlineno + 1)
    program.start()
    assert (program.top.path, program.variables()["text"]) == ("textwrap.shorten", "'a b'")


def test_a_breakpoint_in_a_file_that_does_not_exist_yet(program):
    program.launch("""
        import importlib, pathlib
        pathlib.Path("made.py").write_text("x = 1  # made")
        importlib.invalidate_caches()
        import made
    """)
    (breakpoint,) = program.debugger.set_breakpoints(program.folder / "made.py", 1)
    assert breakpoint.state == pb.BREAKPOINT_STATE_PENDING
    assert program.start() == "made"


def test_a_script_that_is_run_through_a_link_has_its_real_path(program):
    (program.folder / "link.py").symlink_to(program.write("x = 1  # x"))
    program.spawn("-m", "stillframe", "--session", SESSION, "--wait", "link.py")
    program.attach()
    program.break_at("x")
    assert (program.start(), program.top.file) == ("x", str(program.file))


def test_procedures_that_share_a_name_are_told_apart(program):
    source = """
        class Box:
            @property
            def size(self):
                return (lambda: 1)() + (lambda: 2)()  # get
            @size.setter
            def size(self, size):
                pass  # set
        Box().size = Box().size
    """
    program.run_to(source, "get")
    program.break_at("set")
    first = program.top.path
    program.resume()
    assert (first, program.top.path) == ("main.Box.size", "main.Box.size (2)")


THROWS = """
    def fail(why):
        raise ValueError(why)  # raise

    def careless():
        local = 1
        fail("fatal")  # careless

    try:
        fail("handled")
    except ValueError:
        pass
    for _ in iter([1]):
        careless()
"""


def test_a_raised_exception_stops_once_where_it_is_raised(program):
    program.launch(THROWS)
    assert program.start(raised=True) == "raise"
    thrown = program.stop.exception
    assert (thrown.type_name, thrown.message, thrown.uncaught) == ("ValueError", "handled", False)
    assert (program.resume(), program.stop.exception.message) == ("raise", "fatal")
    program.debugger.resume()
    assert program.debugger.wait().exit_code == 1


def test_an_uncaught_exception_stops_with_its_frames(program):
    program.launch(THROWS)
    assert program.start(uncaught=True) == "raise"
    assert program.stop.exception.uncaught
    assert program.stop.exception.trace.endswith("ValueError: fatal\n")
    assert [frame.path for frame in program.frames] == ["main.fail", "main.careless", "main"]
    assert program.variables(program.frames[1]) == {"local": "1"}
    program.debugger.resume(control.MOTION_STEP_IN)
    assert program.debugger.wait().exit_code == 1


def test_an_uncaught_exception_in_a_thread_stops(program):
    program.launch("""
        import threading
        def fail():
            raise KeyError  # raise
        threading.Thread(target=fail).start()
    """)
    assert program.start(uncaught=True) == "raise"
    assert program.stop.stack != 0


def test_endless_recursion_can_be_inspected(program):
    program.launch("def dive(n): dive(n + 1)  # dive\ndive(0)")
    assert (program.start(uncaught=True), program.stop.exception.type_name) == ("dive", "RecursionError")
    assert int(program.variables()["n"]) == len(program.frames) - 2


def test_endless_recursion_in_a_thread_shows_and_prints_each_call_once(program):
    program.launch("""
        import threading
        def dive(n): dive(n + 1)  # dive
        threading.Thread(target=dive, args=[0]).start()
    """)
    assert (program.start(uncaught=True), program.stop.exception.type_name) == ("dive", "RecursionError")
    calls = int(program.variables()["n"]) + 1
    assert [frame.path for frame in program.frames].count("main.dive") == calls
    program.debugger.resume(control.MOTION_CONTINUE)
    assert program.finish().stderr.splitlines()[-2] == f"  [Previous line repeated {calls - 3} more times]"


def test_attaching_late_to_pause_a_tight_loop(program):
    program.write("""
        def spin():
            go = True
            while go: pass  # spin
        print("running", flush=True); spin()
    """)
    program.spawn("-m", "stillframe", "--session", SESSION, program.file)
    assert program.read_line() == "running"
    program.attach()
    program.break_at("spin")
    assert program.wait() == "spin"
    program.break_at()
    program.debugger.resume()
    program.debugger.pause()
    assert (program.wait(), program.stop.reason) == ("spin", control.STOP_REASON_PAUSE)
    program.debugger.assign("go", "False", program.top.id)
    assert program.run_on() == ""


def test_pausing_a_program_that_is_blocked(program):
    source = """
        import sys
        def ask(prompt):
            print(prompt, flush=True); answer = sys.stdin.readline()  # read
            print(prompt, answer.strip())  # print
        ask("name?")
    """
    program.launch(source, wait=False)
    assert program.read_line() == "name?"
    program.debugger.pause()
    assert (program.wait(), program.variables()) == ("read", {"prompt": "'name?'"})
    program.debugger.assign("prompt", "'hello'", program.top.id)
    program.debugger.resume(control.MOTION_NEXT)
    program.type_line("Ada")
    assert program.wait() == "print"
    assert program.run_on() == "hello Ada\n"


THREADS = """
    import threading
    ticks, done, started = 0, False, threading.Event()

    def tick():
        global ticks
        started.set()
        while not done:
            ticks += 1  # tick

    ticker = threading.Thread(target=tick, name="ticker")
    ticker.start()
    started.wait()
    done = False  # first
    done = True  # second
    ticker.join()
    print("end")  # end
"""


def test_every_thread_stops(program):
    program.run_to(THREADS, "first")
    main, ticker = program.session.stacks()
    assert (main.id, ticker.name) == (0, "ticker")
    assert "main.tick" in [frame.path for frame in program.session.frames(ticker.id)]
    # The sleep would let a thread that is not held take many turns. One may be finishing its line.
    assert int(program.show("-ticks + (__import__('time').sleep(0.1) or ticks)")) <= 1


def test_a_thread_keeps_its_id_until_it_ends(program):
    program.run_to(THREADS, "first", "end")
    _, ticker = program.session.stacks()
    assert (program.next(), [stack.id for stack in program.session.stacks()]) == ("second", [0, ticker.id])
    assert (program.resume(), [stack.id for stack in program.session.stacks()]) == ("end", [0])


def test_a_step_stays_on_the_thread_that_was_chosen(program):
    source = THREADS.replace("done = True  # second", "input(); done = True")
    program.run_to(source, "first")
    _, ticker = program.session.stacks()
    program.step_in(stack=ticker.id)
    assert program.stop.stack == ticker.id


def test_threads_that_reach_one_breakpoint_each_stop_in_turn(program):
    source = """
        import threading
        def work(n):
            pass  # work
        for n in range(8):
            threading.Thread(target=work, args=[n]).start()
    """
    program.run_to(source, "work")
    seen = []
    while program.debugger.wait().phase == pb.PHASE_STOPPED:
        seen.append(int(program.variables()["n"]))
        program.debugger.resume()
    assert sorted(seen) == list(range(8))

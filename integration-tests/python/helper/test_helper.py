"""The runtime helper, as an interpreter's author uses it."""

import socket

import pytest

from stillframe import Refused
from stillframe.v1 import control_pb2 as control
from stillframe.v1 import debugger_pb2 as pb
from stillframe.v1.place_pb2 import Indices, Place, Step
from stillframe.v1.questions_pb2 import ListCallsRequest
from support.past import timeline
from support.program import shown
from support.toy import launch, prepare

CALLS = """
    with start(**HOOKS), frame(total=0):
        at(1)
        with frame("f", n=1):
            at(11)
            with frame("g"):
                at(16, 17)
            at(12)
        at(2, 3)
"""


def test_a_stop_shows_frames_and_variables(program):
    launch(program, CALLS, "16")
    program.start()
    assert [(it.path, it.location.line) for it in program.frames] == [
        ("program.g", 16),
        ("program.f", 11),
        ("program", 1),
    ]
    assert [program.variables(frame) for frame in program.frames] == [{}, {"n": "1"}, {"total": "0"}]
    assert program.debugger.status.runtime.language == "toy"
    assert program.debugger.complete("1 + to", program.top.id) == ["total"]


@pytest.mark.parametrize(
    ("moves", "lines"),
    [
        ("next next", "2 3"),
        ("step_in step_in step_in step_in step_in", "11 16 17 12 2"),
        ("step_in next next", "11 12 2"),
        ("step_in step_in step_out step_out", "11 16 12 2"),
    ],
)
def test_stepping(program, moves, lines):
    launch(program, CALLS, "1")
    program.start()
    assert [getattr(program, move)() for move in moves.split()] == lines.split()


def test_nothing_is_sent_while_the_program_runs(program):
    script = """
        with start(), frame():
            at(1)
            for _ in range(100_000):
                with frame("f"):
                    at(11)
            at(2)
    """
    launch(program, script, "1", "2")
    program.start()
    before = program.session.describe().revision
    program.resume()
    assert program.session.describe().revision - before <= 3


def test_a_resume_empties_the_session(program):
    launch(program, "with start(), frame(x=[]):\n    at(1)\n    input()", "1")
    program.start()
    stopped = program.session.describe()
    program.debugger.resume()
    while (running := program.session.describe()).revision == stopped.revision:
        pass
    assert (stopped.frames, stopped.objects, running.frames, running.objects) == (1, 1, 0, 0)


def test_statements_on_one_line_are_told_apart_by_column(program):
    launch(program, "with start([(1, 1), (1, 9)], ()), frame():\n    at(1, 2)")
    program.debugger.set_breakpoints(program.file, pb.WantedBreakpoint(line=1, column=9))
    program.start()
    assert program.top.location.column == 9


def test_a_function_breakpoint_stops_at_the_first_statement(program):
    launch(program, CALLS)
    program.debugger.set_function_breakpoints("g")
    assert (program.start(), program.stop.reason) == ("16", control.STOP_REASON_FUNCTION_BREAKPOINT)
    program.debugger.resume()
    assert program.debugger.wait().exit_code == 0


def test_a_name_with_dots_is_found_in_the_past_as_it_is_live(program):
    script = "with start(record=True), frame():\n    at(1)\n    with frame('M.late'):\n        at(5)\n    at(2)"
    launch(program, script, "2")
    program.debugger.set_function_breakpoints("M.late")
    assert (program.start(), program.top.path, program.resume()) == ("5", "program.[M.late]", "2")
    found = program.session.seek(control.MOTION_CONTINUE, backwards=True, debugger=program.debugger.id)
    assert found.stop.reason == control.STOP_REASON_FUNCTION_BREAKPOINT
    for name in "late", "M.late", "program.[M.late]":
        assert len(program.session.call(ListCallsRequest(procedure=name)).calls) == 1, name


def test_a_procedure_that_was_not_declared_and_a_statement_in_no_frame(program):
    launch(program, "with start():\n    at(1)\n    with frame('late'):\n        at(5)\n    at(2)", "5")
    program.start()
    assert [frame.path for frame in program.frames] == ["program.late", "program"]
    assert program.next() == "2"


def test_next_follows_one_coroutine_and_the_parked_one_stays_visible(program):
    script = """
        def work(name):
            with frame("f", who=name):
                at(11)
                yield
                at(12)
        with start(**HOOKS), frame():
            tasks = {name: work(name) for name in "ab"}
            for name in "abab":
                with dbg.task(name, f"task {name}"):
                    next(tasks[name], None)
            at(2)
    """
    launch(program, script)
    program.break_at("11", condition="who == 'b'")
    program.start()
    assert [(it.name, it.depth) for it in program.session.stacks()][1:] == [("task a", 1), ("task b", 1)]
    assert (program.next(), program.variables()) == ("12", {"who": "'b'"})
    assert (program.next(), len(list(program.session.stacks()))) == ("2", 1)


def test_each_thread_has_its_own_stack(program):
    script = """
        def work():
            with frame("f"):
                at(11)
        with start(), frame():
            at(1)
            worker = threading.Thread(target=work, name="worker")
            worker.start()
            worker.join()
    """
    launch(program, script, "11")
    program.start()
    main, worker = program.session.stacks()
    assert (worker.name, worker.id, worker.depth, main.depth) == ("worker", program.stop.stack, 1, 1)


def test_exceptions_output_and_the_exit_code(program):
    script = """
        with start(), frame():
            at(1)
            dbg.raised(KeyError("caught"))
            dbg.output("hello")
            at(2)
            dbg.raised(ValueError("fatal"), caught=False)
            raise SystemExit(3)
    """
    launch(program, script)
    assert program.start(uncaught=True) == "2"
    assert (program.stop.exception.type_name, program.stop.exception.message) == ("ValueError", "fatal")
    assert [output.text for output in program.debugger.output] == ["hello"]
    program.debugger.resume()
    assert program.debugger.wait().exit_code == 3


def test_describe_says_how_values_show_and_expand(program):
    script = """
        def describe(value):
            if isinstance(value, list):
                return Description(f"vector of {len(value)}", "vector", items=value)
            return "nil" if value is None else 1 / 0 if value == "bad" else None
        vector = [None, 2]
        with start(describe=describe, **HOOKS), frame(vector=vector, bad="bad"):
            at(1)
        print(vector)
    """
    launch(program, script, "1")
    program.start()
    assert program.variables() == {
        "vector": "vector of 2",
        "bad": "<cannot be shown: ZeroDivisionError: division by zero>",
    }
    vector = program.value("vector")
    assert program.variables(vector) == {"[0]": "nil", "[1]": "2"}
    item = Place(object=vector.object.id, path=[Step(index=Indices(indices=[1]))])
    assert shown(program.debugger.assign(item, "None", program.top.id)) == "nil"
    assert program.run_on() == "[None, None]\n"


def test_assignment_goes_through_the_interpreter(program):
    script = """
        def assign(variables, name, value):
            if name == "fixed":
                raise TypeError("it is a constant")
            variables[name] = value
            print("assigned", name)
        with start(evaluate=HOOKS["evaluate"], assign=assign), frame(x=1, fixed=2):
            at(1)
    """
    launch(program, script, "1")
    program.start()
    program.debugger.assign("x", "x + 1", program.top.id)
    program.debugger.assign(Place(frame=program.top.id, path=[Step(member="x")]), "x * 5", program.top.id)
    with pytest.raises(Refused, match="it is a constant"):
        program.debugger.assign("fixed", "0", program.top.id)
    assert program.variables() == {"x": "10", "fixed": "2"}
    assert program.run_on() == "assigned x\n" * 2


def test_code_that_an_evaluation_runs_does_not_stop(program):
    launch(program, "with start(evaluate=lambda *_: at(1, 2) or 7), frame():\n    at(1)", "1", "2")
    program.start()
    assert program.show("anything") == "7"


def test_without_evaluate_conditions_and_edits_are_refused(program):
    launch(program, "with start(), frame(x=1):\n    at(1, 2)", "1")
    program.start()
    (breakpoint,) = program.break_at("2", condition="x")
    assert (breakpoint.state, "no conditions" in breakpoint.message) == (pb.BREAKPOINT_STATE_FAILED, True)
    with pytest.raises(Refused) as refusal:
        program.debugger.assign("x", "2", program.top.id)
    assert refusal.value.reason == "NO_RUNTIME"


def test_a_recording_keeps_each_statement_and_gives_data_breakpoints(program):
    script = """
        outer = {"items": []}
        with start(record=True, **HOOKS), dbg.frame(source, None, outer):
            at(1)
            with frame("f", n=1):
                at(11)
                outer["items"].append(5)
                at(12)
                outer["total"] = 0
            at(2)
            outer["total"] = 7
            at(3, 4)
    """
    launch(program, script, "2")
    program.start()
    program.debugger.set_data_breakpoints("program.total")
    assert (program.resume(), program.stop.reason) == ("3", control.STOP_REASON_DATA_BREAKPOINT)
    program.run_on()
    assert [(it.marker, len(it.frames), it.variables("program")) for it in timeline(program.session)][:5] == [
        ("1", 1, {"items": []}),
        ("11", 2, {"items": []}),
        ("12", 2, {"items": [5]}),
        ("2", 1, {"items": [5], "total": 0}),
        ("3", 1, {"items": [5], "total": 7}),
    ]


def test_a_pause_reaches_a_tight_loop(program):
    launch(program, "with start(), frame():\n    while True:\n        at(1)", "1")
    program.start()
    program.break_at()
    for _ in range(20):
        program.debugger.resume()
        program.debugger.pause()
        assert (program.wait(), program.stop.reason) == ("1", control.STOP_REASON_PAUSE)


def test_a_rejected_batch_makes_the_mirror_start_afresh(program):
    script = """
        variables = {"x": 1}
        with start(), dbg.frame(source, None, variables):
            at(1)
            # These do not fit in the session. They stand for any batch that the daemon will not take.
            class Variables:
                def items(self): return [*variables.items(), *((f"v{n}", "." * 150) for n in range(spare.pop()))]
            spare = [0] * 10 + [2000]
            with dbg.frame(source, "f", Variables()):
                at(11)
            at(3)
    """
    program.daemon.restart("--max-session-bytes", "100000")
    launch(program, script, "1")
    program.start()
    program.debugger.resume(control.MOTION_STEP_IN)
    # The stop is shown again if it was on its way when the batch was rejected.
    while not (program.session.describe().gaps and list(program.session.frames())):
        pass
    assert (program.top.location.line, program.variables(next(program.session.frames()))) == (11, {"x": "1"})
    (breakpoint,) = program.break_at("3")
    assert breakpoint.state == pb.BREAKPOINT_STATE_VERIFIED


def test_with_no_daemon_every_call_does_nothing(program):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        address = f"127.0.0.1:{closed.getsockname()[1]}"
    script = """
        with start(**HOOKS), frame(), dbg.task(1, "task"), frame("f"):
            at(1)
            dbg.output("lost")
            dbg.raised(KeyError(), caught=False)
        print("ran")
    """
    program.spawn(prepare(program, script), STILLFRAME_ADDR=address)
    ending = program.finish()
    assert (ending.code, ending.stdout, len(ending.stderr.splitlines())) == (0, "ran\n", 1)
    assert f"no daemon answers at {address} (from STILLFRAME_ADDR)" in ending.stderr

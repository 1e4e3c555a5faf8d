"""Moving the program, and its threads and frames."""

import pytest

from dap.editor import by_name, values
from dap.workbench import tell
from support.dap import Refused

CALLS = """
    import textwrap

    def inner(n):
        doubled = n * 2
        return doubled

    def outer():
        first = inner(1)  # here
        second = inner(2)
        text = textwrap.dedent(" x")
        return first + second

    outer()
"""


def test_next_step_in_and_step_out(bench):
    editor = bench.stop_at(CALLS)
    line = bench.script.line

    assert editor.step("next")["reason"] == "step"
    assert (editor.line, values(editor.locals())) == (line("second ="), {"(return) inner": "2", "first": "2"})
    editor.step("stepIn")
    assert (editor.frame["name"], editor.line) == ("inner", line("doubled ="))
    editor.step("stepOut")
    assert editor.frame["name"] == "outer"
    assert not editor.events("continued")


@pytest.mark.parametrize(("just_my_code", "file"), [(False, "textwrap.py"), (True, "app.py")])
def test_steps_enter_libraries_unless_asked_not_to(bench, just_my_code, file):
    editor = bench.stop_at(CALLS, "text =", arguments={"justMyCode": just_my_code})
    editor.step("stepIn")

    assert editor.frame["source"]["name"] == file


@pytest.mark.parametrize("record", [False, True])
def test_goto_skips_a_statement(bench, record):
    editor = bench.stop_at("count = 1\ncount = 2  # here\nprint(count)\nprint('end')", record=record)
    (target,) = editor.request("gotoTargets", source=editor.frame["source"], line=3)["targets"]
    editor.request("goto", threadId=editor.thread, targetId=target["id"])

    assert (editor.wait_stop()["reason"], editor.line) == ("goto", 3)
    assert editor.finish() == 0
    assert bench.program.stdout.read() == "1\nend\n"


def test_a_response_comes_before_the_stop_that_it_causes(bench):
    editor = bench.stop_at("for i in range(100):  # here\n    pass")
    for _ in range(50):
        editor.request("next", threadId=editor.thread)
        assert not editor.events("stopped")
        editor.wait_stop()


@pytest.mark.parametrize("by_another", [False, True])
def test_a_stale_reference_never_names_another_frames_data(bench, by_another):
    editor = bench.stop_at(CALLS)
    old_frame, old_scope = editor.frame, editor.scopes()["Locals"]
    mover = bench.attach() if by_another else editor
    mover.request("stepIn", threadId=editor.thread)
    editor.wait_stop()
    assert values(editor.locals()) == {"n": "1"}

    with pytest.raises(Refused, match="has moved on"):
        editor.scopes(old_frame)
    with pytest.raises(Refused, match="has moved on"):
        editor.expand(old_scope)
    with pytest.raises(Refused, match="has moved on"):
        editor.request("evaluate", expression="n", frameId=old_frame["id"])


def test_requests_sent_right_behind_a_step_find_the_old_frame_gone(bench):
    editor = bench.stop_at(CALLS)
    step = editor.encode("stepIn", threadId=editor.thread)
    editor.write(step + editor.encode("scopes", frameId=editor.frame["id"]))

    with pytest.raises(Refused, match="has moved on"):
        editor.wait_response(editor.send("threads") - 1)


def test_next_over_an_await_stays_in_its_coroutine(bench):
    editor = bench.stop_at("""
        import asyncio

        async def worker(name, turns):
            for _ in range(turns):
                await asyncio.sleep(0)
            await asyncio.sleep(0)
            return name

        async def main():
            await asyncio.gather(worker("first", 0), worker("second", 0))  # here

        asyncio.run(main())
    """)
    wait = bench.script.line("return name") - 1
    editor.set_breakpoints(bench.script, {"line": wait, "condition": "name == 'second'"})
    editor.step("continue")
    editor.step("next")

    assert (editor.line, editor.value("name")) == (wait + 1, "'second'")


def test_next_over_a_recursive_call_stays_in_its_activation(bench):
    editor = bench.stop_at("""
        def factorial(n):
            rest = factorial(n - 1) if n else 1  # here
            return max(n, 1) * rest

        factorial(4)
    """)
    editor.set_breakpoints(bench.script)
    editor.step("next")

    assert (editor.line, values(editor.locals())) == (
        bench.script.line("return"),
        {"(return) factorial": "6", "n": "4", "rest": "6"},
    )


def test_next_over_a_throw_lands_in_the_handler_three_frames_up(bench):
    editor = bench.stop_at("""
        def third():
            raise KeyError  # here
        def second():
            third()
        def first():
            second()
        def main():
            try:
                first()
            except KeyError:
                print("caught")
        main()
    """)
    editor.step("next")

    assert (editor.frame["name"], editor.line) == ("main", bench.script.line("except"))


def test_pause_reaches_a_running_program_that_was_attached_to_late(bench):
    program = bench.run(bench.write("print('up', flush=True)\nspinning = True\nwhile spinning:\n    pass"), wait=False)
    assert program.stdout.readline() == "up\n"
    editor = bench.attach()
    editor.request("configurationDone")
    for command in ("stackTrace", "next"):
        with pytest.raises(Refused, match="notStopped"):
            editor.request(command, threadId=1)

    assert editor.step("pause")["reason"] == "pause"
    editor.request("setExpression", expression="spinning", value="False", frameId=editor.frame["id"])
    assert editor.finish() == 0


def test_threads_have_names_and_their_own_frames_and_keep_their_ids(bench):
    editor = bench.stop_at("""
        import threading

        def work():
            done = 1  # here
            done = 2

        worker = threading.Thread(target=work, name="worker")
        worker.start()
        worker.join()
    """)
    threads = by_name(editor.request("threads")["threads"])
    (main,) = (thread["id"] for name, thread in threads.items() if name != "worker")

    assert (editor.thread, editor.frame["name"]) == (threads["worker"]["id"], "work")
    assert editor.request("stackTrace", threadId=main)["stackFrames"][-1]["source"]["name"] == "app.py"
    assert editor.step("next")["threadId"] == threads["worker"]["id"]


def test_the_main_thread_is_announced_before_the_first_stop(bench):
    editor = bench.stop_at("pass  # here")
    late = bench.attach()
    late.wait_event("stopped")

    assert late.events("thread") == [{"reason": "started", "threadId": editor.thread}]


def test_a_stack_trace_comes_in_pages_whose_frames_keep_their_ids(bench):
    editor = bench.stop_at("""
        import sys
        sys.setrecursionlimit(5000)
        def descend(depth):
            if depth == 1499:
                return  # here
            descend(depth + 1)
        descend(0)
    """)
    everything = editor.frames()
    page = editor.request("stackTrace", threadId=editor.thread, startFrame=15, levels=10)

    assert len(everything) == page["totalFrames"] == 1501
    assert page["stackFrames"] == everything[15:25]
    assert editor.frames(startFrame=1499, levels=10) == everything[1499:]
    assert editor.frames(startFrame=2000) == []
    assert values(editor.locals(everything[1000])) == {"depth": "499"}


def test_procedures_that_share_a_name_show_that_name(bench):
    editor = bench.stop_at("""
        def twin():
            return 1
        def twin():
            return 2  # here
        twin()
    """)

    assert editor.frame["name"] == "twin"


def test_output_and_the_exit_status_reach_an_attached_editor(bench):
    editor = bench.stop_at("import sys  # here\nprint(input())\nprint('oh', file=sys.stderr)\nsys.exit(3)")
    tell(bench.program, "héllo")

    assert editor.finish() == 3
    assert (editor.output("stdout"), editor.output("stderr")) == ("héllo\n", "oh\n")

"""asyncio's tasks, gevent's greenlets, and threads that `threading` did not start."""

import pytest

from stillframe import Refused
from stillframe.v1.control_pb2 import MOTION_NEXT
from stillframe.v1.runtime_pb2 import PURPOSE_REPL
from support.past import Moment, moments
from support.program import marker_of

TASKS = """
    import asyncio
    async def wait(event, label):
        await event.wait()  # waits
        return label  # woken
    async def worker(event, label):
        print(await wait(event, label))  # worker
    async def main():
        event = asyncio.Event()
        tasks = [asyncio.create_task(worker(event, it), name=it) for it in "ab"]
        await asyncio.sleep(0)
        event.set()  # stop
        await asyncio.gather(*tasks)
        return  # end
    asyncio.run(main())
"""


def own_markers(frames):
    return [marker_of(it) for it in frames if it.file.endswith("main.py")]


def stacks_of(session):
    return {stack.name: stack.id for stack in session.stacks()}


@pytest.mark.parametrize("record", [False, True])
def test_each_task_is_a_stack(program, record):
    program.run_to(TASKS, "stop", "end", record=record)
    stacks = stacks_of(program.session)
    assert stacks.keys() >= {"a", "b", "Task-1"}
    assert own_markers(program.session.frames(stacks["Task-1"])) == ["stop"]
    frames = list(program.session.frames(stacks["b"]))
    assert own_markers(frames) == ["waits", "worker"]
    assert program.variables(frames[-1])["label"] == "'b'"
    assert program.debugger.evaluate("label * 2", frames[-1].id).opaque.text == "'bb'"

    program.next(stack=stacks["b"])
    assert program.debugger.evaluate("label", program.frames[1].id).opaque.text == "'b'"
    assert program.resume() == "end"
    assert not stacks_of(program.session).keys() & {"a", "b"}
    assert program.run_on() == "a\nb\n"


def test_a_task_that_waits_is_a_stack_in_the_past(program):
    then = moments(program.record(TASKS))["stop"].session
    waiting = Moment(then, stacks_of(then)["a"])
    assert own_markers(waiting.frames) == ["waits", "worker"]
    assert waiting.variables(waiting.frames[-1], depth=0)["label"] == "a"
    assert [stack.id for stack in program.client.session("program").stacks()] == [0]


def test_tasks_that_are_cancelled_or_dropped_leave_a_whole_recording(program):
    source = """
        import asyncio, gc
        async def inner(future):
            try:
                await future
            finally:
                ended.append(1)
        async def outer():
            await inner(asyncio.get_running_loop().create_future())
        async def main():
            asyncio.get_running_loop().set_exception_handler(lambda *_: None)
            cancelled, _ = asyncio.create_task(outer()), asyncio.create_task(outer())
            await asyncio.sleep(0)
            cancelled.cancel()
            del _
            gc.collect()
            await asyncio.sleep(0)
            return  # end
        ended = []
        asyncio.run(main())
    """
    session = program.record(source)
    end = moments(session)["end"]
    assert (end.watch("len(ended)"), list(session.describe().gaps)) == ("2", [])
    assert [stack.depth for stack in end.session.stacks() if stack.id] == [0]


SERVER = """
    import asyncio
    ticks = []
    async def tick():
        while True:
            ticks.append(1)
            await asyncio.sleep(0)
    async def main():
        import socket
        ours, theirs = socket.socketpair()
        reader, writer = await asyncio.open_connection(sock=ours)
        ticker = asyncio.create_task(tick())
        await asyncio.sleep(0)
        got = None
        pass  # stop
        await asyncio.sleep(0)
        print(got, len(ticks))
        writer.close(), theirs.close()
    asyncio.run(main())
"""


@pytest.mark.parametrize("record", [False, True])
def test_the_console_awaits_in_the_programs_loop_while_its_tasks_stay_stopped(program, record):
    program.run_to(SERVER, "stop", record=record)
    assert program.show("await asyncio.sleep(0.01, len(ticks))", PURPOSE_REPL) == "1"
    program.value("theirs.send(b'hello\\n')\ngot = await reader.readline()", PURPOSE_REPL)
    assert (
        program.show("await asyncio.gather(asyncio.to_thread(len, got), asyncio.sleep(0, 2))", PURPOSE_REPL) == "[6, 2]"
    )
    with pytest.raises(Refused, match="ZeroDivisionError"):
        program.value("await asyncio.sleep(0, 1) // 0", PURPOSE_REPL)
    assert program.run_on() == "b'hello\\n' 2\n"


def test_the_console_awaits_with_no_loop(program):
    program.run_to("async def twice(n): return n * 2\npass  # stop", "stop")
    assert program.show("await twice(4)", PURPOSE_REPL) == "8"


GREENLETS = """
    from gevent import monkey
    monkey.patch_all()
    import time, gevent  # top
    def work(n):
        time.sleep(0.001 * n)  # sleeps
        done.append(n)  # woken
    done = []
    gevent.joinall([gevent.spawn(work, n) for n in (30, 1)])
    print(done)  # end
"""


@pytest.mark.parametrize("record", [False, True])
def test_greenlets_stop_and_a_step_stays_in_its_own(program, record):
    program.launch(GREENLETS, *["--record-libraries", "gevent.hub"] * record)
    program.break_at("top")
    assert program.start() == "top"
    program.break_at("sleeps", condition="n == 30")
    assert (program.resume(), program.next(), program.show("n")) == ("sleeps", "woken", "30")
    if record:
        before = Moment(program.session.at(program.session.seek(MOTION_NEXT, backwards=True).position))
        assert (before.marker, before.watch("n, done")) == ("sleeps", "(30, [])")
    assert sorted(program.run_on().strip("[]\n").split(", ")) == ["1", "30"]


THREADS = {
    "_thread": "_thread.start_new_thread(work, (None,))",
    "C": "libc.pthread_create(ctypes.byref(ctypes.c_ulong()), None, callback, None)",
}


@pytest.mark.parametrize("starter", THREADS)
@pytest.mark.parametrize("record", [False, True])
def test_a_thread_that_threading_did_not_start_stops(program, starter, record):
    source = f"""
        import _thread, ctypes
        done = _thread.allocate_lock()
        done.acquire()
        def work(_):
            value = 1  # work
            done.release()  # next
        libc, callback = ctypes.CDLL(None), ctypes.CFUNCTYPE(None, ctypes.c_void_p)(work)
        {THREADS[starter]}
        done.acquire()
    """
    assert (program.run_to(source, "work", record=record), program.stop.stack != 0) == ("work", True)
    assert (program.move(MOTION_NEXT), program.show("value")) == ("next", "1")

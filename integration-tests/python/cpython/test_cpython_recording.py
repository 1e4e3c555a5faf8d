"""What `--record` keeps of a Python program, and its bounds."""

import signal

import pytest

from stillframe.v1 import control_pb2 as control
from stillframe.v1.debugger_pb2 import PHASE_ENDED
from stillframe.v1.place_pb2 import Place
from support.past import NOT_CAPTURED, Moment, moments, timeline, values_of
from support.program import SESSION, line_of


def test_every_line_is_kept_with_its_stack_and_variables(program):
    session = program.record("""
        def double(n):  # def
            twice = n * 2  # double
            del n  # del
            return twice  # return
        total = double(4)  # call
        pass  # end
    """)
    moments = timeline(session)
    assert [it.marker for it in moments] == ["def", "call", "double", "del", "return", "end"]
    assert [it.variables() for it in moments[2:5]] == [{"n": 4}, {"n": 4, "twice": 8}, {"twice": 8}]
    assert [frame.path for frame in moments[2].frames] == ["main.double", "main"]
    assert session.get("main.total") == 8


CHANGES = {
    "list": ("[1, 2]", "it.insert(1, 5)", "it.reverse()", [1, 2], [1, 5, 2], [2, 5, 1]),
    "equal items": ("[1]", "it[0] = 1.5", "it *= 2", [1], [1.5], [1.5, 1.5]),
    "dict": ("{'a': 1}", "it[2] = None", "del it['a']", {"['a']": 1}, {"['a']": 1, "[2]": None}, {"[2]": None}),
    "renamed key": ("{'a': 1}", "it['b'] = it.pop('a')", "it.clear()", {"['a']": 1}, {"['b']": 1}, {}),
    "wide integers": ("-2**63", "it = 2**63 - 1", "it += 1", -(2**63), 2**63 - 1, 2**63),
    "set": ("{1}", "it.add(2)", "it -= {1}", [1], [1, 2], [2]),
    "deque": ("deque([1])", "it.appendleft(0)", "it.rotate()", [1], [0, 1], [1, 0]),
    "defaultdict": ("defaultdict(int)", "it[1]", "it[1] += 1", {}, {"[1]": 0}, {"[1]": 1}),
    "object": ("Plain()", "it.a = 1", "it.__dict__ = {'b': 2}", {}, {"a": 1}, {"b": 2}),
    "slots": ("Slotted()", "it.a = 1", "del it.a", {}, {"a": 1}, {}),
    "nested": ("([[]],)", "it[0][0].append(1)", "heappush(it[0][0], 0)", [[[]]], [[[1]]], [[[0, 1]]]),
}


@pytest.mark.parametrize("kind", CHANGES)
def test_a_change_inside_an_object_shows_from_the_next_line(program, kind):
    made, first, second, *values = CHANGES[kind]
    session = program.record(f"""
        from _collections import defaultdict, deque
        from _heapq import heappush
        class Plain: pass
        class Slotted: __slots__ = "a"
        def change():
            it = {made}
            {first}  # made
            {second}  # first
            pass  # second
        change()
    """)
    assert values_of(session, "it") == list(zip(("made", "first", "second"), values, strict=True))


def test_generators_closures_and_exceptions(program):
    session = program.record("""
        def outer():
            count = 0
            def counter():  # zero
                nonlocal count
                count += yield
                yield  # sent
            running = counter()
            next(running)
            running.send(5)
            try:
                count = 1 // 0
            except ZeroDivisionError as error:
                count = -1  # caught
            pass  # after
        outer()
    """)
    assert values_of(session, "count") == [("zero", 0), ("sent", 5), ("after", -1)]
    moments = {it.marker: it for it in timeline(session)}
    assert moments["sent"].variables(moments["sent"].frames[1])["count"] == 5
    assert ("error" in moments["caught"].variables(), "error" in moments["after"].variables()) == (True, False)


@pytest.mark.parametrize("line", ["x = 2; x = look()", "x = look(x := 2)", "for x in [2]: look()", "x = 2; y = look()"])
@pytest.mark.parametrize("limit", [0, 1000])
def test_a_callee_sees_what_its_callers_line_has_stored_so_far(program, line, limit):
    source = f"""
        def look(*_):
            pass  # callee
        def main():
            x = 1
            {line}
        main()
    """
    (moment,) = (it for it in timeline(program.record(source, f"--record-limit={limit}")) if it.marker == "callee")
    assert moment.variables(moment.frames[1])["x"] == 2


def test_coroutines_keep_their_own_variables(program):
    source = """
        import asyncio
        async def work(name):
            await asyncio.sleep(0)  # before
            return name  # after
        async def main():
            await asyncio.gather(work("a"), work("b"))
        asyncio.run(main())
    """
    moments = timeline(program.record(source, "--record-libraries=none"))
    seen = [f"{it.marker} {it.variables()['name']}" for it in moments if it.frames[0].path == "main.work"]
    assert seen == ["before a", "before b", "after a", "after b"]


def test_each_write_is_listed_with_its_line_whichever_thread_made_it(program):
    source = """
        import threading
        total = 0  # first
        def add():
            global total
            total += 5  # thread
        worker = threading.Thread(target=add)
        worker.start(); worker.join()
        total *= 2  # last
    """
    writes = program.record(source, "--record-libraries=none").writes("main.total")
    assert [(it.value.int64, it.location.line) for it in writes] == [
        (value, line_of(program.file, marker)) for value, marker in ((10, "last"), (5, "thread"), (0, "first"))
    ]


GROWING = """
    def grow():
        items = [0]
        items += range(1500)  # small
        items[0] = 7  # large
        del items[2:]
        pass  # shrunk
    grow()
"""


def test_what_is_past_the_bound_is_not_captured_and_never_an_older_value(program):
    values = values_of(program.record(GROWING, "--record-limit=1000"), "items")
    assert values == [("small", [0]), ("large", NOT_CAPTURED)]


def test_there_is_no_bound_unless_a_flag_sets_one(program):
    values = values_of(program.record(GROWING), "items")
    assert [value for _, value in values] == [[0], [0, *range(1500)], [7, *range(1500)], [7, 0]]


def test_many_objects_are_each_right_or_not_captured(program):
    source = """
        def fill():
            rows = []
            for n in range(12):
                rows.append([n] * 5)
                for row in rows: row[0] = n
                pass  # turn
        fill()
    """
    moments = timeline(program.record(source, "--record-limit=25"))
    turns = [it.variables()["rows"] for it in moments if it.marker == "turn"]
    assert (len(turns), NOT_CAPTURED in turns[2], NOT_CAPTURED in turns[-1]) == (12, False, True)
    for n, rows in enumerate(turns):
        assert len(rows) == n + 1
        assert all(row in (NOT_CAPTURED, [n, *[at] * 4]) for at, row in enumerate(rows))


def test_a_limit_of_zero_follows_no_object(program):
    source = """
        rate = 1
        def work(n, items):
            global rate
            rate = n = 2
            pass  # changed
        work(1, [1])
    """
    (moment,) = (it for it in timeline(program.record(source, "--record-limit=0")) if it.marker == "changed")
    assert moment.variables() == {"n": 2, "items": NOT_CAPTURED}
    assert moment.variables("main")["rate"] == 2


def test_a_value_whose_changes_cannot_be_seen_is_not_captured(program):
    variables = Moment(program.record("keys, large = {}.keys(), 2**70\npass")).variables()
    assert (variables["keys"], variables["large"]) == (NOT_CAPTURED, 2**70)


def test_long_strings_are_kept_whole(program):
    source = """
        def build():
            text, data = "é" * 5000, bytes(5000)
            for piece in "abc":
                text += piece  # add
                table = {text: [text]}
            pass  # end
        build()
    """
    past = timeline(program.record(source))
    assert [it.watch("len(text), text[-2:]") for it in past if it.marker == "add"] == [
        "(5000, 'éé')",
        "(5001, 'éa')",
        "(5002, 'ab')",
    ]
    (end,) = (it for it in past if it.marker == "end")
    assert end.watch("table[text][0] == 'é' * 5000 + 'abc', len(data)") == "(True, 5000)"


HIDDEN = {
    "bytearray": ("bytearray(b'a')", "it += b'b'", "bytearray(b'a')", "bytearray(b'ab')"),
    "array": ("array.array('i', [1])", "it.append(2)", "array('i', [1])", "array('i', [1, 2])"),
    "NumPy array": ("numpy.zeros((1, 2), int)", "it[0, 1] = 5", "array([[0, 0]])", "array([[0, 5]])"),
    "through a view": ("numpy.ones(2)", "view = it[1:]; view *= 3", "array([1.0, 1.0])", "array([1.0, 3.0])"),
    "as an output": ("numpy.ones(1, 'u1')", "numpy.add(it, it, out=it)", *(f"array([{n}], dtype=uint8)" for n in "12")),
    "NumPy scalar": ("numpy.float32(1.5)", "it += 1", "np.float32(1.5)", "np.float32(2.5)"),
    "element": ("Element('a')", "it.text = it.tag; it.set('k', 'v'); SubElement(it, 'b')", None, None),
}


@pytest.mark.parametrize("kind", HIDDEN)
def test_an_object_whose_state_is_hidden_in_c_has_a_value_in_the_past(program, kind):
    made, change, *texts = HIDDEN[kind]
    imports = (
        "import numpy" if "numpy" in made else "import array; from xml.etree.ElementTree import Element, SubElement"
    )
    past = moments(program.record(f"{imports}\nit = {made}\n{change}  # before\npass  # after"))
    if kind != "element":
        assert [past[line].watch("it") for line in ("before", "after")] == texts
        return
    before, after = (past[line].variables(Place(expression="main.it")) for line in ("before", "after"))
    assert before == {"tag": "a", "attrib": {}, "text": None, "tail": None}
    assert after == {"tag": "a", "attrib": {"['k']": "v"}, "text": "a", "tail": None, "[0]": ["b", {}, None, None]}


def test_a_stream_has_what_was_written_to_it(program):
    past = moments(program.record("import io\nit = io.StringIO()\nprint(1, file=it)  # before\npass  # after"))
    assert [past[line].variables()["it"]["<value>"] for line in ("before", "after")] == ["", "1\n"]


def test_an_object_that_changes_its_class_keeps_its_identity(program):
    source = """
        class Idle: pass
        class Running: pass
        job = Idle(); job.n = 1; jobs = [job]
        job.__class__ = Running  # before
        pass  # after
    """
    past = moments(program.record(source))
    watch = "type(jobs[0]).__name__, job.n, job is jobs[0]"
    assert [past[line].watch(watch) for line in ("before", "after")] == ["('Idle', 1, True)", "('Running', 1, True)"]


def test_a_large_set_is_kept_in_no_order_and_the_dialect_knows(program):
    moment = Moment(program.record("few, many = {3, 1, 2}, set(range(500, 0, -1))\npass"))
    assert moment.watch("list(few), len(many), 7 in many, min(many)") == "([1, 2, 3], 500, True, 1)"
    assert "order" in str(moment.watch("list(many)[0]"))


LIVE = """
    import dataclasses, numpy, pathlib, uuid
    @dataclasses.dataclass
    class Login:
        name: str
        hidden: int = dataclasses.field(repr=False)
    def look():
        path, key, login, grid = pathlib.Path("a"), uuid.UUID(int=1), Login("ada", 1), numpy.eye(2)
        accounts = [{"n": n} for n in range(600)]
        pass  # stop
    look()
"""


def test_a_live_stop_shows_the_same_with_recording_as_without(program):
    seen = []
    for record in False, True:
        program.run_to(LIVE, "stop", record=record)
        seen.append([program.variables(), *(program.variables(program.value(it)) for it in ("login", "accounts"))])
        rows = program.variables(program.value("grid"))
        assert (rows["shape"], rows["[1]"]) == ("(2, 2)", "array([0., 1.])")
        program.run_on()
        program.client.close_session(program.session.key)
    assert seen[0] == seen[1]
    assert (seen[1][0]["login"], seen[1][2]["[200]"]) == ("Login(name='ada')", "{'n': 200}")


def test_a_stop_shows_what_the_recording_left_out_and_its_past_does_not(program):
    program.launch("big = list(range(5000))\npass  # stop\nbig = []\npass  # end", "--record-limit=1000")
    program.break_at("stop")
    program.start()
    assert program.variables(program.value("big"))["[4999]"] == "4999"
    assert program.variables()["big"].startswith("[0, 1, 2")
    program.run_on()
    assert [it.variables()["big"] for it in timeline(program.session)[-2:]] == [NOT_CAPTURED, []]


@pytest.mark.parametrize(
    ("flags", "modules"),
    [
        ([], {"colorsys"}),
        (["--record-libraries=bisect,colorsys"], {"bisect", "colorsys"}),
        (["--record-libraries=colorsys"], {"colorsys"}),
        (["--record-libraries=none"], set()),
    ],
)
def test_a_library_is_recorded_when_it_is_called_and_as_it_is_imported_only_if_named(program, flags, modules):
    program.write("x = 1", "mine.py")
    source = """
        import sys
        sys.modules.pop("bisect", None)
        import bisect, colorsys, mine
        colorsys.rgb_to_yiq(0, 0, 0)
    """
    recorded = {it.frames[0].path.partition(".")[0] for it in timeline(program.record(source, *flags))}
    assert recorded & {"main", "mine", "bisect", "colorsys"} == {"main", "mine", *modules}


def test_a_change_by_a_library_that_is_not_recorded_is_still_seen(program):
    source = """
        import functools
        class Box:
            size = functools.cached_property(bool)
        def read(box):
            box.size  # before
            pass  # after
        read(Box())
    """
    assert values_of(program.record(source, "--record-libraries=none"), "box") == [
        ("before", {}),
        ("after", {"size": True}),
    ]


def test_recording_runs_none_of_the_programs_code_and_frees_what_it_frees(program):
    source = """
        class Loud:
            def shout(self, *_): print("called")
            __eq__ = __len__ = __iter__ = __repr__ = __getattr__ = __bool__ = shout
            __hash__, size = object.__hash__, property(shout)
            def __del__(self): print("freed")
        def use():
            loud = Loud()
            held = [loud, {loud: loud.shout}]
            pass
        use()
        print("end")
    """
    program.launch(source, "--record")
    program.debugger.configure()
    assert program.finish().stdout == "freed\nend\n"


def test_a_comprehension_outside_a_function_keeps_its_own_variable(program):
    source = """
        n = "outer"
        squares = [n * n for n in range(3)]
        class Table:
            cubes = [m**3 for m in range(3)]
        assert (n, squares, Table.cubes) == ("outer", [0, 1, 4], [0, 1, 8])
    """
    assert program.record(source).get("main.n") == "outer"


def test_a_blocked_program_is_flushed_by_the_timer(program):
    program.launch("x = 5\ninput()  # blocked", "--record", wait=False)
    while not ((moment := Moment(program.session)).frames and moment.marker == "blocked"):
        pass
    assert moment.variables()["x"] == 5


@pytest.mark.parametrize("event", ["print('a line')", "1 / 0"])
def test_what_led_to_output_or_an_exception_is_sent_while_the_program_waits(program, event):
    program.write(f"""
        x = 5
        try:
            {event}  # event
        finally:
            input()
    """)
    program.spawn("-m", "stillframe", "--session", SESSION, "--record-libraries=none", program.file)
    program.attach()
    while not ((moment := Moment(program.session)).frames and moment.marker in ("event", "input()")):
        pass
    assert moment.variables()["x"] == 5


def test_a_program_that_has_raised_is_seen_where_it_raised(program):
    source = """
        def fail(sizes):
            return 1 / sizes[0]  # raise
        try:
            fail([0])
        finally:
            pass
    """
    program.launch(source, "--record", wait=False)
    assert program.finish().code == 1
    assert program.debugger.wait().exit_cause == "ZeroDivisionError: division by zero"
    last = Moment(program.session)
    assert (last.marker, last.variables()) == ("raise", {"sizes": [0]})


def test_a_killed_program_is_stepped_back_through_after_the_daemon_restarts(program):
    source = """
        class Box: pass
        def fill(a):
            for n in range(5):
                a.b.append(n)  # append
            input()  # blocked
        box = Box()
        box.b = []
        fill(box)
    """
    program.launch(source, "--record", wait=False)
    while not ((moment := Moment(program.session)).frames and moment.marker == "blocked"):
        pass
    program.debugger.detach()
    program.process.kill()
    assert program.finish().code == -signal.SIGKILL
    program.daemon.restart()

    program.attach()
    status = program.debugger.wait()
    assert (status.phase, status.HasField("exit_code"), status.last_runtime.records) == (PHASE_ENDED, False, True)
    assert program.value("a.b[3] > 2").boolean
    appends = [it.variables() for it in Moment(program.session).backwards() if it.marker == "append"]
    assert appends == [{"a": {"b": list(range(n))}, "n": n} for n in reversed(range(5))]


def test_a_recording_goes_on_wherever_an_interrupt_lands(program):
    source = """
        import signal, time
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        def count(n):
            return [n[0] + 1]
        def spin(seconds):
            signal.setitimer(signal.ITIMER_REAL, seconds)
            n = [0]
            while True:
                n = count(n)
        for turn in range(200):
            try:
                spin(0.0002 + turn / 1e6)
            except KeyboardInterrupt:
                pass
        while True: time.sleep(0.01)  # end
    """
    program.launch(source, "--record-libraries=none", wait=False)
    while not ((moment := Moment(program.session)).frames and moment.marker == "end"):
        assert program.process.poll() is None, program.finish()
    assert moment.variables()["turn"] == 199


@pytest.mark.parametrize("error", ["KeyboardInterrupt", "TimeoutError"])
def test_what_a_signal_handler_raises_reaches_the_program(program, error):
    # CPython 3.13 compiles the jump back of a `while` with a condition outside the `try` around it.
    source = f"""
        import array, decimal, signal, time
        def ring(*_):
            raise {error}
        signal.signal(signal.SIGALRM, ring)
        caught = 0
        for turn in range(100):
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.0002 + turn / 1e5)
                while True:
                    if not signal.getitimer(signal.ITIMER_REAL)[0]:
                        break
                    shown = [decimal.Decimal(turn), array.array("b", [turn]), range(turn), len]
                time.sleep(0.05)
            except {error}:
                caught += 1
        print(caught)
    """
    program.launch(source, "--record", wait=False)
    assert program.read_line() == "100"


def test_a_program_can_still_set_its_own_trace_function(program):
    source = """
        import sys
        def main():
            for trace in None, lambda *event: None:
                sys.settrace(trace)
                (lambda: None)()
                assert sys.gettrace() is trace
        main()
        assert sys.gettrace().__name__ == "<lambda>"
    """
    assert "main.main" in [it.frames[0].path for it in timeline(program.record(source))]


@pytest.mark.parametrize("is_ephemeral", [False, True])
def test_an_ephemeral_session_is_never_written_to_disk(program, is_ephemeral):
    session = program.record("word = 'open' + 'sesame'.upper()\npass", *["--ephemeral"] * is_ephemeral)
    assert session.get("main.word") == "openSESAME"
    program.daemon.restart()
    assert (b"openSESAME" in program.daemon.stored()) != is_ephemeral
    assert len(list(program.client.sessions())) == (not is_ephemeral)


WRITES = """
    class Account: pass
    total, account, items, table = 0, Account(), [0, 0], {"a": 0}
    account.balance = 0
    def post(alias, values):
        global total
        local = 0
        account.other = values[0] = table["b"] = 1  # start
        total = 5  # total
        alias.balance = 5  # account.balance
        values.__setitem__(1, 5)  # items[1]
        table.update(a=5)  # table["a"]
        local = 5  # local
        pass
    post(account, items)
"""


@pytest.mark.parametrize("watched", ["total", "account.balance", "items[1]", 'table["a"]', "local"])
def test_a_data_breakpoint_stops_after_the_write_and_going_back_at_it(program, watched):
    program.run_to(WRITES, "start", record=True)
    program.break_at()
    (breakpoint,) = program.debugger.set_data_breakpoints(Place(frame=program.top.id, expression=watched))
    program.resume()
    assert (program.stop.reason, program.stop.breakpoints) == (control.STOP_REASON_DATA_BREAKPOINT, [breakpoint.id])
    assert (program.top.location.line, program.show(watched)) == (line_of(program.file, watched) + 1, "5")

    found = program.session.seek(control.MOTION_CONTINUE, backwards=True, debugger=program.debugger.id)
    assert Moment(program.session.at(found.position)).marker == watched
    program.debugger.resume()
    assert program.debugger.wait().exit_code == 0


def test_a_data_breakpoint_follows_its_field_when_the_object_changes_class(program):
    source = """
        class Idle: pass
        class Running: pass
        class Done: pass
        job = Idle()
        job.count = 0
        job.__class__ = Running  # start
        job.count = 1
        job.__class__ = Done  # one
        job.count = 2
        pass  # two
        pass
    """
    program.run_to(source, "start", record=True)
    program.break_at()
    program.debugger.set_data_breakpoints(Place(frame=program.top.id, expression="job.count"))
    assert [program.resume(), program.resume()] == ["one", "two"]

    then = next(it for it in Moment(program.session).backwards() if it.marker == "start").session
    found = then.seek(control.MOTION_CONTINUE, debugger=program.debugger.id)
    assert Moment(program.session.at(found.position)).marker == "one"
    found = program.session.seek(control.MOTION_CONTINUE, backwards=True, debugger=program.debugger.id)
    assert Moment(program.session.at(found.position)).watch("job.count") == "1"


def test_a_program_whose_recording_loses_its_start_is_told_once(program):
    program.daemon.restart("--max-history-bytes", "20000")
    script = program.write("n = 1\nfor i in range(30000):\n    n = n * 7919 % 1000003\nprint(n > 0)")
    program.spawn("-m", "stillframe", "--session", "program", "--record", script)
    ending = program.finish("")
    assert ending.stdout == "True\n"
    assert ending.stderr.count("this recording is losing its start") == 1

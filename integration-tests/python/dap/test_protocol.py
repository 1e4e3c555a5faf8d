"""Framing, the handshake and bad input."""

import socket

import pytest

from dap.editor import values
from support.daemon import environment
from support.dap import Refused

COUNTING = """
    print("started", flush=True)
    count = 1
    print(count)  # here
"""


def test_content_length_counts_bytes_however_the_writes_fall(bench):
    editor = bench.stop_at('größe = "世界💥"\npass  # here')
    question = {"expression": 'größe + "世界💥"', "frameId": editor.frame["id"]}
    for byte in editor.encode("evaluate", **question):
        editor.write(bytes([byte]))
    editor.write(editor.encode("evaluate", **question) + editor.encode("evaluate", **question))
    after = editor.send("threads")

    assert [editor.wait_response(after - back)["result"] for back in (3, 2, 1)] == ["'世界💥世界💥'"] * 3
    assert values(editor.locals())["größe"] == "'世界💥'"


@pytest.mark.parametrize(
    ("message", "complaint"),
    [
        (b"Content-Length: 99999999999\r\n\r\n", "99999999999"),
        (b"Content-Length: 16777217\r\n\r\n", "16777217"),
        (b"Content-Length: -1\r\n\r\n", "-1"),
        (b"\r\n{}", "no Content-Length"),
        (b"POST / HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}", "not a header"),
        (b"x" * 2000, "too long"),
        (b"Content-Length: 5\r\n\r\nhello", "expected value"),
        (b"Content-Length: 4\r\n\r\nnull", "invalid type"),
        (b'Content-Length: 18\r\n\r\n{"type":"request"}', "missing field"),
        (b'Content-Length: 12\r\n\r\n{"type":"\xff"}', "unicode"),
        (b"Content-Length: 9005\r\n\r\n" + b'{"a":' + b"[" * 9000, "recursion"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_a_malformed_or_oversized_message_ends_its_adapter_with_a_message(bench, message, complaint):
    editor = bench.editor()
    editor.write(message)

    assert editor.process.wait(60) == 1
    said = editor.process.stderr.read().decode()
    assert "malformed DAP message" in said
    assert complaint in said


def test_an_absurd_length_ends_nothing_but_that_adapter(bench):
    editor = bench.stop_at(COUNTING)
    other = bench.attach()
    other.write(b"Content-Length: 1000000000000\r\n\r\n")

    assert other.process.wait(60) == 1
    assert editor.value("count") == "1"
    assert editor.finish() == 0


def test_a_message_that_is_cut_short_is_reported(bench):
    editor = bench.editor()
    editor.write(b"Content-Length: 100\r\n\r\n{")
    editor.process.stdin.close()

    assert editor.process.wait(60) == 1
    assert b"ends before" in editor.process.stderr.read()


def test_an_editor_that_hangs_up_ends_its_adapter_quietly(bench):
    editor = bench.editor()
    editor.process.stdin.close()

    assert editor.process.wait(60) == 0
    assert editor.process.stderr.read() == b""


def test_a_request_that_cannot_be_met_fails_alone(bench, ledger):
    editor = bench.editor()
    with pytest.raises(Refused, match="no session is attached"):
        editor.request("stackTrace", threadId=1)
    with pytest.raises(Refused, match="arguments are wrong"):
        editor.request("attach", session=7)
    editor.request("attach")
    with pytest.raises(Refused, match="has a program already"):
        editor.request("attach")
    with pytest.raises(Refused, match="does not support the request `readMemory`"):
        editor.request("readMemory", memoryReference="0", count=1)
    with pytest.raises(Refused, match="arguments are wrong"):
        editor.request("stackTrace", threadId=-1)
    with pytest.raises(Refused, match="no thread 99"):
        editor.request("stackTrace", threadId=99)
    with pytest.raises(Refused, match="no exception filter"):
        editor.request("setExceptionBreakpoints", filters=["all"])

    assert editor.request("threads") == {"threads": [{"id": 1, "name": "main"}]}


@pytest.mark.parametrize("attach_first", [True, False])
def test_attach_may_come_before_or_after_the_configuration(bench, attach_first):
    script = bench.write(COUNTING)
    bench.run(script)
    editor = bench.editor()
    if attach_first:
        attach = editor.send("attach", session="app")
    (breakpoint,) = editor.set_breakpoints(script, 1)
    editor.request("configurationDone")
    if not attach_first:
        attach = editor.send("attach", session="app")
    editor.wait_response(attach)

    assert editor.wait_stop()["hitBreakpointIds"] == [breakpoint["id"]]
    assert editor.line == 1


def test_a_waiting_program_runs_nothing_until_the_configuration_is_done(bench):
    script = bench.write(COUNTING)
    bench.run(script)
    editor = bench.attach()
    # Each of these waits for the runtime, which would have passed its first line by the last.
    for line in (3, 2, 3, 2, 1):
        editor.set_breakpoints(script, line)
    editor.start()

    assert editor.line == 1
    assert editor.output("stdout") == ""


def test_a_wrong_session_name_fails_at_once_and_lists_the_sessions(bench, ledger):
    bench.cli("load", ledger)
    editor = bench.editor()
    with pytest.raises(Refused, match=r"no session has the name or id `ap`\. The sessions are: ledger, app\."):
        editor.request("attach", session="ap")

    editor.request("attach", session="app")
    editor.wait_stop()


def test_attach_says_when_there_is_no_session(bench):
    for arguments in ({}, {"session": "app"}):
        with pytest.raises(Refused, match="daemon has no sessions"):
            bench.editor().request("attach", **arguments)


def test_attach_says_when_there_is_no_daemon(bench):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        editor = bench.editor(environment(bench.folder) | {"STILLFRAME_ADDR": address})
        with pytest.raises(Refused, match=f"no daemon answers at {address}.*stillframe serve"):
            editor.request("attach")


def test_capabilities_narrow_to_what_the_runtime_can_do(bench):
    bench.run_toy("""
        from stillframe.runtime import connect
        with connect("app", language="toy"):
            input()
    """)
    editor = bench.attach()
    narrowed = editor.wait_event("capabilities")["capabilities"]

    for capability in ("supportsConditionalBreakpoints", "supportsLogPoints", "supportsSetVariable"):
        assert editor.capabilities[capability]
        assert not narrowed[capability]
    assert narrowed["supportsFunctionBreakpoints"]


def test_python_can_do_all_that_is_first_advertised_but_restart_a_frame_and_what_needs_a_recording(bench):
    editor = bench.stop_at(COUNTING)
    narrowed = editor.wait_event("capabilities")["capabilities"]

    assert {name for name, offer in editor.capabilities.items() if narrowed[name] != offer} == {
        "supportsStepBack",
        "supportsDataBreakpoints",
        "supportsRestartFrame",
    }

"""An editor follows a program's children, with the real servers and test runner."""

import socket
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from dap.workbench import TRACED

FOLLOWS = {"supportsStartDebuggingRequest": True}
FLASK = """
    import sys, flask
    app = flask.Flask(__name__)
    @app.get("/")
    def view():
        return "first"  # view
    app.run(debug=True, port=int(sys.argv[1]))
"""
DJANGO = """
    import sys
    from django.conf import settings
    from django.core.management import execute_from_command_line
    from django.http import HttpResponse
    from django.urls import path
    def view(request):
        return HttpResponse("first")  # view
    settings.configure(DEBUG=True, ROOT_URLCONF=__name__, SECRET_KEY="x")
    urlpatterns = [path("", view)]
    execute_from_command_line(["app.py", "runserver", sys.argv[1]])
"""
UVICORN = """
    async def app(scope, receive, send):
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": b"first"})  # view
"""
SERVERS = {
    "flask": (FLASK, ["app.py"], "Debugger PIN"),
    "django": (DJANGO, ["app.py"], "Quit the server"),
    "uvicorn": (UVICORN, ["-m", "uvicorn", "app:app", "--reload", "--lifespan", "off", "--port"], "Started server"),
}


def launch(bench, *command, traits=FOLLOWS, **arguments):
    editor = bench.editor(**traits)
    editor.request("launch", command=[str(word) for word in command], **arguments)
    editor.request("configurationDone")
    return editor


def follow(bench, parent, script, marker):
    """Does what an editor does when it is asked to debug a child."""
    request = parent.wait_request("startDebugging")
    child = bench.editor(**FOLLOWS)
    child.request(request["arguments"]["request"], **request["arguments"]["configuration"])
    parent.respond(request)
    assert child.set_breakpoints(script, script.line(marker))[0]["verified"]
    child.request("configurationDone")
    return child


def get(port):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    while True:
        try:
            with opener.open(f"http://127.0.0.1:{port}/", timeout=60) as response:
                return response.read().decode()
        except urllib.error.URLError as error:
            # Django says that it serves just before it does.
            if not isinstance(error.reason, ConnectionRefusedError):
                raise


@pytest.mark.parametrize("server", SERVERS)
def test_a_view_stops_before_and_after_a_reload(bench, server):
    text, command, ready = SERVERS[server]
    script = bench.write(text)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    editor = launch(
        bench, *TRACED, *command, port, env={"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"}, justMyCode=True
    )
    for answer in "first", "second":
        child = follow(bench, editor, script, "# view")
        editor.wait_output(ready)
        with ThreadPoolExecutor() as pool:
            page = pool.submit(get, port)
            assert (child.wait_stop()["reason"], child.line) == ("breakpoint", script.line("# view"))
            child.request("continue", threadId=child.thread)
            assert page.result() == answer
        if answer == "first":
            script = save_until_reloaded(bench, child, text.replace("first", "second"))
    editor.request("disconnect")


def save_until_reloaded(bench, child, text):
    """A reloader takes the first time that it sees of a file for its start, and does not say when it has looked."""
    with ThreadPoolExecutor() as pool:
        ended = pool.submit(child.wait_event, "terminated")
        while True:
            script = bench.write(text)
            if wait([ended], timeout=3).done:
                return script


@pytest.mark.parametrize(
    "command",
    [[*TRACED, "-m", "pytest"], [sys.executable, "-m", "pytest", "-p", "stillframe.pytest_plugin", "--stillframe"]],
)
def test_the_workers_of_pytest_stop(bench, command):
    script = bench.write(
        "import pytest\n@pytest.mark.parametrize('n', [1, 2])\ndef test_n(n):\n    assert n  # test", "test_n.py"
    )
    editor = launch(bench, *command, "-n", "2", "--dist", "each")
    workers = [follow(bench, editor, script, "# test") for _ in range(2)]
    for worker in workers:
        assert (worker.wait_stop()["reason"], worker.value("n")) == ("breakpoint", "1")
        worker.request("disconnect")
    assert editor.wait_exit() == 0


PARENT = "import subprocess, sys; subprocess.run([sys.executable, '-c', 'print(\"from the child\")'])"


def test_an_editor_that_cannot_follow_is_told_how_and_no_child_waits(bench):
    editor = launch(bench, *TRACED, bench.write(PARENT), traits={})
    assert editor.wait_exit() == 0
    child = bench.cli("sessions").splitlines()[1].split()[0]
    assert f'{{"request":"attach","session":"{child}"}}' in editor.output("console")
    assert editor.output("stdout") == "from the child\n"


def test_a_child_that_the_editor_declines_runs_on(bench):
    editor = launch(bench, *TRACED, bench.write(PARENT))
    editor.refuse(editor.wait_request("startDebugging"), "no")
    assert editor.wait_exit() == 0
    assert "did not start debugging it" in editor.output("console")

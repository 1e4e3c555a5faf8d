"""A daemon, with the programs and editors that a test starts around it."""

import contextlib
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import grpc

from dap.editor import Editor
from stillframe.v1 import debugger_pb2, services_pb2_grpc
from support.daemon import Daemon

SESSION = "app"
CONSOLES = ["internalConsole", "integratedTerminal"]
TRACED = [sys.executable, "-m", "stillframe"]


class Script:
    """A file whose lines are found by their text."""

    def __init__(self, path: Path, text: str):
        self.path, self.text = path, textwrap.dedent(text).lstrip("\n")
        path.write_text(self.text, encoding="utf-8")

    def __str__(self):
        return str(self.path)

    def line(self, text):
        (number,) = (number for number, line in enumerate(self.text.splitlines(), 1) if text in line)
        return number


class Workbench(contextlib.ExitStack):
    def __init__(self, binary, daemon, folder):
        super().__init__()
        self.binary, self.daemon, self.folder = binary, daemon, folder
        self._channel = self.enter_context(grpc.insecure_channel(daemon.address))

    def write(self, text, name="app.py"):
        return Script(self.folder / name, text)

    def editor(self, env=None, **traits):
        """A new adapter, initialized."""
        editor = Editor([self.binary, "dap"], env or self.daemon.env, cwd=self.folder, stderr=subprocess.PIPE)
        self.callback(editor.process.stderr.close)
        return self.enter_context(editor).initialize(**traits)

    def attach(self, arguments=None, **traits):
        editor = self.editor(**traits)
        editor.request("attach", session=SESSION, **(arguments or {}))
        return editor

    def spawn(self, *command, env=None, **options):
        """A process with pipes to its input and output, which does not outlive the test."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        process = self.enter_context(subprocess.Popen(command, env=self.daemon.env | (env or {}), **pipes, **options))
        self.callback(process.kill)
        return process

    def run_in_terminal(self, editor, kept=None):
        """Does what the adapter asks as VS Code does, in a shell that has `kept` some variables."""
        request = editor.wait_request("runInTerminal")
        asked = request["arguments"]
        changes = [["-u", name] if value is None else [f"{name}={value}"] for name, value in asked["env"].items()]
        words = ["/usr/bin/env", *(word for change in changes for word in change), *asked["args"]]
        line = f"unset STILLFRAME_HOME; cd {shlex.quote(asked['cwd'])}; exec {shlex.join(words)}"
        # A shell gives each command a process group.
        terminal = self.spawn("sh", "-c", line, env=kept, start_new_session=True)
        editor.respond(request)
        return terminal

    def launch(self, console, command, **arguments):
        """An editor that has asked for a launch, and that request's number. Sets `terminal` if there is one."""
        editor = self.editor(supportsRunInTerminalRequest=True)
        launch = editor.send("launch", command=[str(word) for word in command], console=console, **arguments)
        if console != "internalConsole":
            self.terminal = self.run_in_terminal(editor)
        return editor, launch

    def run(self, script, wait=True, record=False):
        """Runs a Python program under the debugger, and returns once its session is there."""
        flags = ["--wait"] * wait + ["--record"] * record
        return self._with_session(self.spawn(*TRACED, "--session", SESSION, *flags, script.path))

    def run_toy(self, text):
        """Runs a script that is a runtime itself, and that names its session `app`."""
        return self._with_session(self.spawn(sys.executable, self.write(text, "toy.py").path))

    def stop_at(self, text, marker="# here", record=False, **traits):
        """An editor that has stopped a Python program at a marked line. Sets `script` and `program`."""
        self.script = self.write(text)
        self.program = self.run(self.script, record=record)
        editor = self.attach(**traits)
        editor.set_breakpoints(self.script, self.script.line(marker))
        editor.start()
        return editor

    def start_daemon_again(self):
        """On another port, once the last has ended."""
        self.daemon = Daemon(self.binary, self.daemon.home)
        self.callback(self.daemon.kill)
        self._channel = self.enter_context(grpc.insecure_channel(self.daemon.address))

    def call(self, service, method, request, token=None):
        stub = getattr(services_pb2_grpc, f"{service}ServiceStub")(self._channel)
        metadata = [("authorization", f"Bearer {token or self.daemon.token}")]
        return getattr(stub, method)(request, metadata=metadata, timeout=60)

    def cli(self, *arguments):
        command = [self.binary, *arguments]
        return subprocess.run(command, env=self.daemon.env, check=True, capture_output=True, text=True).stdout.strip()

    def _with_session(self, process):
        events = self.call("Debug", "Attach", debugger_pb2.AttachRequest(session=SESSION, wait=True))
        debugger = next(events).attached.debugger
        self.call("Debug", "Detach", debugger_pb2.DetachRequest(session=SESSION, debugger=debugger))
        return process


def tell(process, line=""):
    """Types a line into a process."""
    process.stdin.write(line + "\n")
    process.stdin.flush()

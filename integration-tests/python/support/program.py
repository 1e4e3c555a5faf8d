"""A Python process under test, and a debugger attached to it."""

import copy
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent
from typing import Any

from stillframe import Attachment, Client, Ref, Session, Target
from stillframe.names import Where
from stillframe.v1 import control_pb2 as control
from stillframe.v1.debugger_pb2 import PHASE_STOPPED, Breakpoint, WantedBreakpoint
from stillframe.v1.frame_pb2 import Frame
from stillframe.v1.runtime_pb2 import PURPOSE_WATCH, Purpose
from stillframe.v1.value_pb2 import Value
from support.daemon import Daemon, find_binary

SESSION = "program"


def shown(value: Value) -> str:
    """The runtime's own text for a value."""
    if value.HasField("symbol"):
        return value.shown.text
    return value.object.text or value.callable.shown.text or value.opaque.text


def line_of(file: Path, marker: str) -> int:
    """The line that ends in the comment `# marker`."""
    (line,) = (at for at, text in enumerate(file.read_text().splitlines(), 1) if text.endswith(f"# {marker}"))
    return line


def marker_of(frame: Frame) -> str:
    """The comment that its line ends in, or else the line."""
    return Path(frame.file).read_text().splitlines()[frame.location.line - 1].rpartition("# ")[2].strip()


@dataclass
class Ending:
    code: int
    stdout: str
    stderr: str


class Program:
    """Lines are named by the comments that they end in. A motion waits for the next stop, and returns its name."""

    def __init__(self, daemon: Daemon, folder: Path) -> None:
        self.daemon, self.folder = daemon, folder
        self.file = folder / "main.py"
        self.client = Client(Target.from_home(daemon.home))
        self.process: subprocess.Popen[str]
        self.debugger: Attachment
        self._processes: list[subprocess.Popen[str]] = []

    def write(self, text: str, name: str = "main.py") -> Path:
        file = self.folder / name
        file.parent.mkdir(exist_ok=True)
        file.write_text(dedent(text).lstrip("\n"))
        return file

    def spawn(self, *arguments: str | Path, **environment: str) -> None:
        """Runs Python with these arguments."""
        pipe, env = subprocess.PIPE, self.daemon.env | {"STILLFRAME_BIN": str(find_binary())} | environment
        self.process = subprocess.Popen(
            [sys.executable, *arguments], cwd=self.folder, env=env, stdin=pipe, stdout=pipe, stderr=pipe, text=True
        )
        self._processes.append(self.process)

    def launch(self, text: str, *options: str, wait: bool = True) -> None:
        """Runs a script under `python -m stillframe`, and attaches to it."""
        self.spawn("-m", "stillframe", "--session", SESSION, *["--wait"] * wait, *options, self.write(text))
        self.attach()

    def attach(self) -> None:
        self.debugger = self.client.attach(SESSION, wait=True)
        self.session = self.debugger.session

    def child(self) -> "Program":
        """The next child, which waits for its own debugger to start it."""
        child = copy.copy(self)
        child.debugger = self.client.attach(self.debugger.child().session)
        child.session = child.debugger.session
        return child

    def restart_daemon(self, gently: bool = False) -> None:
        """Waits for the debugger too, as a call could reach the new daemon before it has heard of the old one's end."""
        self.daemon.restart(gently=gently)
        next(it for it in self.debugger.events() if it.HasField("attached"))

    def record(self, text: str, *options: str, **environment: str) -> Session:
        """Records a script that ends well, with no debugger."""
        self.spawn("-m", "stillframe", "--session", SESSION, "--record", *options, self.write(text), **environment)
        ending = self.finish()
        assert (ending.code, ending.stderr) == (0, ""), ending
        return self.client.session(SESSION)

    def run_to(self, text: str, *markers: str, record: bool = False) -> str:
        """Launches a script, and runs to the first of these breakpoints."""
        self.launch(text, *["--record"] * record)
        self.break_at(*markers)
        return self.start()

    def break_at(self, *markers: str, file: Path | None = None, **trigger: str) -> list[Breakpoint]:
        file = file or self.file
        wanted = (WantedBreakpoint(line=line_of(file, it), trigger=control.Trigger(**trigger)) for it in markers)
        return self.debugger.set_breakpoints(file, *wanted)

    def start(self, **exceptions: bool) -> str:
        self.debugger.configure(**exceptions)
        return self.wait()

    def wait(self) -> str:
        assert self.debugger.wait().phase == PHASE_STOPPED, self.finish()
        return marker_of(self.top)

    def move(self, motion: control.Motion.ValueType, **options: Any) -> str:
        self.debugger.resume(motion, **options)
        return self.wait()

    def resume(self, **options: Any) -> str:
        return self.move(control.MOTION_CONTINUE, **options)

    def next(self, **options: Any) -> str:
        return self.move(control.MOTION_NEXT, **options)

    def step_in(self, **options: Any) -> str:
        return self.move(control.MOTION_STEP_IN, **options)

    def step_out(self, **options: Any) -> str:
        return self.move(control.MOTION_STEP_OUT, **options)

    @property
    def stop(self) -> control.Stop:
        return self.debugger.status.stop

    @property
    def frames(self) -> list[Frame]:
        return list(self.session.frames(self.stop.stack))

    @property
    def top(self) -> Frame:
        return next(self.session.frames(self.stop.stack))

    def variables(self, where: Where | Value | None = None) -> dict[str, str]:
        """The parts of something, or else the top frame's variables, as they are shown."""
        where = Ref(where.object.id) if isinstance(where, Value) else where or self.top
        return {variable.name: shown(variable.value) for variable in self.session.variables(where)}

    def value(self, expression: str, purpose: Purpose.ValueType = PURPOSE_WATCH) -> Value:
        return self.debugger.evaluate(expression, self.top.id, purpose)

    def show(self, expression: str, purpose: Purpose.ValueType = PURPOSE_WATCH) -> str:
        return shown(self.value(expression, purpose))

    @property
    def console(self) -> str:
        """What the debugger has said, up to the last stop."""
        return "".join(it.text for it in self.debugger.output if it.channel == control.CHANNEL_CONSOLE)

    def cli(self, *arguments: str) -> Ending:
        """Runs the `stillframe` command."""
        done = subprocess.run([find_binary(), *arguments], env=self.daemon.env, capture_output=True, text=True)
        return Ending(done.returncode, done.stdout.strip(), done.stderr.strip())

    def read_line(self) -> str:
        assert self.process.stdout
        return self.process.stdout.readline().rstrip("\n")

    def type_line(self, text: str = "") -> None:
        assert self.process.stdin
        print(text, file=self.process.stdin, flush=True)

    def finish(self, typed: str = "") -> Ending:
        """Waits for the process to end."""
        stdout, stderr = self.process.communicate(typed)
        return Ending(self.process.returncode, stdout, stderr)

    def run_on(self) -> str:
        """Detaches, and returns what the program prints as it ends well."""
        self.debugger.detach()
        ending = self.finish()
        assert (ending.code, ending.stderr) == (0, ""), ending
        return ending.stdout

    def close(self) -> None:
        self.client.close()
        for process in self._processes:
            with process:
                process.kill()

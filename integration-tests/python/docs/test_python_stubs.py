"""docs/python-stubs.md, run as one script."""

import re
import subprocess
import sys

from support.daemon import ROOT

SCRIPT = "".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/python-stubs.md").read_text(), re.DOTALL))


def test_it_prints_what_its_comments_say(daemon, tmp_path):
    command = [sys.executable, "-c", SCRIPT]
    printed = subprocess.check_output(command, cwd=tmp_path, env=daemon.env, text=True).splitlines()
    assert printed
    assert printed == re.findall(r"^ *print\(.*\)  # (.*)$", SCRIPT, re.MULTILINE)


def test_it_imports_only_grpcio_and_the_stubs():
    modules = re.findall(r"^(?:from|import) ([\w.]+)", SCRIPT, re.MULTILINE)
    assert {it for it in modules if not it.startswith("stillframe.v1")} - sys.stdlib_module_names == {"grpc"}

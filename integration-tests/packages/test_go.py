"""The steps of docs/other-languages.md."""

import os
import re

from installing import run
from support.daemon import ROOT


def test_generated_go_stubs_call_the_daemon(serve, static_binary, tmp_path):
    page = (ROOT / "docs/other-languages.md").read_text()
    generate, program, start = re.findall(r"```(?:sh|go)\n(.*?)```", page, re.DOTALL)
    daemon = serve(static_binary)
    (tmp_path / "stillframe").symlink_to(static_binary)
    path = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    env = daemon.env | {"CHECKOUT": str(ROOT), "PATH": path, "STILLFRAME_ADDR": daemon.address}

    run("sh", "-ec", generate, cwd=tmp_path, env=env)
    (tmp_path / "src/hello/main.go").write_text(program)
    assert run("sh", "-ec", start, cwd=tmp_path, env=env) == "42\n"
    assert run("stillframe", "get", "--session", "hello", "total", cwd=tmp_path, env=env) == "6\n"

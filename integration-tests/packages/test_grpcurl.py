"""The steps of docs/grpcurl.md."""

import json
import os
import re
import subprocess

from support.daemon import ROOT


def shortened(reply, like):
    """A reply with only the fields that the page shows of it."""
    if isinstance(reply, dict) and isinstance(like, dict):
        return {key: shortened(reply.get(key), value) for key, value in like.items()}
    if isinstance(reply, list) and isinstance(like, list) and len(reply) == len(like):
        return list(map(shortened, reply, like))
    return reply


def test_each_command_gets_the_reply_that_is_shown(serve, static_binary, tmp_path):
    setup, *blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/grpcurl.md").read_text(), re.DOTALL)
    script = "".join(blocks)
    steps = re.findall(r"((?:^[^#].*\n)+)((?:^# .*\n)+)", script, re.MULTILINE)
    assert steps
    assert "".join(command + comment for command, comment in steps) == script
    env = serve(static_binary).env | {"PATH": f"{ROOT / '.tools/grpcurl/bin'}{os.pathsep}{os.environ['PATH']}"}

    for command, comment in steps:
        ended = subprocess.run(["sh", "-ec", setup + command], cwd=tmp_path, env=env, capture_output=True, text=True)
        shown = [line.removeprefix("# ") for line in comment.splitlines()]
        assert (ended.returncode != 0) == shown[0].startswith("Code: "), command + ended.stderr
        if shown[0].startswith("{"):
            expected = json.loads("".join(shown))
            assert shortened(json.loads(ended.stdout), expected) == expected, command
        else:
            for line in shown:
                assert line in ended.stdout + ended.stderr, command

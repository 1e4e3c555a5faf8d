"""The README's "Try it", run in a stand-in for a fresh clone."""

import re
import shutil
import subprocess

from support.daemon import ROOT

SCRIPT = re.search(r"## Try it.*?```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_value_outlives_an_edit_that_leaves_the_example_alone(binary, daemon, tmp_path):
    example = shutil.copytree(ROOT / "examples/ledger", tmp_path / "examples/ledger")
    (tmp_path / "target/release").mkdir(parents=True)
    (tmp_path / "target/release/stillframe").symlink_to(binary)
    subprocess.check_call([binary, "load", example], env=daemon.env)

    printed = subprocess.check_output(["bash", "-ec", SCRIPT], cwd=tmp_path, env=daemon.env, text=True).splitlines()

    assert printed[0] == "resolved: sub Ledger.Post (project member tier)"
    assert printed[-2:] == ["Added: Year", "42"]
    # Other tests count the example's modules.
    assert contents(example) == contents(ROOT / "examples/ledger")

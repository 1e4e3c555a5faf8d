"""The sdist, both wheels, and pip from a git URL."""

import email
import sys

import pytest

from installing import assert_debugs, assert_licensed, assert_loads_vba, contents, run
from support.daemon import ROOT

NAME = "stillframe-0.1.0"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    out = tmp_path_factory.mktemp("built")
    run(ROOT / "client/python/build-packages", out, cwd=ROOT)
    return out


def install(folder, *wanted):
    """The `bin` of a new environment that has only this."""
    run(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=folder)
    run(sys.executable, "-m", "pip", "--python", "venv", "install", "--no-compile", *wanted, cwd=folder)
    return folder / "venv/bin"


def test_each_has_its_licences_and_metadata(built):
    wheels = [contents(wheel) for wheel in built.glob("*.whl")]
    assert len(wheels) == 2
    for files in wheels:
        assert_licensed(files, f"{NAME}.dist-info/licenses")
        metadata = email.message_from_bytes(files[f"{NAME}.dist-info/METADATA"])
        assert metadata["License-Expression"] == "MIT OR Apache-2.0"
        assert metadata.get_payload() == (ROOT / "client/python/README.md").read_text()
        assert {"stillframe/py.typed", "stillframe/v1/value_pb2.pyi"} < files.keys()
    assert_licensed(contents(built / f"{NAME}.tar.gz"), NAME)


def test_the_plain_wheel_which_is_built_from_the_sdist(built, serve, static_binary, tmp_path):
    programs = install(tmp_path, built / f"{NAME}-py3-none-any.whl")
    assert not (programs / "stillframe").exists()
    assert_debugs(programs / "python", "debug.py", serve(static_binary), tmp_path)


def test_the_platform_wheel_needs_nothing_else(built, serve, tmp_path):
    (wheel,) = built.glob("*manylinux*.whl")
    programs = install(tmp_path, wheel)
    daemon = serve(programs / "stillframe")
    daemon.env["PATH"] = str(programs)
    assert_debugs("python", "debug.py", daemon, tmp_path)
    assert_loads_vba("stillframe", daemon, tmp_path)


def test_pip_from_a_git_url(git_url, serve, static_binary, tmp_path):
    programs = install(tmp_path, f"git+{git_url}#subdirectory=client/python")
    assert_debugs(programs / "python", "debug.py", serve(static_binary), tmp_path)

"""Both wheels, pip from the sdist, a folder and a git URL, and the lowest versions of what the package needs."""

import email
import os
import re
import subprocess
import sys
import sysconfig

import pytest

from installing import assert_debugs, assert_licensed, assert_loads_vba, contents, run
from support.daemon import ROOT

NAME = "stillframe-0.1.0"
MODULE = f"stillframe/_native{sysconfig.get_config_var('EXT_SUFFIX')}"
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "cpython"
# The lowest grpcio has no wheels for the newer Pythons.
OLDEST_PYTHON = ROOT / ".tools/python3.10/bin/python"

# They compile Rust: in the dev profile, and with the dependencies that `languages/cpython/build` has compiled.
pytestmark = pytest.mark.timeout(900)


def build(out, python):
    run(ROOT / "client/python/build-packages", out, python, cwd=ROOT, env=os.environ | {"STILLFRAME_PROFILE": "dev"})
    return out


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build(tmp_path_factory.mktemp("built"), sys.executable)


@pytest.fixture(scope="module")
def wheel(built):
    (wheel,) = built.glob("*.whl")
    return wheel


@pytest.fixture(scope="module")
def oldest_wheel(tmp_path_factory):
    (wheel,) = build(tmp_path_factory.mktemp("oldest"), OLDEST_PYTHON).glob("*.whl")
    return wheel


def install(folder, *wanted, python=sys.executable):
    """The `bin` of an environment that has only what was installed for this folder."""
    env = os.environ | {"MATURIN_PEP517_ARGS": "--profile dev", "CARGO_TARGET_DIR": str(TARGET)}
    run(python, "-m", "venv", "--without-pip", "venv", cwd=folder)
    run(sys.executable, "-m", "pip", "--python", "venv", "install", "--no-compile", *wanted, cwd=folder, env=env)
    return folder / "venv/bin"


def assert_works(programs, daemon, folder):
    run(programs / "python", "-c", "import stillframe._native", cwd=folder)
    assert_debugs(programs / "python", "debug.py", daemon, folder)
    assert len(list(programs.parent.glob("lib/*/site-packages/stillframe-children.pth"))) == 1


def test_each_has_its_licences_and_metadata(built):
    wheels = [contents(wheel) for wheel in built.rglob("*.whl")]
    assert len(wheels) == 2
    for files in wheels:
        assert_licensed(files, f"{NAME}.dist-info/licenses")
        metadata = email.message_from_bytes(files[f"{NAME}.dist-info/METADATA"])
        assert metadata["License-Expression"] == "MIT OR Apache-2.0"
        # maturin adds a line end.
        assert metadata.get_payload() == (ROOT / "client/python/README.md").read_text() + "\n"
        assert {"stillframe/py.typed", "stillframe/v1/value_pb2.pyi"} < files.keys()
    assert_licensed(contents(built / f"{NAME}.tar.gz"), NAME)


def test_no_package_takes_a_library_from_the_checkout(built, wheel):
    assert (ROOT / "client/python/src" / MODULE).exists()
    assert [name for name in contents(wheel) if ".so" in name] == [MODULE]
    assert [name for name in contents(built / f"{NAME}.tar.gz") if ".so" in name] == []


def test_the_library_is_stripped(wheel, tmp_path):
    (tmp_path / "library").write_bytes(contents(wheel)[MODULE])
    sections = run("readelf", "--section-headers", "library", cwd=tmp_path).split()
    assert ".text" in sections
    assert ".symtab" not in sections


def test_the_plain_wheel(wheel, serve, static_binary, tmp_path):
    programs = install(tmp_path, "--only-binary=:all:", wheel)
    assert not (programs / "stillframe").exists()
    assert_works(programs, serve(static_binary), tmp_path)


def test_the_wheel_with_the_binary_needs_nothing_else(built, wheel, serve, tmp_path):
    programs = install(tmp_path, built / "with-binary" / wheel.name)
    daemon = serve(programs / "stillframe")
    daemon.env["PATH"] = str(programs)
    assert_debugs("python", "debug.py", daemon, tmp_path)
    assert_loads_vba("stillframe", daemon, tmp_path)


def test_pytest_finds_the_plugin_and_records_with_no_daemon(built, wheel, tmp_path):
    programs = install(tmp_path, built / "with-binary" / wheel.name, "pytest")
    (tmp_path / "test_sum.py").write_text("def test_sum():\n    assert 1 + 1 == 3")
    command = [programs / "pytest", "-Werror", "--stillframe-out", "out", "test_sum.py"]
    ending = subprocess.run(command, cwd=tmp_path, env={"STILLFRAME_HOME": "none"}, capture_output=True, text=True)
    (file,) = (tmp_path / "out").iterdir()
    assert ending.returncode == 1 and f"test_sum.py::test_sum is recorded in {file}" in ending.stdout


def test_pip_from_the_sdist(built, serve, static_binary, tmp_path):
    programs = install(tmp_path, built / f"{NAME}.tar.gz")
    assert_works(programs, serve(static_binary), tmp_path)


def test_pip_from_the_folder(serve, static_binary, tmp_path):
    programs = install(tmp_path, ROOT / "client/python")
    assert_works(programs, serve(static_binary), tmp_path)


def test_pip_from_a_git_url(git_url, serve, static_binary, tmp_path):
    programs = install(tmp_path, f"git+{git_url}#subdirectory=client/python")
    assert_works(programs, serve(static_binary), tmp_path)


@pytest.mark.parametrize(
    "newer",
    [{}, {"protobuf": "6.30.0", "grpcio": "1.71.0", "googleapis-common-protos": "1.69.2"}],
    ids=["the floors, with protobuf 5", "protobuf 6"],
)
def test_a_project_keeps_its_locked_versions_and_the_client_works_on_them(oldest_wheel, newer, static_binary, tmp_path):
    needs = email.message_from_bytes(contents(oldest_wheel)[f"{NAME}.dist-info/METADATA"]).get_all("Requires-Dist")
    locked = dict(need.split(">=") for need in needs) | newer
    pins = {f"{name}=={version}" for name, version in locked.items()}
    tools = re.findall(r"^(([\w-]+)==.*)", (ROOT / "client/python/requirements-test.txt").read_text(), re.MULTILINE)
    install(tmp_path, *pins, *(tool for tool, name in tools if name not in locked), python=OLDEST_PYTHON)

    python = install(tmp_path, oldest_wheel, python=OLDEST_PYTHON) / "python"

    assert pins < set(run(sys.executable, "-m", "pip", "--python", python, "freeze", cwd=tmp_path).splitlines())
    run(python, "-Werror", "-c", "from stillframe import *", cwd=tmp_path)
    tests = ROOT / "integration-tests/python"
    # This test expects the reason why a certificate is not trusted, which an older gRPC does not give.
    unfit = [] if newer else ["-k", "not test_the_ca_is_trusted_in_place_of_the_platforms_roots"]
    env = os.environ | {"STILLFRAME_BIN": str(static_binary)}
    run(python, "-m", "pytest", "-n3", "-c", tests / "pytest.ini", tests / "client", *unfit, cwd=tmp_path, env=env)

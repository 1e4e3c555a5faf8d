"""`cargo install` from a git URL, and from the packaged crates."""

import os
import sys
from pathlib import Path

import pytest

from installing import assert_debugs, assert_licensed, assert_loads_vba, contents, run


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    """Both installs build here, so that the dependencies are compiled once."""
    return Path(os.environ.get("CARGO_TARGET_DIR") or tmp_path_factory.mktemp("target")).resolve()


def assert_installs(source, target, serve, folder):
    run("cargo", "install", "--locked", "--debug", "--root", folder, "--target-dir", target, *source, cwd=folder)
    binary = folder / "bin/stillframe"
    daemon = serve(binary)
    assert_loads_vba(binary, daemon, folder)
    assert_debugs(sys.executable, "debug.py", daemon, folder)


def test_from_a_git_url(git_url, target, serve, tmp_path):
    assert_installs(["--git", git_url, "stillframe"], target, serve, tmp_path)


def test_from_the_packaged_crates(git_url, target, serve, tmp_path):
    run("git", "clone", git_url, "clone", cwd=tmp_path)
    unpublished = ["stillframe-integration-tests", "stillframe-fuzz", "stillframe-cpython", "debug-rhai"]
    package = ["package", "--workspace", *(f"--exclude={it}" for it in unpublished), "--locked", "--no-verify"]
    run("cargo", *package, "--target-dir", tmp_path, cwd=tmp_path / "clone")
    run("rm", "-rf", "clone", cwd=tmp_path)

    folders = {}
    for crate in tmp_path.glob("package/*.crate"):
        files = contents(crate)
        assert_licensed(files, crate.stem)
        assert b'license = "MIT OR Apache-2.0"' in files[f"{crate.stem}/Cargo.toml"]
        assert f"{crate.stem}/README.md" in files
        # With the archive's old dates, Cargo would take what it built on an earlier run for fresh.
        run("tar", "--extract", "--touch", "--file", crate, cwd=tmp_path)
        folders[crate.stem.rpartition("-")[0]] = tmp_path / crate.stem

    # No registry has the libraries, so their unpacked crates stand in, in the lock file too.
    binary = folders.pop("stillframe")
    patches = [f"--config=patch.crates-io.{name}.path='{folder}'" for name, folder in folders.items()]
    run("cargo", "fetch", *patches, cwd=binary)
    assert_installs(["--path", binary, *patches], target, serve, tmp_path)

"""The fixtures that the tests of packages share."""

import os
from pathlib import Path

import pytest

from installing import run
from support.daemon import ROOT, Daemon


@pytest.fixture(scope="session")
def static_binary():
    return Path(os.environ["STILLFRAME_STATIC_BIN"]).resolve()


@pytest.fixture
def serve(tmp_path_factory):
    """Starts the daemon of a binary, for one test."""
    daemons = []

    def start(binary):
        daemons.append(Daemon(binary, tmp_path_factory.mktemp("home")))
        return daemons[-1]

    yield start
    for daemon in daemons:
        daemon.kill()


@pytest.fixture(scope="session")
def git_url(tmp_path_factory):
    """A repository of the checkout as it stands, with what is not yet committed."""
    repository = tmp_path_factory.mktemp("repository")
    run("git", "init", "--bare", cwd=repository)
    git = ["git", f"--git-dir={repository}", f"--work-tree={ROOT}", "-c", "user.name=test", "-c", "user.email="]
    run(*git, "add", ".", cwd=ROOT)
    run(*git, "commit", "--no-gpg-sign", "--message", "Snapshot", cwd=ROOT)
    return repository.as_uri()

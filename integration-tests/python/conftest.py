"""The fixtures that every Python test shares."""

import pytest

from support.daemon import Daemon, find_binary
from support.program import Program


@pytest.fixture(scope="session")
def binary():
    return find_binary()


@pytest.fixture
def daemon(binary, tmp_path_factory):
    daemon = Daemon(binary, tmp_path_factory.mktemp("home"))
    yield daemon
    daemon.kill()


@pytest.fixture
def patient_daemon(daemon):
    """Its grace period outlasts a restart, however busy the machine is."""
    daemon.restart("--grace-ms", "50000")
    return daemon


@pytest.fixture
def program(daemon, tmp_path):
    program = Program(daemon, tmp_path.resolve())
    yield program
    program.close()

import socket

import pytest

from dap.workbench import Workbench
from support.daemon import ROOT


@pytest.fixture
def bench(binary, daemon, tmp_path):
    with Workbench(binary, daemon, tmp_path.resolve()) as bench:
        yield bench


@pytest.fixture
def ledger(bench):
    """The folder of the example VBA project, which is loaded as the bench's session."""
    folder = ROOT / "examples/ledger"
    bench.cli("load", folder, "--session", "app")
    return folder


@pytest.fixture
def listener():
    """A process connects to it, and the connection closes when that process ends, however it does."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        yield listener


@pytest.fixture
def impatient(monkeypatch, request):
    """A bench whose daemon waits for runtimes and lost editors only briefly."""
    return bench_with(monkeypatch, request, STILLFRAME_CALLBACK_TIMEOUT_MS="1500", STILLFRAME_GRACE_MS="50")


@pytest.fixture
def patient(monkeypatch, request):
    """A bench whose grace period outlasts a restart of the daemon, however busy the machine is."""
    return bench_with(monkeypatch, request, STILLFRAME_GRACE_MS="50000")


@pytest.fixture
def soon_given_up(monkeypatch, request):
    """A bench whose programs and editors look for a lost daemon only briefly."""
    return bench_with(monkeypatch, request, STILLFRAME_GRACE_MS="50", STILLFRAME_REJOIN_MS="50")


@pytest.fixture
def forgetful(monkeypatch, request):
    """A bench whose recordings soon lose their start."""
    return bench_with(monkeypatch, request, STILLFRAME_MAX_HISTORY_BYTES="200000")


def bench_with(monkeypatch, request, **variables):
    from support import daemon

    usual = daemon.environment
    monkeypatch.setattr(daemon, "environment", lambda home: usual(home) | variables)
    return request.getfixturevalue("bench")

"""The systemd unit."""

import configparser
import shlex

import pytest

from servers import DEPLOY, attempt, edited, on_loopback, run

INSTALLED = "/usr/local/bin/stillframe"
# A unit that only runs as another user scores about 90, of 100.
MOST_EXPOSURE = 15


@pytest.fixture
def unit(binary, tmp_path):
    """A copy that names the built binary, as systemd checks that it is there."""
    copy = tmp_path / "stillframe.service"
    copy.write_text(edited((DEPLOY / copy.name).read_text(), INSTALLED, str(binary)))
    return copy


def complaints(unit):
    result = attempt("systemd-analyze", "verify", "--recursive-errors=no", unit)
    return result.returncode, result.stderr


def is_confined(unit):
    return attempt("systemd-analyze", "security", "--offline=yes", f"--threshold={MOST_EXPOSURE}", unit).returncode == 0


def test_systemd_accepts_it_but_not_a_misspelt_key(unit):
    assert complaints(unit) == (0, "")
    unit.write_text(edited(unit.read_text(), "ProtectHome", "ProtectHomes"))
    assert "ProtectHomes" in complaints(unit)[1]


def test_it_is_confined_but_not_without_its_user(unit):
    assert is_confined(unit)
    unit.write_text(edited(unit.read_text(), "DynamicUser=yes", ""))
    assert not is_confined(unit)


def test_its_command_serves_from_its_state_folder_and_stops_well(unit, binary, start, tmp_path):
    settings = configparser.ConfigParser(interpolation=None)
    settings.read(unit)
    service = settings["Service"]
    variables = dict(it.split("=", 1) for it in shlex.split(service["Environment"]))
    assert variables["STILLFRAME_HOME"] == f"/var/lib/{service['StateDirectory']}"

    variables = on_loopback(variables | {"STILLFRAME_HOME": str(tmp_path / "state")})
    daemon = start(*shlex.split(service["ExecStart"]), env=variables).wait_for("Listening on")
    run(binary, "health", env=variables)
    assert daemon.stop() == 0

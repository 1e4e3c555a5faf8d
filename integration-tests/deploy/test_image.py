"""The image: what it holds, and its own commands run as its own user."""

import tarfile

import pytest

from servers import attempt, free_port, run


def entries(image):
    found = {}
    for layer in image.layers:
        with tarfile.open(layer) as archive:
            found |= {f"/{entry.name}": entry for entry in archive}
    return found


@pytest.mark.release
def test_it_is_under_25_mb(image):
    assert image.size < 25_000_000


def test_it_holds_only_the_binary_and_its_licences(image):
    assert {name for name, entry in entries(image).items() if not entry.isdir()} == {
        "/usr/local/bin/stillframe",
        "/usr/share/licenses/stillframe/LICENSE-APACHE",
        "/usr/share/licenses/stillframe/LICENSE-MIT",
    }


@pytest.mark.release
def test_its_binary_needs_no_loader_or_library(unpacked):
    headers = run("readelf", "--program-headers", "--dynamic", unpacked.entrypoint[0])
    assert "LOAD" in headers
    assert "INTERP" not in headers
    assert "NEEDED" not in headers


def test_its_user_is_not_root_and_owns_only_the_volume(image):
    user = int(image.config["User"].split(":")[0])
    assert user != 0
    owned = {name for name, entry in entries(image).items() if entry.uid == user}
    assert owned == set(image.config["Volumes"]) == {image.variables["STILLFRAME_HOME"]}


def test_the_health_check_follows_the_entrypoint_and_the_volume_keeps_sessions(unpacked, image, start):
    form, *words = image.healthcheck["Test"]
    assert form == "CMD", "the image has no shell"
    check = unpacked.command(words)
    options = unpacked.options({"STILLFRAME_LISTEN": f"127.0.0.1:{free_port()}"})
    project = unpacked.root / "Shop.bas"
    project.write_text("Public stock As Long\n")

    daemon = start(*unpacked.serve, **options).wait_for("Listening on")
    run(*check, **options)
    assert (unpacked.path("/data") / "token").stat().st_uid != 0
    run(*unpacked.entrypoint, "load", project, **options)
    run(*unpacked.entrypoint, "set", "stock", "42", **options)
    assert daemon.stop() == 0

    daemon = start(*unpacked.serve, **options).wait_for("Listening on")
    assert run(*unpacked.entrypoint, "get", "stock", **options) == "42"
    # A kill leaves the address file, so the check asks at the daemon's own port and not at the default.
    daemon.kill()
    assert attempt(*check, **options).returncode == 1

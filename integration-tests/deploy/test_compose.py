"""The compose file."""

import json
from pathlib import Path

import pytest

from servers import DEPLOY, TOOLS, edited, on_loopback, refusal, run
from support.daemon import ROOT

FILE = DEPLOY / "compose.yaml"


@pytest.fixture(scope="module")
def service():
    config = json.loads(run(TOOLS / "docker-compose", "--file", FILE, "config", "--format", "json"))
    return config["services"]["stillframe"]


def test_it_builds_the_dockerfile_from_the_root(service):
    context = Path(service["build"]["context"])
    assert (context, context / service["build"]["dockerfile"]) == (ROOT, DEPLOY / "Dockerfile")


def test_it_publishes_the_images_port_on_loopback_and_mounts_its_volume(service, image):
    (port,) = service["ports"]
    assert port["host_ip"] == "127.0.0.1"
    assert image.variables["STILLFRAME_LISTEN"] == f"0.0.0.0:{port['target']}"
    assert {volume["target"] for volume in service["volumes"]} == set(image.config["Volumes"])


def test_the_image_serves_with_its_variables(service, unpacked, image, start):
    options = unpacked.options(on_loopback(image.variables | service["environment"]))
    start(*unpacked.serve, **options).wait_for("Listening on")
    run(*unpacked.entrypoint, "health", **options)
    flags = run(*unpacked.serve, "--help", **options)
    assert [name for name in service["environment"] if f"{name}=" not in flags] == []


def test_a_misspelt_key_is_refused():
    misspelt = edited(FILE.read_text(), "read_only", "readonly")
    assert "readonly" in refusal(TOOLS / "docker-compose", "--file", "-", "config", input=misspelt)

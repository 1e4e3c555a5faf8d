"""The fixtures that the tests of deploy/ share."""

import contextlib
import itertools
import os
import tempfile
from pathlib import Path

import pytest

from image import Image
from servers import Server
from support.daemon import find_binary


@pytest.fixture(scope="session")
def binary():
    return find_binary()


@pytest.fixture(scope="session")
def image(tmp_path_factory):
    return Image(Path(os.environ["STILLFRAME_STATIC_BIN"]), tmp_path_factory.mktemp("image"))


@pytest.fixture
def start(tmp_path):
    """Starts a server that does not outlive the test."""
    numbers = itertools.count()

    def start(*command, **options):
        server = Server(command, tmp_path / f"{next(numbers)}-{Path(command[0]).name}.log", **options)
        servers.callback(server.stop)
        return server

    with contextlib.ExitStack() as servers:
        yield start


@pytest.fixture
def unpacked(image):
    """The image's files, in a folder that its user can reach."""
    with tempfile.TemporaryDirectory() as folder:
        yield image.unpack(Path(folder))

"""The Dockerfile's last stage, built by podman around a binary that was built here."""

import json
import os
import shutil

from servers import DEPLOY, run
from support.daemon import ROOT


class Image:
    def __init__(self, binary, folder):
        storage = ["--root", folder / "store", "--runroot", folder / "run", "--tmpdir", folder / "tmp"]
        podman = ["podman", *storage, "--storage-driver", "vfs", "--events-backend", "none"]

        # This folder takes the place of the stage `build`.
        stage = folder / "stage"
        (stage / "out/data").mkdir(parents=True)
        shutil.copy(binary, stage / "out/stillframe")
        offline = ["--pull=never", "--network=none", f"--build-context=build={stage}"]
        run(*podman, "build", *offline, "--format=docker", "--tag=stillframe", "--file", DEPLOY / "Dockerfile", ROOT)

        (details,) = json.loads(run(*podman, "image", "inspect", "stillframe"))
        self.size, self.config, self.healthcheck = details["Size"], details["Config"], details["Healthcheck"]
        self.variables = dict(it.split("=", 1) for it in self.config["Env"])

        saved = folder / "saved"
        run(*podman, "save", "--format=docker-dir", "--output", saved, "stillframe")
        layers = json.loads((saved / "manifest.json").read_text())["layers"]
        self.layers = [saved / layer["digest"].removeprefix("sha256:") for layer in layers]

    def unpack(self, folder):
        folder.chmod(0o755)
        for layer in self.layers:
            run("tar", "--extract", "--numeric-owner", "--file", layer, "--directory", folder)
        return Unpacked(self, folder)


class Unpacked:
    """No container: the image's commands run as plain processes, with its paths moved under a folder."""

    def __init__(self, image, root):
        self.image, self.root = image, root
        self.entrypoint = self.command(image.config["Entrypoint"])
        self.serve = self.entrypoint + image.config["Cmd"]

    def path(self, inside):
        return self.root / inside.lstrip("/")

    def command(self, words):
        return [self.path(words[0]), *words[1:]]

    def options(self, variables):
        """Those of `subprocess` for the image's user, working folder and variables, and these variables too."""
        variables = self.image.variables | variables
        variables["STILLFRAME_HOME"] = str(self.path(variables["STILLFRAME_HOME"]))
        user, group = map(int, self.image.config["User"].split(":"))
        # Only root can become another user, and anyone else is already not root.
        identity = {"user": user, "group": group, "extra_groups": []} if os.geteuid() == 0 else {}
        return identity | {"env": variables, "cwd": self.path(self.image.config["WorkingDir"])}

"""The npm package, and what the platform .vsix holds. The tests of editors install both .vsix files."""

import json
import os
import re
from pathlib import Path

from installing import assert_debugs, assert_licensed, contents, run
from stillframe import _native
from support.daemon import ROOT


def test_the_packed_npm_package(serve, static_binary, tmp_path):
    run("npm", "pack", ROOT / "client/js", cwd=tmp_path)
    (package,) = tmp_path.glob("*.tgz")
    files = contents(package)
    assert_licensed(files, "package")
    assert json.loads(files["package/package.json"])["license"] == "MIT OR Apache-2.0"
    assert {"package/dist/index.d.ts", "package/generated/index.d.ts"} < files.keys()

    run("npm", "install", "--prefix", ".", "--no-audit", "--no-fund", package, cwd=tmp_path)
    daemon = serve(static_binary)
    assert_debugs("node", "debug.mjs", daemon, tmp_path)
    (example,) = re.findall(r"```js\n(.*?)```", files["package/README.md"].decode(), re.DOTALL)
    assert run("node", "--input-type=module", "--eval", example, cwd=tmp_path, env=daemon.env) == "42\n"


def test_the_platform_vsix(static_binary, tmp_path):
    modules = tmp_path / "modules"
    modules.mkdir()
    native = Path(_native.__file__)
    (modules / native.name).symlink_to(native)
    env = {**os.environ, "STILLFRAME_NATIVE_MODULES": str(modules)}
    run(ROOT / "client/vscode/build-platform-vsix", tmp_path, cwd=ROOT, env=env)
    (package,) = tmp_path.glob("*.vsix")
    files = contents(package)
    assert_licensed(files, "extension")
    assert json.loads(files["extension/package.json"])["license"] == "MIT OR Apache-2.0"
    assert b'TargetPlatform="linux-' in files["extension.vsixmanifest"]
    assert files["extension/readme.md"] == (ROOT / "client/vscode/README.md").read_bytes()
    assert files["extension/bin/stillframe"] == static_binary.read_bytes()
    carried = ["debug.py", f"stillframe/{native.name}", "stillframe/_editing.py", "stillframe/_boot/sitecustomize.py"]
    assert {f"extension/python/{file}" for file in carried} < files.keys()

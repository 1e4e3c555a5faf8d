// F5 on a Python file in VS Code, with no launch.json.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";

import { eventually } from "./support/sandbox.js";
import { VsCode } from "./support/vscode.js";

/** Stands in for Microsoft's, which no registry here has. The interpreter in `chosen` counts as selected. */
const PYTHON_EXTENSION = {
  manifest: { name: "python", publisher: "ms-python" },
  code: `
    const { Uri } = require("vscode");
    const { existsSync } = require("node:fs");
    exports.activate = () => ({
      environments: {
        getActiveEnvironmentPath: (folder) => ({ path: folder.fsPath + "/chosen/bin/python" }),
        resolveEnvironment: async ({ path }) => (existsSync(path) ? { executable: { uri: Uri.file(path) } } : undefined),
      },
    });`,
};
const WHERE = "import os, sys\nwhere = os.path.basename(sys.prefix)\nprint(where)\n";

const code = new VsCode();
before(() => code.start({ other: PYTHON_EXTENSION }));
after(() => code.stop());

test("the project's environment runs the file, unless another interpreter is selected", async (t) => {
  const window = await code.open(t, "environments", { "where.py": WHERE });
  await code.addEnvironment(window, ".venv", { hasPackage: true });
  await window.breakAt("where.py", "print");
  await window.press("F5");
  await window.variable("where", "'.venv'");
  assert.equal(await window.page.getByRole("button", { name: "Step Back" }).count(), 0);
  await window.press("Shift+F5");
  await window.hasFinished();

  await code.addEnvironment(window, "chosen", { hasPackage: true });
  await window.press("F5");
  await window.variable("where", "'chosen'");
});

test("an environment that lacks the package is named with the cure, and any other failure ends the launch", async (t) => {
  const window = await code.open(t, "lacking", { "where.py": WHERE });
  await code.addEnvironment(window, ".venv", { hasPackage: false });
  await window.breakAt("where.py", "print");
  await window.press("F5");
  await window.shows("notification", /\.venv\/bin\/python" does not have the stillframe package, .*\. Install it/);

  code.sandbox.write("lacking/stillframe.py", "exit('broken')");
  await window.press("F5");
  await window.shows("dialog", "exited with status 1 before it made a session");
});

test("a syntax error is shown at its line", async (t) => {
  const window = await code.open(t, "syntax", { "broken.py": "size = 1\n\ndef f(:\n    pass\n" });
  await window.breakAt("broken.py", "size");
  await window.press("F5");
  await window.stoppedAt(3);
  await window.shows("exception", "SyntaxError");
});

test("Run Without Debugging can be restarted and stopped, with its children", async (t) => {
  const text =
    "import subprocess\nchild = subprocess.Popen(['sleep', '999'])\nprint(child.pid, file=open('children', 'a'))\nchild.wait()\n";
  const window = await code.open(t, "plain", { "parent.py": text, children: "" });
  const children = () => fs.readFileSync(path.join(window.folder, "children"), "utf8");
  const commandOf = (id) => fs.promises.readFile(`/proc/${id}/cmdline`, "utf8").catch(() => "");
  await window.breakAt("parent.py", "wait");
  await window.press("Control+F5");
  const [first] = await eventually(children, /^\d+(?=\n)/);
  await window.click("Restart");
  const [second] = await eventually(children, /(?<=\n)\d+(?=\n)/);
  assert.equal(await commandOf(first), "");
  assert.match(await commandOf(second), /^sleep/);
  await window.click(/^Stop/);
  await window.hasFinished();
  assert.equal(await commandOf(second), "");
});

test("the console completes a name", async (t) => {
  const window = await code.open(t, "completing", { "names.py": "alpha = 41\nprint(alpha)\n" });
  await window.breakAt("names.py", "print");
  await window.press("F5");
  await window.variable("alpha", "41");
  await window.page.getByRole("tab", { name: "Debug Console" }).click();
  await window.page.locator(".repl-input-wrapper").click();
  await window.page.keyboard.insertText("1 + alp");
  await window.press("Control+Space");
  await window.page.locator(".suggest-widget .monaco-list-row", { hasText: "alpha" }).click();
  await window.press("Enter");
  await window.shows("console", /^42$/);
});

// VS Code expands `${…}` in a debug configuration. In the name of a file or a program, it must stay text.

import assert from "node:assert/strict";
import path from "node:path";
import { after, before, test } from "node:test";

import { documented } from "./support/sandbox.js";
import { VsCode } from "./support/vscode.js";

const NAME = "${command:workbench.action.files.newUntitledFile}";
const SCRIPT = `${NAME}.py`;
const TEXT = "import sys\nwords = sys.argv[1:]\nprint(words)\n";
const [LAUNCH] = JSON.parse(documented("json")).configurations;

const code = new VsCode();
before(() => code.start());
after(() => code.stop());

/** Waits for what should show, and fails as soon as the command in the name has run. */
async function withNoCommand(window, showing) {
  const untitled = window.page.getByRole("tab", { name: "Untitled-1" });
  await Promise.race([showing, untitled.waitFor()]);
  assert.equal(await untitled.count(), 0, "The name ran as a command.");
}

test("Record and Debug runs such a script in such a folder, and can restart it", async (t) => {
  const window = await code.open(t, `recorded ${NAME}`, { [SCRIPT]: TEXT });
  await window.breakAt(SCRIPT, "print");
  await window.click("Record and Debug");
  await withNoCommand(window, window.stoppedAt(3));
  await window.press("F5");
  await window.shows("status", "End of the recording");
  await window.click("Restart");
  await withNoCommand(window, window.shows("status", /^\s*Recording/));
});

test("F5 with no launch.json runs such a script in such a folder", async (t) => {
  const window = await code.open(t, `plain ${NAME}`, { [SCRIPT]: TEXT });
  await window.breakAt(SCRIPT, "print");
  await window.press("F5");
  await withNoCommand(window, window.stoppedAt(3));
});

test("a launch.json runs such a script, and keeps its own variables", async (t) => {
  const command = [...LAUNCH.command, "${workspaceFolderBasename}", "${config:editor.tabSize}"];
  const launch = { configurations: [{ ...LAUNCH, command }] };
  const window = await code.open(t, "own", { [SCRIPT]: TEXT, ".vscode/launch.json": launch });
  await window.breakAt(SCRIPT, "print");
  await window.press("F5");
  await withNoCommand(window, window.variable("words", "['own', '4']"));
});

test("such a recording opens", async (t) => {
  const script = code.sandbox.write("opened/words.py", TEXT);
  await code.sandbox.run("python3", ["-m", "stillframe", "--out", `opened/${NAME}.stillframe`, script]);
  const window = await code.open(t, "opened", {});
  // A new profile knows the extension's editor only once the extension has started, which is later than its button.
  await window.open("words.py");
  await window.click("Record and Debug");
  await window.shows("status", "End of the recording");
  await window.press("Shift+F5");
  await window.hasFinished();
  await window.press("Control+Shift+E");
  await window.page.getByRole("treeitem", { name: `${NAME}.stillframe` }).click();
  await withNoCommand(window, window.shows("status", "End of the recording"));
});

test("a click on the session of such a program debugs it", async (t) => {
  const window = await code.open(t, "listed", { [`listed ${SCRIPT}`]: TEXT });
  await window.breakAt(SCRIPT, "print");
  await code.sandbox.startWaiting("listed", path.join(window.folder, `listed ${SCRIPT}`));
  await window.press("Control+Shift+D");
  await window.toggleView("Stillframe Sessions");
  await (await window.shows("tree", `listed ${SCRIPT}`)).click();
  await withNoCommand(window, window.stoppedAt(3));
});

test("a child is followed, which is named after such a session", async (t) => {
  const parent = 'import subprocess, sys\nsubprocess.run([sys.executable, "family/child.py", "child"])\n';
  const window = await code.open(t, "family", { "parent.py": parent, "child.py": TEXT });
  await window.breakAt("child.py", "print");
  code.sandbox.start("python3", ["-m", "stillframe", "--session", NAME, "--wait", "family/parent.py"]);
  await window.press("Control+Shift+D");
  await window.toggleView("Stillframe Sessions");
  await (await window.shows("tree", "parent.py")).click();
  await withNoCommand(window, window.variable("words", "['child']"));
});

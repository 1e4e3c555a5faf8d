// Recording a Python program in VS Code with the platform package alone, and asking about its past.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";

import { inRepository } from "./support/sandbox.js";
import { VsCode } from "./support/vscode.js";

const TRIPS = fs.readFileSync(inRepository("integration-tests/editors/trips.py"), "utf8");
const lineOf = (text) => TRIPS.split("\n").findIndex((line) => line.includes(text)) + 1;

const code = new VsCode();
before(() => code.start({ isBundled: true }));
after(() => code.stop());

/** `origin-dark` is the picture in the README. */
async function screenshots(window, name) {
  await window.page.mouse.move(0, 0);
  for (const theme of ["light", "dark"]) {
    await window.useTheme(theme);
    await window.timeline.locator(`body.vscode-${theme}`).waitFor();
    await window.screenshot(`${name}-${theme}`);
  }
}

test("Record and Debug, in a project that lacks the package", async (t) => {
  const window = await code.open(t, "trips", { "trips.py": TRIPS });
  const { timeline } = window;
  await code.addEnvironment(window, ".venv", { hasPackage: false });
  await window.open("trips.py");
  await window.click("Record and Debug");
  await window.stoppedAt(lineOf("cost / people"));
  await window.shows("exception", "ZeroDivisionError");
  await timeline.getByText("cost / people").waitFor();
  for (const view of ["Watch", "Breakpoints", "Calls"]) await window.toggleView(view);
  await (await window.shows("tree", /^report\(/)).locator(".monaco-tl-twistie").click();
  await screenshots(window, "crash");

  await t.test("goes from the crash to the line that caused it, and back to the present", async () => {
    await window.choose("people", "Where Did This Come From?");
    await (await window.shows("answer", /people = 0.*share\(cost, people\)/)).click();
    await window.noteBeside("people = payers", /people = 0/);
    await screenshots(window, "origin");
    await (await window.shows("answer", /remaining = 0.*booked - cancelled/)).click();
    await window.stoppedAt(lineOf("booked - cancelled"));
    await window.variable("cancelled", /\b2$/);
    await window.shows("status", "In the past");
    await window.page.locator(".exception-widget").waitFor({ state: "hidden" });

    await (await window.shows("answer", /^cancelled = 2/)).click();
    await window.shows("answer", /cancelled = 2.*for city/);
    await (await window.shows("status", "In the past")).click();
    await window.stoppedAt(lineOf("cost / people"));
    await window.shows("status", "Recording");
  });

  await t.test("shows the calls, with their arguments and results", async () => {
    await (await window.shows("tree", /payers\(4, 1\).*→ 3/)).hover();
    await window.page.mouse.wheel(0, 1000);
    await window.shows("tree", /share\(600, 0\).*raised ZeroDivisionError/);
    await (await window.shows("tree", /payers\(5, 0\).*→ 5/)).click();
    await window.stoppedAt(lineOf("booked - cancelled"));
    await window.variable("booked", /\b5$/);
    await screenshots(window, "calls");
  });

  await t.test("lists a line's passes and a variable's history, and moves between passes", async () => {
    await window.chooseInEditor("total += each", "each", "Show Values at Every Pass");
    await (await window.shows("answer", /#2.*total = 300.0, each = 300.0/)).click();
    await window.stoppedAt(lineOf("total += each"));
    await window.noteBeside("people = payers", /^"people = 5"$/);
    await window.noteBeside("total += each", /^"earlier: total = 300.0"$/);
    await window.noteBeside("total = 0", /^"earlier: total = 0"$/);
    await screenshots(window, "passes");

    await window.press("Alt+[");
    await window.noteBeside("people = payers", /^"people = 3"$/);
    await window.press("Alt+[");
    await window.shows("status", "has no earlier pass");
    await window.press("Alt+]");
    await window.noteBeside("people = payers", /^"people = 5"$/);

    await window.chooseInEditor("total += each", "total", "Show History of Value");
    await window.shows("answer", /^300.0trips.py:20/);
    await screenshots(window, "history");
    await (await window.shows("answer", /^0trips.py:16/)).click();
    await window.stoppedAt(lineOf("total = 0"));
  });

  await t.test("marks the lines that did not run, while the text is the one that ran", async () => {
    await window.noteBeside("return total", /has not run/);
    await window.page.keyboard.insertText("#");
    await window.noteBeside("return total", /^$/);
    await window.press("Alt+]");
    await window.shows("notification", /^This is not the program's newest text/);
    await window.press("Control+Z");
    await window.noteBeside("return total", /has not run/);
    await window.command("Clear All Notifications");
  });

  await t.test("has a timeline for the pointer and the keyboard, where a program's text is text", async () => {
    await (await window.shows("answer", "trips.py")).hover();
    await window.click("Close the Answer");
    const output = timeline.getByRole("toolbar", { name: "Output" }).getByRole("button").last();
    await output.focus();
    await window.press("ArrowLeft");
    await timeline.getByRole("toolbar", { name: "Output" }).getByRole("button").first().hover();
    await timeline.getByText("<b>Oslo</b> costs 300.0 each").waitFor();
    await output.click();
    await window.stoppedAt(lineOf("print("));
    await window.variable("city", "'Lima'");
    await screenshots(window, "timeline");

    const slider = timeline.getByRole("slider");
    const { x, y, width, height } = await slider.boundingBox();
    await window.drag(x + width / 2, y + height / 2, { right: 1 - width / 2 });
    await window.stoppedAt(1);

    await slider.focus();
    for (let count = 0; count < 3; count++) await window.press("ArrowRight");
    await window.stoppedAt(lineOf("def report"));
    await window.press("Alt+End");
    await window.stoppedAt(lineOf("cost / people"));
  });

  await t.test("lists the session by its program and its state", async () => {
    await window.press("F5");
    await window.shows("status", "End of the recording");
    await window.noteBeside("return total", /never ran/);
    await window.toggleView("Calls");
    await window.toggleView("Stillframe Sessions");
    await window.shows("tree", /trips\.py.*crashed · recorded/);
    await screenshots(window, "sessions");
    await window.press("Shift+F5");
    await window.hasFinished();
    await (await window.shows("tree", /trips\.py.*crashed/)).click();
    await window.shows("status", "End of the recording");
  });
});

const FAMILY = `import json, os, subprocess, sys
if sys.argv[1:] == ["child"]:
    role = "child"
    print(role)
else:
    hidden = [name for name in os.environ if name.startswith("PYTHON")]
    seen = [sys.path, sys.argv, sys.orig_argv[1:], hidden, sorted(sys.modules)]
    print(json.dumps(seen), file=open("seen", "a"), flush=True)
    subprocess.run([sys.executable, __file__, "child"])
`;

test("the carried debugger leaves a program as it is, and follows its child", async (t) => {
  const window = await code.open(t, "family", { "family.py": FAMILY });
  const python = await code.addEnvironment(window, ".venv", { hasPackage: false });
  await code.sandbox.run(python, [path.join(window.folder, "family.py")]);
  await window.breakAt("family.py", "print(role)");
  await window.press("F5");
  await window.variable("role", "'child'");
  const seen = (folder) => JSON.parse(fs.readFileSync(path.join(folder, "seen"), "utf8"));
  assert.deepEqual(seen(window.folder), seen(code.sandbox.home));
});

test("in one window", async (t) => {
  const settings = { "chat.disableAIFeatures": false };
  const files = { "sizes.py": "size = 6 * 7\nprint(size)\n", ".vscode/settings.json": settings };
  const window = await code.open(t, "logged", files);

  await t.test("a log point is seen, though the program runs in the terminal", async () => {
    await window.open("sizes.py");
    await window.line("print").click();
    await window.command("Add Logpoint");
    await window.page.locator(".breakpoint-widget .monaco-editor.focused").waitFor();
    await window.page.keyboard.insertText("size is {size}");
    await window.press("Enter");
    await window.page.locator(".glyph-margin-widgets .codicon-debug-breakpoint-log").waitFor();
    await window.press("F5");
    await window.shows("console", "size is 42");
  });

  await t.test("opening a recording debugs it", async () => {
    const [script, file] = [code.sandbox.write("logged/trips.py", TRIPS), path.join(window.folder, "run.stillframe")];
    await assert.rejects(code.sandbox.run("python3", ["-m", "stillframe", "--out", file, script]), /ZeroDivisionError/);
    await window.hasFinished();
    await window.press("Control+Shift+E");
    await window.page.getByRole("treeitem", { name: "run.stillframe" }).click();
    await window.shows("status", "End of the recording");
    await window.stoppedAt(lineOf("cost / people"));
    await window.page.getByRole("tab", { name: "run.stillframe" }).waitFor({ state: "hidden" });
  });

  await t.test("coding agents are offered the MCP server", async () => {
    await window.command("MCP: List Servers");
    await (await window.shows("picker", "Stillframe")).click();
    await (await window.shows("picker", "Start Server")).click();
    await window.page.locator(".part.panel .view-line", { hasText: /Discovered\s\d+\stools/ }).waitFor();
  });
});

// The walk through docs/edit-and-continue.md, in VS Code.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";

import { eventually, inRepository } from "./support/sandbox.js";
import { VsCode } from "./support/vscode.js";

const read = (...parts) => fs.readFileSync(inRepository(path.join(...parts)), "utf8");
const LEDGER = fs.readdirSync(inRepository("examples/ledger")).filter((file) => /\.(bas|cls)$/.test(file));
const [, LAUNCH_JSON] = read("docs/edit-and-continue.md").match(/```json\n(.*?)```/s);

const code = new VsCode();
before(() => code.start());
after(() => code.stop());

/** A window on a copy of the ledger, which is loaded at each save, and the program that waits in it. */
async function openLedger(t, session, settings = {}) {
  const files = Object.fromEntries(LEDGER.map((file) => [file, read("examples/ledger", file)]));
  const launch = LAUNCH_JSON.replace('"ledger"', `"${session}"`);
  const window = await code.open(t, session, {
    ...files,
    ".vscode/launch.json": launch,
    ".vscode/settings.json": settings,
  });
  await code.sandbox.start("stillframe", ["load", window.folder, "--watch"]).says(/Watching/);
  const program = code.sandbox.start("node", [inRepository("examples/basic"), "--wait", session]);
  await program.says(/Waiting for a debugger/);
  return { window, program };
}

async function switchTo(window, file) {
  await window.press("Control+P");
  await window.page.keyboard.type(file);
  await (await window.shows("picker", file)).click();
}

test("a save in a stopped loop gives an old object a new field, and the new code runs", async (t) => {
  const { window, program } = await openLedger(t, "ledger");
  await window.breakAt("Program.bas", "period, MONTHLY_SAVING");
  for (const period of [1, 2, 3, 4]) {
    await window.press("F5");
    await window.variable("period", new RegExp(`\\b${period}$`));
  }
  await window.makeRoom();
  await window.variable("running", "372.5");
  await window.field("savings", "funds", "372.5");

  await switchTo(window, "Account.cls");
  await window.addLine("Private funds", "Public Deposits As Long");
  await window.addLine("funds + amount", "Deposits = Deposits + 1");
  await window.press("Control+S");
  await window.field("savings", "Deposits", /\b0$/);
  await window.field("savings", "funds", "372.5");
  await window.screenshot("edit-and-continue");

  await window.press("F5");
  await window.field("savings", "Deposits", /\b1$/);
  await window.variable("running", "498");
  await window.click("Disconnect");
  assert.match(await program.succeeds(), /Ada closes with 1490/);
  assert.match(await code.sandbox.run("stillframe", ["members", "Account"]), /Deposits/);
});

test("a class opens as VBA unless it is LaTeX's, and a save that does not parse shows at its line", async (t) => {
  const { window } = await openLedger(t, "faulty");
  code.sandbox.write("faulty/.tex/thesis.cls", "\\ProvidesClass{thesis}\n");
  await window.open("Account.cls");
  await window.shows("status", "Visual Basic");
  await window.addLine("Private funds", "Public 7 As Long");
  await window.press("Control+S");
  await window.page.locator(".editor-instance .squiggly-error").waitFor();
  await window.press("Control+Shift+M");
  await window.shows("problems", /Expected a name.*Ln 14, Col 8/);

  await window.line("Public 7").click();
  await window.press("Control+Shift+K");
  await window.press("Control+S");
  await window.page.locator(".editor-instance .squiggly-error").waitFor({ state: "hidden" });
  await switchTo(window, "thesis.cls");
  await window.shows("status", /^\s*TeX/);
});

test("with Auto Save on, the keyboard stays where it is typing, whether or not a frame goes stale", async (t) => {
  const { window } = await openLedger(t, "typing", { "files.autoSave": "afterDelay", "files.autoSaveDelay": 100 });
  const onDisk = (file) => fs.readFileSync(path.join(window.folder, file), "utf8");
  await window.breakAt("Account.cls", "funds + amount");
  await window.press("F5");
  await window.variable("amount");
  await window.makeRoom();
  await window.page.locator(".debug-variables .monaco-list-row", { hasText: "Project" }).click();
  await window.toggle("Program");
  await switchTo(window, "Program.bas");

  await window.addLine("Option Explicit", "Public first As Long");
  await window.variable("first");
  await window.press("Control+Enter");
  await window.page.keyboard.insertText("Public second As Long");
  await window.variable("second");
  await window.addLine("period, MONTHLY_SAVING", "second = 1");
  await window.page.locator(".debug-call-stack .monaco-list-row", { hasText: "Main (stale)" }).waitFor();
  await window.page.keyboard.insertText(" + 2");

  await eventually(() => onDisk("Program.bas"), /second = 1 \+ 2/);
  assert.equal(onDisk("Account.cls"), read("examples/ledger/Account.cls"));
});

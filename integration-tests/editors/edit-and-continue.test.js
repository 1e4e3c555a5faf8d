// The walk through docs/edit-and-continue.md, in VS Code.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";

import { inRepository } from "./support/sandbox.js";
import { VsCode } from "./support/vscode.js";

const read = (...parts) => fs.readFileSync(inRepository(path.join(...parts)), "utf8");
const LEDGER = fs.readdirSync(inRepository("examples/ledger")).filter((file) => /\.(bas|cls)$/.test(file));
const [, LAUNCH_JSON] = read("docs/edit-and-continue.md").match(/```json\n(.*?)```/s);

const code = new VsCode();
before(() => code.start());
after(() => code.stop());

/** Types a new line below the one with this text, in the open file. */
async function addLine(window, below, text) {
  await window.page.locator(".view-line", { hasText: below }).click();
  await window.press("Control+Enter");
  await window.page.keyboard.insertText(text);
}

test("a save in a stopped loop gives an old object a new field, and the new code runs", async (t) => {
  const files = Object.fromEntries(LEDGER.map((file) => [file, read("examples/ledger", file)]));
  const window = await code.open(t, "ledger", { ...files, ".vscode/launch.json": LAUNCH_JSON });
  await code.sandbox.start("stillframe", ["load", window.folder, "--watch"]).says(/Watching/);
  const program = code.sandbox.start("node", [inRepository("examples/basic"), "--wait", "ledger"]);
  await program.says(/Waiting for a debugger/);

  await window.breakAt("Program.bas", "period, MONTHLY_SAVING");
  for (const period of [1, 2, 3, 4]) {
    await window.press("F5");
    await window.variable("period", new RegExp(`\\b${period}$`));
  }
  await window.makeRoom();
  await window.variable("running", "372.5");
  await window.field("savings", "funds", "372.5");

  await window.press("Control+P");
  await window.page.keyboard.type("Account.cls");
  await (await window.shows("picker", "Account.cls")).click();
  await addLine(window, "Private funds", "Public Deposits As Long");
  await addLine(window, "funds + amount", "Deposits = Deposits + 1");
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

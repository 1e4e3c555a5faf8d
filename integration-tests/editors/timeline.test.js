// The timeline's keys in VS Code, at the moments when its page is not ready for them.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { VsCode } from "./support/vscode.js";

/** A line's number is that of its statement. */
const COUNT = Array.from({ length: 20 }, (_, index) => `count = ${index + 1}\n`).join("");

const code = new VsCode();
before(() => code.start());
after(() => code.stop());

/** Runs in the workbench. No real key can be timed to the instant at which the editor takes the keyboard. */
function pressOnFocus(editor, key) {
  const { KeyboardEvent } = editor.ownerDocument.defaultView;
  const press = ({ target }) => target.dispatchEvent(new KeyboardEvent("keydown", { ...key, bubbles: true }));
  editor.addEventListener("focusin", press, { once: true });
}

test("the timeline loses no key", async (t) => {
  const window = await code.open(t, "count", { "count.py": COUNT });
  const slider = window.timeline.getByRole("slider");
  const isAt = async (line) => {
    await window.stoppedAt(line);
    await window.timeline.getByText(`count.py:${line}`, { exact: true }).waitFor();
  };
  await window.open("count.py");
  await window.click("Record and Debug");
  await isAt(20);

  await t.test("that comes while the editor has the keyboard for a stop", async () => {
    await window.page.locator(".editor-instance").evaluate(pressOnFocus, { code: "ArrowRight", keyCode: 39 });
    await slider.press("Home");
    await isAt(2);
  });

  await t.test("of a quick run of them", async () => {
    await slider.press("Home");
    for (let count = 0; count < 15; count++) await window.page.keyboard.press("ArrowRight", { delay: 20 });
    await isAt(16);
  });

  await t.test("that comes before the page knows the recording", async () => {
    await slider.press("End");
    await isAt(20);
    // Any other key ends the hold, which would take the keyboard back.
    await slider.press("Shift");
    await window.page.getByRole("tab", { name: "Terminal" }).click();
    await window.page.locator("iframe.webview").waitFor({ state: "detached" });
    await code.sandbox.withDaemonHeld(async () => {
      await window.page.getByRole("tab", { name: "Stillframe" }).click();
      await slider.and(window.timeline.locator("[tabindex]")).press("ArrowLeft");
      await window.press("ArrowLeft");
      assert.equal(await window.timeline.locator("#place").textContent(), "");
    });
    await isAt(18);
  });

  await t.test("and takes none of the editor's afterwards", async () => {
    await slider.press("Home");
    await isAt(1);
    await slider.press("Shift");
    await window.line("count = 5").click();
    await window.shows("status", "Ln 5,");
    await window.press("Home");
    await window.press("ArrowRight");
    await window.shows("status", "Ln 5, Col 2");
    await isAt(1);
  });
});

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";

import { SHIPPING_LINE, SHOP, documented, eventually } from "./support/sandbox.js";
import { VsCode } from "./support/vscode.js";

const [LAUNCH, ATTACH] = JSON.parse(documented("json")).configurations;
const launchJson = (configuration) => ({ ".vscode/launch.json": { configurations: [configuration] } });

const code = new VsCode();
before(() => code.start({ isBundled: true }));
after(() => code.stop());

test("breakpoint, step, expand an object, change a variable, and the program prints the change", async (t) => {
  const window = await code.open(t, "shop", {
    "shop.py": SHOP,
    ...launchJson({ ...LAUNCH, name: "Stillframe", console: "internalConsole" }),
  });
  await window.breakAt("shop.py", "shipping = 12");
  await window.press("F5");
  await window.stoppedAt(SHIPPING_LINE);
  await window.variable("subtotal", "82");
  await window.makeRoom();
  await window.evaluate("max(order.prices, key=order.prices.get)");
  await window.shows("console", "'teapot'");

  await window.toggle("order", "Order");
  await window.variable("customer", "'Ada'");
  await window.toggle("prices", "teapot");
  await window.variable("['teapot']", "40");
  await window.toggle("order", "Order");

  await window.press("F10");
  await window.stoppedAt(SHIPPING_LINE + 1);
  await window.change("shipping", "5", "1000");
  await window.press("F5");
  await window.shows("console", "Ada pays 1082");
});

test("Step Back shows an earlier value, Reverse finds who wrote it, and stepping on returns to the program", async (t) => {
  const window = await code.open(t, "recorded", {
    "grow.py": "def grow(size):\n    size = size * 7\n    size = size + 100\n    print('size', size)\n\ngrow(6)\n",
    ...launchJson({ ...LAUNCH, name: "Stillframe", console: "internalConsole", record: true }),
  });
  await window.breakAt("grow.py", "print");
  await window.press("F5");
  await window.stoppedAt(4);
  await window.variable("size", /\b142$/);

  await window.click("Step Back");
  await window.stoppedAt(3);
  await window.variable("size", /\b42$/);
  await window.shows("callStack", "In the past");

  await window.choose("size", "Break on Value Change");
  await window.shows("breakpoints", "size");
  await window.click("Reverse");
  await window.stoppedAt(2);
  await window.variable("size", /\b6$/);

  await window.press("F10");
  await window.stoppedAt(3);
  await window.press("F10");
  await window.stoppedAt(4);
  await window.variable("size", /\b142$/);
  await window.press("F5");
  await window.shows("console", "size 142");
});

const SITE = `import flask, sys
app = flask.Flask(__name__)
@app.get("/")
def view():
    page = "first"
    return page
app.run(debug=True, port=int(sys.argv[1]))
`;

test("a view of a Flask app stops, in the reloader's child and again in the next", async (t) => {
  const probe = "import socket; print(socket.create_server(('127.0.0.1', 0)).getsockname()[1])";
  const port = (await code.sandbox.run("python3", ["-c", probe])).trim();
  const window = await code.open(t, "site", {
    "site_app.py": SITE,
    ...launchJson({ ...LAUNCH, name: "Stillframe", command: [...LAUNCH.command, port] }),
  });
  const get = () =>
    fetch(`http://127.0.0.1:${port}/`).then(
      (response) => response.text(),
      () => "",
    );
  await window.breakAt("site_app.py", "return page");
  await window.press("F5");
  await window.shows("terminal", "Debugger PIN");
  const first = get();
  await window.stoppedAt(6);
  await window.variable("page", "'first'");
  await window.press("F5");
  assert.equal(await first, "first");

  fs.writeFileSync(path.join(window.folder, "site_app.py"), SITE.replace("first", "second"));
  await window.shows("terminal", /reloading.*Debugger PIN/s);
  const second = get();
  await window.variable("page", "'second'");
  await window.press("F5");
  assert.equal(await second, "second");
  await window.screenshot("flask");
});

test("a save in a stopped Python program changes what an old object does next", async (t) => {
  const window = await code.open(t, "edited", {
    "tally.py": `class Tally:
    count = 0
    def add(self):
        self.count += 1
tally = Tally()
for turn in range(3):
    tally.add()
print("count", tally.count)
`,
    ...launchJson({ ...LAUNCH, name: "Stillframe", console: "internalConsole" }),
  });
  await window.breakAt("tally.py", "tally.add()");
  await window.press("F5");
  await window.variable("turn", /\b0$/);
  await window.press("F5");
  await window.variable("turn", /\b1$/);

  await window.addLine("self.count += 1", "self.count += 100");
  await window.press("Control+S");
  await eventually(async () => fs.readFileSync(path.join(window.folder, "tally.py"), "utf8"), /100/);
  await window.page.locator(".debug-call-stack", { hasText: "(stale)" }).waitFor();
  await window.press("F5");
  await window.shows("console", "Applied the edit to tally.py: changed Tally.add.");
  await window.variable("turn", /\b2$/);
  await window.screenshot("python-edit");
  await window.press("F5");
  await window.shows("console", "count 203");
});

test("F5 with no launch.json runs the current file in the terminal, where it can read input", async (t) => {
  const window = await code.open(t, "greeting", { "greet.py": 'name = input("Who? ")\nprint("Hello,", name)\n' });
  await window.breakAt("greet.py", "Hello");
  await window.press("F5");
  await window.shows("terminal", "Who?");
  await window.page.locator(".xterm-screen").click();
  await window.enter("Grace");
  await window.stoppedAt(2);
  await window.variable("name", "'Grace'");
  await window.press("F5");
  await window.shows("terminal", "Hello, Grace");
});

test("attach lists the sessions, and debugs the one that is picked", async (t) => {
  const window = await code.open(t, "attach", { "shop.py": SHOP, ...launchJson(ATTACH) });
  const file = path.join(window.folder, "shop.py");
  const wanted = await code.sandbox.startWaiting("wanted", file);
  const newer = await code.sandbox.startWaiting("newer", file);
  await window.breakAt("shop.py", "shipping = 12");
  await window.press("F5");
  await window.shows("picker", /shop\.py.*newer/);
  await (await window.shows("picker", "wanted")).click();
  await window.stoppedAt(SHIPPING_LINE);
  await window.change("subtotal", "82", "100");
  await window.press("F5");
  assert.match(await wanted.succeeds(), /Ada pays 105/);
  assert.doesNotMatch(newer.output, /pays/);
});

test("any language takes breakpoints, and a missing binary is named with its cure", async (t) => {
  const window = await code.open(t, "missing", {
    "count.toy": "print 1\n",
    ".vscode/settings.json": { "stillframe.path": "no-such-stillframe" },
    ...launchJson(ATTACH),
  });
  await window.breakAt("count.toy", "print");
  await window.press("F5");
  const message = await window.shows("notification", "no-such-stillframe");
  assert.equal(
    await message.textContent(),
    'The Stillframe binary "no-such-stillframe" was not found. ' +
      'Install it, or give its full path in the setting "stillframe.path".',
  );
  await window.page.getByRole("button", { name: "Open Settings" }).click();
  await window.page.locator('.settings-editor [data-key="stillframe.path"]').waitFor();
});

// Real VS Code with the packaged extension: code-server, in headless Chromium.

import fs from "node:fs";
import path from "node:path";
import { chromium } from "playwright-core";

import { BINARY, PATIENCE_MS, Sandbox, eventually, inRepository } from "./sandbox.js";

const SETTINGS = {
  "chat.disableAIFeatures": true,
  "debug.toolBarLocation": "commandCenter",
  "editor.minimap.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "json.schemaDownload.enable": false,
  "remote.autoForwardPorts": false,
  "telemetry.telemetryLevel": "off",
  // Draws the terminal as text that can be read back.
  "terminal.integrated.gpuAcceleration": "off",
  "update.mode": "none",
  "window.autoDetectColorScheme": true,
  "workbench.enableExperiments": false,
  "workbench.preferredDarkColorTheme": "Dark Modern",
  "workbench.preferredLightColorTheme": "Light Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};
const SERVER_FLAGS = [
  ["--bind-addr", "127.0.0.1:0"],
  ["--auth", "none"],
  ["--disable-telemetry", "--disable-update-check", "--disable-workspace-trust", "--disable-proxy"],
  ["--disable-getting-started-override"],
].flat();
const BROWSER_FLAGS = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];

export class VsCode {
  sandbox = new Sandbox();

  /**
   * With `isBundled` it installs the platform package, and VS Code finds no `stillframe` on PATH. `other` is the
   * manifest and the code of one more extension.
   */
  async start({ isBundled = false, other } = {}) {
    await this.sandbox.open();
    const data = path.dirname(path.dirname(this.sandbox.write("data/User/settings.json", JSON.stringify(SETTINGS))));
    const hasBinary = (folder) => fs.existsSync(path.join(folder, "stillframe"));
    const searched = this.sandbox.env.PATH.split(path.delimiter).filter((folder) => !isBundled || !hasBinary(folder));
    // VS Code takes its PATH from a login shell.
    this.sandbox.write(".profile", `PATH='${searched.join(path.delimiter)}'\n`);
    const tools = inRepository(".tools/editors/bin");
    // It needs the Node that was installed beside it.
    const env = { PATH: [tools, ...searched].join(path.delimiter), EXTENSIONS_GALLERY: "{}" };
    const folders = ["--user-data-dir", data, "--extensions-dir", path.join(data, "extensions")];
    const server = (...flags) => this.sandbox.start("code-server", [...folders, ...flags], env);

    const extension = isBundled ? await this.#buildPlatformPackage() : inRepository("client/vscode/stillframe.vsix");
    const extensions = other ? [extension, await this.#buildPackage(other)] : [extension];
    await server(...extensions.flatMap((file) => ["--install-extension", file])).succeeds();
    [, this.url] = await server(...SERVER_FLAGS).says(/listening on (http:\S+)\s/);
    const executablePath = (await this.sandbox.run("sh", ["-c", "command -v chromium"])).trim();
    this.browser = await chromium.launch({ executablePath, args: BROWSER_FLAGS, timeout: PATIENCE_MS });
  }

  async #buildPlatformPackage() {
    const out = path.join(this.sandbox.home, "packages");
    const env = {
      STILLFRAME_STATIC_BIN: path.resolve(process.env.STILLFRAME_STATIC_BIN || BINARY),
      STILLFRAME_NATIVE_MODULES: await this.#nativeModuleFolder(),
    };
    await this.sandbox.run(inRepository("client/vscode/build-platform-vsix"), [out], env);
    return path.join(out, ...fs.readdirSync(out));
  }

  /** It holds only the module of `python3`, as each other one would take seconds to pack. */
  async #nativeModuleFolder() {
    const find = "import stillframe._native as it; print(it.__file__, end='')";
    const module = await this.sandbox.run("python3", ["-c", find]);
    const folder = fs.mkdtempSync(path.join(this.sandbox.home, "modules-"));
    fs.symlinkSync(module, path.join(folder, path.basename(module)));
    return folder;
  }

  async #buildPackage({ manifest, code }) {
    const basics = { version: "1.0.0", engines: { vscode: "^1.90.0" }, main: "main.js", activationEvents: [] };
    this.sandbox.write("other/package.json", JSON.stringify({ ...basics, ...manifest }));
    const folder = path.dirname(this.sandbox.write("other/main.js", code));
    const vsce = [inRepository("client/vscode/node_modules/.bin/vsce"), "package", "--no-dependencies"];
    const flags = ["--allow-missing-repository", "--skip-license", "--out", "../other.vsix"];
    await this.sandbox.run("sh", ["-c", 'cd "$0" && exec "$@"', folder, ...vsce, ...flags]);
    return path.join(this.sandbox.home, "other.vsix");
  }

  async stop() {
    await this.browser?.close();
    await this.sandbox.close();
  }

  /** Makes a virtual environment in a window's folder, and gives its Python. */
  async addEnvironment(window, name, { hasPackage }) {
    const python = path.join(window.folder, name, "bin/python");
    await this.sandbox.run("python3", ["-m", "venv", "--without-pip", path.join(window.folder, name)]);
    if (hasPackage) {
      const ask = (it) => this.sandbox.run(it, ["-c", "import site; print(site.getsitepackages()[0], end='')"]);
      const link = `import site; site.addsitedir(${JSON.stringify(await ask("python3"))})\n`;
      fs.writeFileSync(path.join(await ask(python), "tests.pth"), link);
    }
    return python;
  }

  /** Opens a window on a new folder with these files, for one test. An object is written as JSON. */
  async open(test, name, files) {
    for (const [file, contents] of Object.entries(files)) {
      this.sandbox.write(path.join(name, file), typeof contents === "string" ? contents : JSON.stringify(contents));
    }
    const page = await this.browser.newPage({ viewport: { width: 1280, height: 800 }, colorScheme: "dark" });
    page.setDefaultTimeout(PATIENCE_MS);
    const window = new Window(page, path.join(this.sandbox.home, name));
    test.after(async () => {
      await window.screenshot(`${name}-end`);
      await page.close();
    });
    await page.goto(`${this.url}?folder=${encodeURIComponent(window.folder)}`);
    return window;
  }
}

/** An element has no box if it is drawn again while it is measured, as a line is when its colours arrive. */
async function boxOf(element) {
  for (;;) {
    await element.waitFor();
    const box = await element.boundingBox();
    if (box) return box;
  }
}

/** What a person does in the workbench. Each action waits until it shows. */
class Window {
  constructor(page, folder) {
    this.page = page;
    this.folder = folder;
  }

  open(file) {
    return this.page.getByRole("treeitem", { name: file }).dblclick();
  }

  /** Runs a command from the palette, which offers it only once its extension has loaded. */
  async command(title) {
    const item = this.page.locator(".quick-input-list .monaco-list-row", { hasText: title }).first();
    await eventually(async () => {
      await this.press("F1");
      await this.page.locator(".quick-input-box input").fill(`>${title}`);
      await this.page.locator(".quick-input-list .monaco-list-row").first().waitFor();
      return (await item.allTextContents()).join();
    }, /./);
    await item.click();
  }

  /** Opens a file, and sets a breakpoint on the line with this text. */
  async breakAt(file, text) {
    await this.open(file);
    const line = this.page.locator(".view-line", { hasText: text });
    await line.click();
    const { y, height } = await boxOf(line);
    const { x, width } = await boxOf(this.page.locator(".editor-instance .glyph-margin"));
    // The margin offers a breakpoint to a pointer that moves, but only once the extension has loaded.
    await eventually(async () => {
      await this.page.mouse.move(x + width * 4, y + height / 2);
      await this.page.mouse.move(x + width / 2, y + height / 2);
      await this.page.evaluate("new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))");
      return this.page.locator(".editor-instance .glyph-margin-widgets").innerHTML();
    }, /codicon-debug-hint/);
    await this.press("F9");
    await this.page.locator(".editor-instance .codicon-debug-breakpoint").waitFor();
  }

  /** Types a new line below the one with this text, in the open file. */
  async addLine(below, text) {
    await this.page.locator(".editor-instance .view-line", { hasText: below }).click();
    await this.press("Control+Enter");
    await this.page.keyboard.insertText(text);
  }

  press(key) {
    return this.page.keyboard.press(key);
  }

  /** Clicks a button of the debug toolbar. */
  click(name) {
    return this.page.getByRole("button", { name }).click();
  }

  async enter(text) {
    await this.page.keyboard.type(text);
    await this.press("Enter");
  }

  async stoppedAt(line) {
    await this.page.locator(".debug-call-stack .line-number", { hasText: new RegExp(`^${line}:`) }).waitFor();
    await this.page.locator(".debug-top-stack-frame-line").waitFor();
  }

  hasFinished() {
    return this.page.getByRole("button", { name: "Restart" }).waitFor({ state: "hidden" });
  }

  #row(name, value) {
    return this.page.locator(".debug-variables .monaco-list-row").filter({
      has: this.page.locator(".name", { hasText: new RegExp(`^${name.replace(/\W/g, "\\$&")}( =)?\\s*$`) }),
      hasText: value,
    });
  }

  /** The row of the Variables view with this name, once its value holds this text. */
  async variable(name, value) {
    const row = this.#row(name, value);
    await row.waitFor();
    return row;
  }

  /** Waits for an object's field. When VS Code reads the variables again, it sometimes folds the object. */
  async field(object, name, value) {
    const field = this.#row(name, value);
    const folded = this.#row(object).locator(".monaco-tl-twistie.collapsed");
    do {
      await field.or(folded).first().waitFor();
      // One step, since a row can be drawn again between finding it and a click.
      await folded.evaluateAll((twisties) => twisties.forEach((twistie) => twistie.click()));
    } while (!(await field.isVisible()));
  }

  /** The editor's line with this text, with what is drawn after it. */
  line(text) {
    return this.page.locator(".editor-instance .view-line", { hasText: text }).first();
  }

  /** Waits until the notes that are drawn beside a line match. They are no part of the page's text. */
  noteBeside(text, pattern) {
    const read = (lines) =>
      lines
        .flatMap((line) => [...line.querySelectorAll("span")])
        .map((span) => span.ownerDocument.defaultView.getComputedStyle(span, "::after").content)
        .filter((content) => content !== "none")
        .join();
    return eventually(() => this.line(text).evaluateAll(read), pattern);
  }

  /** The page inside the timeline's view. */
  get timeline() {
    return this.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  }

  /** Picks an item of the editor's menu, on a word of the line with this text. */
  async chooseInEditor(text, word, item) {
    const token = this.line(text).getByText(word).last();
    const [{ width }, whole] = [await boxOf(token), await token.textContent()];
    const x = (width * (whole.indexOf(word) + word.length / 2)) / whole.length;
    await token.click({ button: "right", position: { x, y: 8 } });
    await this.#pick(item);
  }

  /** Picks an item of a variable's menu. */
  async choose(name, item) {
    await (await this.variable(name)).click({ button: "right" });
    await this.#pick(item);
  }

  async #pick(item) {
    await this.page.getByRole("menuitem", { name: item }).hover();
    // A menu that has just opened ignores clicks.
    await this.press("Enter");
  }

  /** Expands an object, or folds it. */
  async toggle(name, value) {
    await (await this.variable(name, value)).locator(".monaco-tl-twistie").click();
  }

  async change(name, from, to) {
    await (await this.variable(name, from)).locator(".value").dblclick();
    const input = this.page.locator(".debug-variables input");
    await input.fill(to);
    await input.press("Enter");
    await this.variable(name, to);
  }

  /** Waits for text in one part of the workbench. */
  async shows(where, text) {
    const selector = {
      console: ".repl .monaco-list-row",
      terminal: ".xterm-rows",
      callStack: ".call-stack-state-message",
      breakpoints: ".debug-breakpoints .monaco-list-row",
      notification: ".notification-list-item-message",
      dialog: ".monaco-dialog-box",
      exception: ".exception-widget",
      status: ".statusbar-item",
      answer: ".part.panel .customview-tree .monaco-list-row",
      tree: ".part.sidebar .customview-tree .monaco-list-row",
      problems: ".markers-panel .monaco-list-row",
      picker: ".quick-input-list .monaco-list-row",
    }[where];
    const found = this.page.locator(selector, { hasText: text }).first();
    await found.waitFor();
    return found;
  }

  /** Drags the pointer from a point, by some distance. */
  async drag(x, y, { right = 0, down = 0 }) {
    await this.page.mouse.move(x, y);
    await this.page.mouse.down();
    await this.page.mouse.move(x + right, y + down, { steps: 5 });
    await this.page.mouse.up();
  }

  /** Enlarges the Variables view and folds the Watch view, so that every variable shows. */
  async makeRoom() {
    const { x, y, width } = await boxOf(this.page.locator(".part.sidebar"));
    await this.drag(x + width, y + 100, { right: 130 });
    const watch = await boxOf(this.page.getByRole("button", { name: "Watch Section" }));
    await this.drag(watch.x + 100, watch.y, { down: 70 });
    await this.toggleView("Watch");
  }

  /** Unfolds a view of the side bar, or folds it. */
  toggleView(name) {
    return this.page.getByRole("button", { name: `${name} Section` }).click();
  }

  /** Follows the browser's preference, as the settings ask. */
  async useTheme(colorScheme) {
    await this.page.emulateMedia({ colorScheme });
    await this.page.locator(`.monaco-workbench.${colorScheme === "dark" ? "vs-dark" : "vs"}`).waitFor();
  }

  async evaluate(expression) {
    await this.page.locator(".repl-input-wrapper").click();
    await this.page.keyboard.insertText(expression);
    await this.press("Enter");
  }

  /** Leaves a picture in `.tools/screenshots`. */
  screenshot(name) {
    return this.page.screenshot({ path: inRepository(`.tools/screenshots/${name}.png`), animations: "disabled" });
  }
}

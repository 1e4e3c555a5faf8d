// A scratch home with a daemon of its own, in which editors and programs run.

import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

/** Turns a hang into a failure. No test waits this long when all is well. */
export const PATIENCE_MS = 120_000;

export const inRepository = (relative) => fileURLToPath(new URL(`../../../${relative}`, import.meta.url));

export const BINARY = fs.realpathSync(process.env.STILLFRAME_BIN || inRepository("target/debug/stillframe"));

export const SHOP = fs.readFileSync(inRepository("integration-tests/editors/shop.py"), "utf8");
/** The line of `shop.py` that works out the shipping. */
export const SHIPPING_LINE = 15;

/** The code block in this language from the page that people copy their settings from. */
export function documented(language) {
  const page = fs.readFileSync(inRepository("docs/editors.md"), "utf8");
  return page.match(new RegExp("```" + language + "\n(.*?)```", "s"))[1];
}

// Children have their own process groups, so Ctrl-C does not reach them. They end when this process exits.
const running = new Set();
const killGroup = (child) => process.kill(-child.pid, "SIGKILL");
process.on("exit", () => running.forEach(killGroup));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

/** A child with its own process group, and all that it has written. */
class Process {
  output = "";

  constructor(command, args, options) {
    this.child = spawn(command, args, { ...options, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    this.child.on("spawn", () => running.add(this.child)).on("exit", () => running.delete(this.child));
    this.streams = [this.child.stdout, this.child.stderr];
    for (const stream of this.streams) {
      stream.setEncoding("utf8").on("data", (text) => (this.output += text));
    }
    this.closed = once(this.child, "close");
  }

  /** Waits until the output matches. */
  says(pattern) {
    const said = new Promise((resolve) => {
      const check = () => pattern.test(this.output) && resolve(this.output.match(pattern));
      this.streams.forEach((stream) => stream.on("data", check));
      check();
    });
    const ended = this.closed.then(() => Promise.reject(this.#failure()));
    return this.#inTime(`say ${pattern}`, Promise.race([said, ended]));
  }

  /** Waits for a successful end, and gives the output. */
  async succeeds() {
    const [code] = await this.#inTime("end", this.closed);
    if (code !== 0) throw this.#failure();
    return this.output;
  }

  async kill() {
    if (running.has(this.child)) {
      const exited = once(this.child, "exit");
      killGroup(this.child);
      await exited;
    }
    // What it started may have left the group, and still hold these open.
    this.streams.forEach((stream) => stream.destroy());
  }

  #failure(what = `ended with ${this.child.exitCode}`) {
    return new Error(`${this.child.spawnfile} ${what}:\n${this.output}`);
  }

  #inTime(what, promise) {
    const late = once(AbortSignal.timeout(PATIENCE_MS), "abort");
    return Promise.race([promise, late.then(() => Promise.reject(this.#failure(`did not ${what}`)))]);
  }
}

export class Sandbox {
  home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "stillframe-")));
  #processes = [];
  #daemon;

  /** Nothing is inherited but `PATH`, on which `stillframe` and `python3` are the ones under test. */
  env = {
    HOME: this.home,
    LANG: "C.UTF-8",
    SHELL: "/bin/sh",
    PATH: [path.join(this.home, "bin"), inRepository(".tools/venv/bin"), process.env.PATH].join(path.delimiter),
    STILLFRAME_HOME: path.join(this.home, "state"),
    STILLFRAME_LISTEN: "127.0.0.1:0",
  };

  /** Starts the daemon. */
  async open() {
    fs.mkdirSync(path.join(this.home, "bin"));
    fs.symlinkSync(BINARY, path.join(this.home, "bin/stillframe"));
    this.#daemon = this.start("stillframe", ["serve"]);
    await this.#daemon.says(/Listening on/);
  }

  /** Keeps the daemon from answering until the work is done. */
  async withDaemonHeld(work) {
    this.#daemon.child.kill("SIGSTOP");
    try {
      await work();
    } finally {
      this.#daemon.child.kill("SIGCONT");
    }
  }

  /** Writes a file under the home, and gives its full path. */
  write(relative, text) {
    const file = path.join(this.home, relative);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text);
    return file;
  }

  start(command, args, env = {}) {
    this.#processes.push(new Process(command, args, { cwd: this.home, env: { ...this.env, ...env } }));
    return this.#processes.at(-1);
  }

  run(command, args, env) {
    return this.start(command, args, env).succeeds();
  }

  /** Starts a Python program that waits for a debugger, and returns once its session can be attached to. */
  async startWaiting(session, file) {
    const program = this.start("python3", ["-m", "stillframe", "--session", session, "--wait", file]);
    await eventually(() => this.run("stillframe", ["sessions", "--json"]), new RegExp(`"${session}"`));
    return program;
  }

  async close() {
    for (const child of this.#processes.toReversed()) await child.kill();
    fs.rmSync(this.home, { recursive: true, force: true, maxRetries: 10 });
  }
}

/** A sandbox that lasts for one test. */
export async function sandboxFor(test) {
  const sandbox = new Sandbox();
  test.after(() => sandbox.close());
  await sandbox.open();
  return sandbox;
}

/** Reads until the text matches, for what announces no change, and gives the match. */
export async function eventually(read, pattern) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    const text = await read();
    const match = text.match(pattern);
    if (match) return match;
    if (Date.now() > deadline) throw new Error(`${pattern} never appeared in:\n${text}`);
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
}

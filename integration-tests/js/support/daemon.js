// A daemon of the test's own, and the programs that run beside it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

import { Client, Target } from "stillframe";

export const inRepository = (relative) => fileURLToPath(new URL(`../../../${relative}`, import.meta.url));

const BINARY = fs.realpathSync(process.env.STILLFRAME_BIN || inRepository("target/debug/stillframe"));

/** Turns a hang into a failure. No test takes this long when all is well. */
export const PATIENT = { timeout: 120_000 };

class Child {
  stdout = "";
  stderr = "";

  constructor(command, args, options) {
    this.process = spawn(command, args, options);
    for (const name of ["stdout", "stderr"])
      this.process[name].setEncoding("utf8").on("data", (text) => (this[name] += text));
    /** Its exit status. */
    this.ended = once(this.process, "close").then(([code]) => code);
  }

  async says(pattern) {
    while (!pattern.test(this.stdout)) {
      const hasEnded = await Promise.race([
        once(this.process.stdout, "data").then(() => false),
        this.ended.then(() => true),
      ]);
      if (hasEnded && !pattern.test(this.stdout))
        throw new Error(`it never said ${pattern}:\n${this.stdout}${this.stderr}`);
    }
  }

  /** Stops it, and waits until that has taken hold. Node has no event for it. */
  freeze() {
    this.process.kill("SIGSTOP");
    while (!fs.readFileSync(`/proc/${this.process.pid}/stat`, "utf8").includes(") T "));
  }

  async kill(signal = "SIGKILL") {
    this.process.kill(signal);
    await this.ended;
  }
}

export class Daemon {
  home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "stillframe-")));
  /** Nothing in it leads to any daemon but this one. */
  env = { PATH: process.env.PATH, STILLFRAME_HOME: this.home };
  #children = [];

  /** One that lasts for one test. */
  static async for(test, ...flags) {
    const daemon = new Daemon();
    test.after(() => daemon.close());
    daemon.flags = flags.includes("--listen") ? flags : [...flags, "--listen", "127.0.0.1:0"];
    await daemon.start();
    daemon.target = Target.fromHome(daemon.home);
    daemon.client = new Client(daemon.target);
    return daemon;
  }

  async start() {
    this.server = this.cli("serve", ...this.flags.map((flag) => flag.replace("$HOME", this.home)));
    await this.server.says(/Listening on /);
  }

  /** Kills it, and starts it again on another port. */
  async restart(signal) {
    await this.server.kill(signal);
    await this.start();
  }

  cli(...args) {
    return this.spawn(BINARY, args);
  }

  node(args, env) {
    return this.spawn(process.execPath, args, env);
  }

  /** Runs a module that can import the package. */
  script(source, env) {
    return this.node(["--input-type=module", "--eval", source], env);
  }

  write(relative, text) {
    const file = path.join(this.home, relative);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text);
    return file;
  }

  /** The JSON of a command's answer. */
  async ask(...args) {
    const command = this.cli(...args, "--json");
    assert.equal(await command.ended, 0, command.stderr);
    return JSON.parse(command.stdout);
  }

  async close() {
    for (const child of this.#children.toReversed()) await child.kill();
    fs.rmSync(this.home, { recursive: true, force: true });
  }

  spawn(command, args, env) {
    const options = { cwd: inRepository("integration-tests/js"), env: { ...this.env, ...env } };
    this.#children.push(new Child(command, args, options));
    return this.#children.at(-1);
  }
}

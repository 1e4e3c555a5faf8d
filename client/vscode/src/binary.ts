// The `stillframe` binary, as the settings name it or the extension carries it.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";

/** Only a package for one platform has it. */
const BUNDLED = join(__dirname, "../bin/stillframe");

/** The binary cannot be started at all, so the cure is in the settings. */
export class MissingBinary extends Error {}

/** The type of the debugger, as the manifest has it. */
export const DEBUGGER = "stillframe";

export class Binary {
  readonly path: string;
  private readonly options: { cwd?: string };

  constructor(folder: vscode.WorkspaceFolder | undefined) {
    const chosen = vscode.workspace.getConfiguration("stillframe", folder).get<string>("path");
    this.path = chosen || (existsSync(BUNDLED) ? BUNDLED : "stillframe");
    this.options = { cwd: folder?.uri.fsPath };
  }

  adapter(): vscode.DebugAdapterExecutable {
    return new vscode.DebugAdapterExecutable(this.path, ["dap"], this.options);
  }

  /** Gives what a command prints with `--json`. */
  async ask<Answer>(...args: string[]): Promise<Answer> {
    return JSON.parse(await this.run(...args, "--json")) as Answer;
  }

  /** Gives a command's output, even if that is a negative answer, or else fails with its own words. */
  run(...args: string[]): Promise<string> {
    return new Promise((resolve, reject) => {
      execFile(this.path, args, { ...this.options, maxBuffer: Infinity }, (error, stdout, stderr) => {
        if (!error || (error.code === 1 && stdout)) {
          resolve(stdout);
        } else if (typeof error.code === "string") {
          // A process that ran has a number here.
          const problem = error.code === "ENOENT" ? "was not found" : `cannot be run (${error.code})`;
          const cure = 'Install it, or give its full path in the setting "stillframe.path".';
          reject(new MissingBinary(`The Stillframe binary "${this.path}" ${problem}. ${cure}`));
        } else {
          reject(new Error(stderr.trim() || error.message));
        }
      });
    });
  }
}

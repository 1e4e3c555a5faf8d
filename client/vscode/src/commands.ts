// Commands, and how their failures show.

import * as vscode from "vscode";

import { MissingBinary } from "./binary";
import { sentence, withoutLinks } from "./words";

/** What a part of the extension gives to be ended with it. */
export type Subscriptions = { dispose(): unknown }[];

export function command(name: string, run: (...given: never[]) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(`stillframe.${name}`, async (...given: never[]) => {
    try {
      await run(...given);
    } catch (failure) {
      void report(failure);
    }
  });
}

export async function report(failure: unknown): Promise<void> {
  const actions = failure instanceof MissingBinary ? ["Open Settings"] : [];
  if (await vscode.window.showErrorMessage(withoutLinks(sentence(failure)), ...actions)) {
    // The setting belongs to the machine that the binary runs on.
    const open = vscode.env.remoteName ? "workbench.action.openRemoteSettings" : "workbench.action.openSettings";
    await vscode.commands.executeCommand(open, { query: "stillframe.path" });
  }
}

/** Sets a key that the manifest's `when` clauses test. */
export function setContext(key: string, value: boolean): void {
  void vscode.commands.executeCommand("setContext", `stillframe.${key}`, value);
}

/** Shows a view, and leaves the keyboard where it is. */
export function reveal(view: string): void {
  void vscode.commands.executeCommand(`${view}.focus`, { preserveFocus: true });
}

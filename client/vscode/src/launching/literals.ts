// Keeps names as text. VS Code expands `${…}` in every string of a configuration, and `${command:…}` runs a command.

import { dirname } from "node:path";
import * as vscode from "vscode";

import type { Message } from "../past/protocol";

type Configuration = vscode.DebugConfiguration;

const OPENING = "${";
/** VS Code has no escape. This stands in until it has expanded the rest, and no path or argument can hold it. */
const MASK = "$\0{";

/** For a configuration that no person wrote. */
export function masked(configuration: Configuration): Configuration {
  return withEachString(configuration, mask);
}

export function unmasked(configuration: Configuration): Configuration {
  return withEachString(configuration, (text) => text.replaceAll(MASK, OPENING));
}

/** VS Code expands a variable's value in turn, so those of our templates are filled in here if they hold an opening. */
export function withMaskedPaths(folder: vscode.WorkspaceFolder | undefined, given: Configuration): Configuration {
  const file = vscode.window.activeTextEditor?.document.uri.fsPath;
  const paths: Record<string, string | undefined> = {
    "${file}": file,
    "${fileDirname}": file && dirname(file),
    "${workspaceFolder}": folder?.uri.fsPath,
  };
  const fill = (variable: string) => (paths[variable]?.includes(OPENING) ? mask(paths[variable]) : variable);
  return withEachString(given, (text) => text.replace(/\$\{\w+\}/g, fill));
}

/** The adapter writes a child's configuration, which a resolver cannot tell from a person's but for this. */
export class Children implements vscode.DebugAdapterTracker {
  private readonly offered = new Set<unknown>();

  onDidSendMessage({ command, arguments: given }: Message): void {
    if (command === "startDebugging") {
      this.offered.add(given?.configuration?.session);
    }
  }

  claim({ session }: Configuration): boolean {
    return this.offered.delete(session);
  }
}

function mask(text: string): string {
  return text.replaceAll(OPENING, MASK);
}

function withEachString(configuration: Configuration, change: (text: string) => string): Configuration {
  const revive = (_: string, value: unknown) => (typeof value === "string" ? change(value) : value);
  return JSON.parse(JSON.stringify(configuration), revive) as Configuration;
}

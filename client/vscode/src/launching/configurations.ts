// The configurations that the extension offers, and what it fills in before one runs.

import { basename, dirname } from "node:path";
import * as vscode from "vscode";

import { Binary, DEBUGGER } from "../binary";
import { type Subscriptions, command, report } from "../commands";
import { pickSession } from "../sessions/picker";
import { Children, masked, unmasked, withMaskedPaths } from "./literals";
import { PYTHON_ON_PATH, withPython } from "./python";
import { startDebugging } from "./start";

type Folder = vscode.WorkspaceFolder | undefined;

const ATTACH: vscode.DebugConfiguration = { type: DEBUGGER, request: "attach", name: "Stillframe: attach" };

function currentPythonFile(folder: Folder): vscode.DebugConfiguration {
  return {
    type: DEBUGGER,
    request: "launch",
    name: "Stillframe: current Python file",
    command: [PYTHON_ON_PATH, "-m", "stillframe", "${file}"],
    cwd: folder ? "${workspaceFolder}" : "${fileDirname}",
    console: "integratedTerminal",
    justMyCode: true,
    record: false,
  };
}

const templates: vscode.DebugConfigurationProvider = {
  provideDebugConfigurations: (folder) => [currentPythonFile(folder), ATTACH],
};

const children = new Children();

const resolver: vscode.DebugConfigurationProvider = {
  /** F5 with no launch.json gives an empty configuration. */
  resolveDebugConfiguration(folder, given) {
    const isPython = vscode.window.activeTextEditor?.document.languageId === "python";
    const defaults = given.request ? {} : isPython ? currentPythonFile(folder) : ATTACH;
    const whole = { ...given, ...defaults, reportPosition: true };
    const chosen = children.claim(given) ? masked(whole) : withMaskedPaths(folder, whole);
    // The debug console would open over the terminal, and hide the program's prompts.
    return chosen.console === "integratedTerminal" ? { internalConsoleOptions: "neverOpen", ...chosen } : chosen;
  },

  /** Returning nothing ends the start with no further message. */
  async resolveDebugConfigurationWithSubstitutedVariables(folder, substituted) {
    const given = unmasked(substituted);
    const binary = new Binary(folder);
    try {
      // VS Code's own message for an adapter that does not start names no cure.
      await binary.run("--version");
      if (given.request === "launch") {
        return await withPython(folder, given);
      }
      if (given.session || given.file) {
        return given;
      }
      const session = await pickSession(binary);
      return session ? { ...given, session } : undefined;
    } catch (error) {
      void report(error);
      return undefined;
    }
  },
};

/** A menu gives the file, but the button of an editor that has just opened may give only its group. */
async function recordAndDebug(given: unknown): Promise<void> {
  const file = given instanceof vscode.Uri ? given : vscode.window.activeTextEditor?.document.uri;
  if (file?.scheme !== "file") {
    throw new Error("Open a Python file first, and save it if it is new.");
  }
  const folder = vscode.workspace.getWorkspaceFolder(file);
  await startDebugging(file, {
    ...currentPythonFile(folder),
    name: `Record ${basename(file.fsPath)}`,
    command: [PYTHON_ON_PATH, "-m", "stillframe", file.fsPath],
    cwd: folder?.uri.fsPath ?? dirname(file.fsPath),
    record: true,
    stopAtEnd: true,
  });
}

export function registerLaunching(): Subscriptions {
  const { Initial, Dynamic } = vscode.DebugConfigurationProviderTriggerKind;
  return [
    vscode.debug.registerDebugConfigurationProvider(DEBUGGER, { ...templates, ...resolver }, Initial),
    vscode.debug.registerDebugConfigurationProvider(DEBUGGER, templates, Dynamic),
    vscode.debug.registerDebugAdapterDescriptorFactory(DEBUGGER, {
      createDebugAdapterDescriptor: (session) => new Binary(session.workspaceFolder).adapter(),
    }),
    vscode.debug.registerDebugAdapterTrackerFactory(DEBUGGER, { createDebugAdapterTracker: () => children }),
    command("record", recordAndDebug),
  ];
}

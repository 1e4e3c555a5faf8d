// The configurations that the extension offers, and what it fills in before one runs.

import * as vscode from "vscode";

import { Binary, MissingBinary } from "./binary";
import { pickSession } from "./picker";
import { PYTHON_ON_PATH, withPython } from "./python";

type Folder = vscode.WorkspaceFolder | undefined;

const ATTACH: vscode.DebugConfiguration = { type: "stillframe", request: "attach", name: "Stillframe: attach" };

function currentPythonFile(folder: Folder): vscode.DebugConfiguration {
  return {
    type: "stillframe",
    request: "launch",
    name: "Stillframe: current Python file",
    command: [PYTHON_ON_PATH, "-m", "stillframe", "${file}"],
    cwd: folder ? "${workspaceFolder}" : "${fileDirname}",
    console: "integratedTerminal",
    justMyCode: true,
    record: false,
  };
}

export const templates: vscode.DebugConfigurationProvider = {
  provideDebugConfigurations: (folder) => [currentPythonFile(folder), ATTACH],
};

export const resolver: vscode.DebugConfigurationProvider = {
  /** F5 with no launch.json gives an empty configuration. */
  resolveDebugConfiguration(folder, given) {
    const isPython = vscode.window.activeTextEditor?.document.languageId === "python";
    const chosen = given.request ? given : { ...given, ...(isPython ? currentPythonFile(folder) : ATTACH) };
    // The debug console would open over the terminal, and hide the program's prompts.
    return chosen.console === "integratedTerminal" ? { internalConsoleOptions: "neverOpen", ...chosen } : chosen;
  },

  /** Returning nothing ends the start with no further message. */
  async resolveDebugConfigurationWithSubstitutedVariables(folder, given) {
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

async function report(error: unknown): Promise<void> {
  const message = error instanceof Error ? error.message : String(error);
  const actions = error instanceof MissingBinary ? ["Open Settings"] : [];
  if (await vscode.window.showErrorMessage(message, ...actions)) {
    // The setting belongs to the machine that the binary runs on.
    const command = vscode.env.remoteName ? "workbench.action.openRemoteSettings" : "workbench.action.openSettings";
    await vscode.commands.executeCommand(command, { query: "stillframe.path" });
  }
}

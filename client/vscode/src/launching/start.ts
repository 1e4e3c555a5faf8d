// Starting to debug without a launch.json.

import * as vscode from "vscode";

import { masked } from "./literals";

/** VS Code opens Run and Debug by itself only for a breakpoint, and these may have none. It reports a failure. */
export async function startDebugging(file: vscode.Uri, configuration: vscode.DebugConfiguration): Promise<void> {
  if (await vscode.debug.startDebugging(vscode.workspace.getWorkspaceFolder(file), masked(configuration))) {
    await vscode.commands.executeCommand("workbench.debug.action.focusVariablesView", { preserveFocus: true });
  }
}

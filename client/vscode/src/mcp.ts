// Offers `stillframe mcp` to the editor's coding agents.

import * as vscode from "vscode";

import { Binary } from "./binary";
import type { Subscriptions } from "./commands";

/** What VS Code has from 1.101. The extension runs in earlier ones too. */
interface McpApi {
  McpStdioServerDefinition?: new (label: string, command: string, args: string[]) => { cwd?: vscode.Uri };
  lm: { registerMcpServerDefinitionProvider(id: string, provider: object): vscode.Disposable };
}

export function registerMcpServer(): Subscriptions {
  const { McpStdioServerDefinition: Definition, lm } = vscode as unknown as McpApi;
  if (!Definition) {
    return [];
  }
  const changed = new vscode.EventEmitter<void>();
  return [
    changed,
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("stillframe.path")) {
        changed.fire();
      }
    }),
    lm.registerMcpServerDefinitionProvider("stillframe", {
      onDidChangeMcpServerDefinitions: changed.event,
      provideMcpServerDefinitions() {
        const folder = vscode.workspace.workspaceFolders?.[0];
        return [Object.assign(new Definition("Stillframe", new Binary(folder).path, ["mcp"]), { cwd: folder?.uri })];
      },
    }),
  ];
}

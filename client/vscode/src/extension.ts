// Connects VS Code to `stillframe dap`, which does the debugging.

import * as vscode from "vscode";

import { Binary } from "./binary";
import { resolver, templates } from "./configurations";

const TYPE = "stillframe";

export function activate(context: vscode.ExtensionContext): void {
  const { Initial, Dynamic } = vscode.DebugConfigurationProviderTriggerKind;
  context.subscriptions.push(
    vscode.debug.registerDebugConfigurationProvider(TYPE, { ...templates, ...resolver }, Initial),
    vscode.debug.registerDebugConfigurationProvider(TYPE, templates, Dynamic),
    vscode.debug.registerDebugAdapterDescriptorFactory(TYPE, {
      createDebugAdapterDescriptor: (session) => new Binary(session.workspaceFolder).adapter(),
    }),
  );
}

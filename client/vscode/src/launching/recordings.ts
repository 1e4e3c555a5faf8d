// Opening a `.stillframe` file debugs it.

import { basename } from "node:path";
import * as vscode from "vscode";

import { DEBUGGER } from "../binary";
import type { Subscriptions } from "../commands";
import { startDebugging } from "./start";

const PAGE = `<!doctype html>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'">
<p>Opening the recording…</p>`;

export function debugOpenedRecordings(): Subscriptions {
  return [
    vscode.window.registerCustomEditorProvider("stillframe.recording", {
      openCustomDocument: (uri) => ({ uri, dispose: () => undefined }),
      resolveCustomEditor({ uri }: vscode.CustomDocument, tab: vscode.WebviewPanel) {
        tab.webview.html = PAGE;
        const file = uri.fsPath;
        const configuration = { type: DEBUGGER, request: "attach", name: basename(file), file, justMyCode: true };
        // A tab that stayed would start debugging each time that the window opens.
        const close = () => void tab.dispose();
        startDebugging(uri, configuration).then(close, close);
      },
    }),
  ];
}

// VBA's classes share the extension `.cls` with LaTeX's, so only the text tells them apart.

import * as vscode from "vscode";

import type { Subscriptions } from "../commands";

const LINES_READ = 50;
const ONLY_IN_VBA =
  /^(VERSION 1\.0 CLASS|Attribute VB_\w+ =|Option (Explicit|Compare)\b|(Public|Private|Friend) ((Sub|Function|Property [GLS]et) \w+\(|\w+ As \w))/m;

export function claimVbaClasses(): Subscriptions {
  // A person who then chooses TeX by hand keeps it.
  const claimed = new WeakSet<vscode.TextDocument>();
  const claim = (document: vscode.TextDocument) => {
    const isCandidate = document.languageId === "tex" && /\.cls$/i.test(document.uri.path) && !claimed.has(document);
    if (isCandidate && ONLY_IN_VBA.test(document.getText(new vscode.Range(0, 0, LINES_READ, 0)))) {
      claimed.add(document);
      void vscode.languages.setTextDocumentLanguage(document, "vb");
    }
  };
  vscode.workspace.textDocuments.forEach(claim);
  return [vscode.workspace.onDidOpenTextDocument(claim)];
}

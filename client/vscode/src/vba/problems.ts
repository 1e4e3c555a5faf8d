// Shows why a saved VBA module does not load.

import { dirname, sep } from "node:path";
import * as vscode from "vscode";

import { Binary } from "../binary";
import type { Subscriptions } from "../commands";
import { isSameFile } from "../files";
import { listSessions } from "../sessions/list";
import { plain, sentence } from "../words";

const MODULE = /\.(bas|cls|frm|doccls)$/i;

/** As `stillframe load --json` has it. */
interface Problem {
  file: string;
  line: number;
  column: number;
  message: string;
}

export function showVbaProblems(): Subscriptions {
  const diagnostics = vscode.languages.createDiagnosticCollection("stillframe");
  const check = async (document: vscode.TextDocument) => {
    const { uri, version, languageId } = document;
    if (!MODULE.test(uri.path) || languageId === "tex") {
      return;
    }
    // With no daemon or no binary, nothing loads the file either.
    const problems = await problemsOf(uri).catch(() => []);
    if (document.version === version) {
      diagnostics.set(
        uri,
        problems.map((problem) => diagnostic(problem, document)),
      );
    }
  };
  return [
    diagnostics,
    vscode.workspace.onDidSaveTextDocument(check),
    vscode.workspace.onDidDeleteFiles(({ files }) => {
      files.forEach((file) => {
        diagnostics.delete(file);
      });
    }),
  ];
}

/** A trial load into the session that is being debugged, or else one that is named after a folder of the file's. */
async function problemsOf(file: vscode.Uri): Promise<Problem[]> {
  const binary = new Binary(vscode.workspace.getWorkspaceFolder(file));
  const sessions = (await listSessions(binary)).filter(({ language }) => language?.toLowerCase() === "vba");
  const keys: unknown[] = [vscode.debug.activeDebugSession?.configuration.session, ...foldersOf(file)];
  const [session] = keys.flatMap((key) => sessions.filter(({ id, name }) => key === id || key === name));
  if (!session) {
    return [];
  }
  const report = await binary.ask<{ problems: Problem[] }>("load", file.fsPath, "--dry-run", "--session", session.id);
  return report.problems.filter((problem) => isSameFile(problem.file, file.fsPath));
}

/** Innermost first. */
function foldersOf(file: vscode.Uri): string[] {
  return dirname(file.fsPath).split(sep).filter(Boolean).reverse();
}

function diagnostic({ line, column, message }: Problem, document: vscode.TextDocument): vscode.Diagnostic {
  const start = document.validatePosition(new vscode.Position(Math.max(0, line - 1), Math.max(0, column - 1)));
  const range = new vscode.Range(start, document.lineAt(start).range.end);
  return Object.assign(new vscode.Diagnostic(range, plain(sentence(message))), { source: "Stillframe" });
}

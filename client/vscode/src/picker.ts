// Asks which session to attach to.

import * as vscode from "vscode";

import type { Binary } from "./binary";

/** One entry of `stillframe sessions --json`. */
interface Session {
  id: string;
  name: string;
  created_ms: number;
}

/** Gives a session's id, since names can repeat, or nothing if the person cancels. */
export async function pickSession(binary: Binary): Promise<string | undefined> {
  const sessions = JSON.parse(await binary.run("sessions", "--json")) as Session[];
  if (sessions.length === 0) {
    throw new Error('The daemon has no sessions. Start a program first, as with "python -m stillframe app.py".');
  }
  const items = sessions.map(({ id, name, created_ms }) => ({
    id,
    label: name || id,
    description: `started ${new Date(created_ms).toLocaleString()}`,
  }));
  const picked = await vscode.window.showQuickPick(items, { placeHolder: "The session to attach to, newest first" });
  return picked?.id;
}

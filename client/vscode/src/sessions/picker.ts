// Asks which session to attach to.

import * as vscode from "vscode";

import type { Binary } from "../binary";
import { withoutIcons } from "../words";
import { ICONS, detailsOf, listSessions, stateOf, titleOf } from "./list";

/** Gives a session's id, since names can repeat, or nothing if the person cancels. */
export async function pickSession(binary: Binary): Promise<string | undefined> {
  const sessions = await listSessions(binary);
  if (sessions.length === 0) {
    throw new Error('The daemon has no sessions. Start a program first, as with "python -m stillframe app.py".');
  }
  const items = sessions.map((session) => ({
    id: session.id,
    iconPath: new vscode.ThemeIcon(ICONS[session.state]),
    label: withoutIcons(titleOf(session)),
    description: stateOf(session),
    detail: withoutIcons(detailsOf(session)),
  }));
  const picked = await vscode.window.showQuickPick(items, {
    placeHolder: "The session to attach to, newest first",
    matchOnDescription: true,
    matchOnDetail: true,
  });
  return picked?.id;
}

// The view of the daemon's sessions. A click on one debugs it.

import * as vscode from "vscode";

import { Binary, DEBUGGER } from "../binary";
import { type Subscriptions, command } from "../commands";
import { masked } from "../launching/literals";
import { plain, sentence } from "../words";
import { ICONS, type Session, detailsOf, listSessions, stateOf, titleOf } from "./list";

/** Nothing announces a new session, so the view looks again while it shows. */
const BETWEEN_LOOKS_MS = 2000;
const COLOURS: Partial<Record<Session["state"], string>> = {
  running: "debugIcon.startForeground",
  stopped: "debugIcon.pauseForeground",
  crashed: "list.errorForeground",
  lost: "list.warningForeground",
};

export function showSessions(): Subscriptions {
  let sessions: Session[] = [];
  let isLooking = false;
  const changed = new vscode.EventEmitter<undefined>();
  const view = vscode.window.createTreeView("stillframe.sessions", {
    treeDataProvider: { onDidChangeTreeData: changed.event, getChildren: () => sessions, getTreeItem: item },
  });
  const show = (found: Session[], ifNone: string) => {
    view.message = found.length === 0 ? ifNone : undefined;
    if (JSON.stringify(found.map(item)) !== JSON.stringify(sessions.map(item))) {
      sessions = found;
      changed.fire(undefined);
    }
  };
  const look = async () => {
    if (!view.visible || isLooking) {
      return;
    }
    isLooking = true;
    try {
      show(await listSessions(new Binary(folder())), "The daemon has no sessions. Record and Debug makes one.");
    } catch (failure) {
      show([], plain(sentence(failure)));
    }
    isLooking = false;
  };
  const timer = setInterval(() => void look(), BETWEEN_LOOKS_MS);
  void look();
  return [
    changed,
    view,
    view.onDidChangeVisibility(look),
    command("attach", (session: string, name: string) =>
      vscode.debug.startDebugging(folder(), masked({ type: DEBUGGER, request: "attach", name, session })),
    ),
    new vscode.Disposable(() => {
      clearInterval(timer);
    }),
  ];
}

function folder(): vscode.WorkspaceFolder | undefined {
  return vscode.workspace.workspaceFolders?.[0];
}

function item(session: Session): vscode.TreeItem {
  const [label, colour] = [plain(titleOf(session)), COLOURS[session.state]];
  return Object.assign(new vscode.TreeItem(label), {
    id: session.id,
    description: stateOf(session),
    tooltip: [label, stateOf(session), plain(detailsOf(session))].join("\n"),
    iconPath: new vscode.ThemeIcon(ICONS[session.state], colour ? new vscode.ThemeColor(colour) : undefined),
    command: { title: "Debug", command: "stillframe.attach", arguments: [session.id, label] },
  });
}

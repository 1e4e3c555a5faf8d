// Connects VS Code to `stillframe dap`, which does the debugging and answers the questions about a recording.

import * as vscode from "vscode";

import { registerLaunching } from "./launching/configurations";
import { revealLogPoints } from "./launching/logPoints";
import { debugOpenedRecordings } from "./launching/recordings";
import { registerMcpServer } from "./mcp";
import { showCalls } from "./past/calls";
import { markThePast } from "./past/look";
import { registerMoves } from "./past/moves";
import { Stops } from "./past/stops";
import { markUnrunLines } from "./past/unrun";
import { showInlineValues } from "./past/values";
import { registerQuestions } from "./questions/commands";
import { showSessions } from "./sessions/view";
import { showTimeline } from "./timeline/view";
import { claimVbaClasses } from "./vba/language";
import { showVbaProblems } from "./vba/problems";

export function activate(context: vscode.ExtensionContext): void {
  const stops = new Stops();
  context.subscriptions.push(
    stops,
    ...registerLaunching(),
    ...debugOpenedRecordings(),
    ...revealLogPoints(),
    ...showSessions(),
    ...markThePast(stops),
    ...registerMoves(stops),
    ...showTimeline(stops, context.extensionUri),
    ...showCalls(stops),
    ...showInlineValues(stops),
    ...markUnrunLines(stops),
    ...registerQuestions(stops),
    ...claimVbaClasses(),
    ...showVbaProblems(),
    ...registerMcpServer(),
  );
}

// The timeline's view, which shows by itself when a recorded program fails.

import * as vscode from "vscode";

import { type Subscriptions, reveal } from "../commands";
import type { Stops } from "../past/stops";
import { TimelinePage } from "./page";

const VIEW = "stillframe.timeline";

export function showTimeline(stops: Stops, extension: vscode.Uri): Subscriptions {
  const resolveWebviewView = (view: vscode.WebviewView) => {
    const { webview } = view;
    const scripts = vscode.Uri.joinPath(extension, "out/webview");
    const styles = vscode.Uri.joinPath(extension, "webview");
    webview.options = { enableScripts: true, localResourceRoots: [scripts, styles] };
    const address = (folder: vscode.Uri, file: string) => webview.asWebviewUri(vscode.Uri.joinPath(folder, file));
    webview.html = html(webview.cspSource, address(scripts, "timeline.js"), address(styles, "timeline.css"));
    const page = new TimelinePage(view, stops);
    view.onDidDispose(() => {
      page.dispose();
    });
  };
  // Any earlier, it would cover a terminal in which the program may ask for input.
  const revealed = new WeakSet<vscode.DebugSession>();
  const revealAtTheEnd = () => {
    const stop = stops.current;
    if (stop && (stop.isException || stop.recording.hasEnded) && !revealed.has(stop.recording.session)) {
      revealed.add(stop.recording.session);
      reveal(VIEW);
    }
  };
  return [vscode.window.registerWebviewViewProvider(VIEW, { resolveWebviewView }), stops.onDidChange(revealAtTheEnd)];
}

/** Nothing of a program's is in it. The script adds that, as text. */
function html(origin: string, script: vscode.Uri, style: vscode.Uri): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src ${origin}; style-src ${origin}">
<link rel="stylesheet" href="${style.toString()}">
<script type="module" src="${script.toString()}"></script>
<p id="caption" role="status"><span id="count"></span><span id="place"></span><code id="source"></code></p>
<main id="chart">
  <div id="track" role="slider" aria-label="Statement" aria-valuemin="1"
    title="Click or drag. The arrow keys move by a statement, Page Up and Page Down further, Home and End all the way.">
  </div>
  <h2>Calls</h2>
  <div><div id="density" class="lane"></div><div id="calls" class="lane" role="toolbar" aria-label="Calls"></div></div>
  <h2>Output</h2>
  <div id="output" class="lane" role="toolbar" aria-label="Output"></div>
  <h2>Exceptions</h2>
  <div id="exception" class="lane" role="toolbar" aria-label="Exceptions"></div>
  <div id="overlay"><div id="later"></div></div>
</main>
<p id="notice" role="status"></p>`;
}

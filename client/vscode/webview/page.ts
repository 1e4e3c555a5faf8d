// What the parts of the timeline's page share.

import type { FromPage } from "./messages.js";

declare function acquireVsCodeApi(): { postMessage(message: FromPage): void };

export const extension = acquireVsCodeApi();

export function element(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (!found) {
    throw new Error(`The page has no ${id}.`);
  }
  return found;
}

export function notify(text: string): void {
  element("notice").textContent = text;
}

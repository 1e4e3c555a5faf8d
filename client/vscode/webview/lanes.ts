// Draws the calls, the output and the exceptions. The style sheet turns their times into places.

import type { Bar, Goal, Mark, Span } from "./messages.js";
import { element, extension, notify } from "./page.js";
import { go } from "./slider.js";

let peeked: Mark | undefined;
let allCalls = 0;

export function drawSpans(spans: Span[]): void {
  const most = Math.max(Number.EPSILON, ...spans.map(densityOf));
  const columns = spans.map((span) =>
    placed(document.createElement("div"), { time: span.time, length: span.statements, height: densityOf(span) / most }),
  );
  allCalls = spans.reduce((sum, { calls }) => sum + calls, 0);
  element("density").replaceChildren(...columns);
  drawMarks("output", spans, ({ outputs }) => outputs);
  drawMarks("exception", spans, ({ exceptions }) => exceptions);
}

export function drawBars(bars: Bar[]): void {
  const buttons = bars.map(({ at, row, time, endTime, label, hasRaised }) => {
    const bar = placed(button({ at }, notify.bind(null, label)), { time, length: endTime - time + 1, row });
    bar.append(Object.assign(document.createElement("span"), { textContent: label }));
    bar.classList.toggle("raised", hasRaised);
    return bar;
  });
  const rows = Math.max(0, ...bars.map(({ row }) => row + 1));
  fill(placed(element("calls"), { rows }), buttons);
  // It adds nothing when each call has a bar.
  element("density").hidden = bars.length > 0 && bars.length >= allCalls;
}

/** Shows what a mark stands for, unless the person has gone on to another. */
export function explain(mark: Mark, text: string): void {
  if (mark.time === peeked?.time && mark.event === peeked.event) {
    notify(text);
  }
}

/** Spans are not of one length. */
function densityOf({ calls, statements }: Span): number {
  return calls / Math.max(1, statements);
}

function drawMarks(event: Mark["event"], spans: Span[], countOf: (span: Span) => number): void {
  const buttons = spans.filter(countOf).map(({ time, statements }) => {
    const mark = { time, event };
    const peek = () => {
      peeked = mark;
      extension.postMessage({ kind: "peek", mark });
    };
    const ariaLabel = `${event} from statement ${String(time)}`;
    return Object.assign(placed(button(mark, peek), { time, length: statements }), { ariaLabel });
  });
  fill(element(event), buttons);
}

function button(goal: Goal, describe: () => void): HTMLButtonElement {
  const made = Object.assign(document.createElement("button"), { tabIndex: -1 });
  made.onpointerenter = made.onfocus = () => {
    peeked = undefined;
    describe();
  };
  made.onpointerleave = () => {
    peeked = undefined;
    notify("");
  };
  made.onclick = go.bind(null, goal);
  return made;
}

function placed<Element extends HTMLElement>(target: Element, numbers: Record<string, number>): Element {
  for (const [name, value] of Object.entries(numbers)) {
    target.style.setProperty(`--${name}`, String(value));
  }
  return target;
}

/** Tab stops once in a lane, and the arrow keys move along it. */
function fill(lane: HTMLElement, buttons: HTMLButtonElement[]): void {
  lane.replaceChildren(...buttons);
  buttons[0]?.setAttribute("tabindex", "0");
  lane.onkeydown = ({ key, target }) => {
    const index = buttons.indexOf(target as HTMLButtonElement);
    const next = { ArrowLeft: buttons[index - 1], ArrowRight: buttons[index + 1] }[key];
    if (next) {
      buttons[index]?.setAttribute("tabindex", "-1");
      next.tabIndex = 0;
      next.focus();
    }
  };
}

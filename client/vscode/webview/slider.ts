// The debugger's place on the timeline, which the pointer and the keyboard move.

import type { Goal, ToPage } from "./messages.js";
import { element, extension, notify } from "./page.js";

const PAGES = 20;
/** How long after a key's move the editor may still take the keyboard, as it does at each stop. */
const HOLD_MS = 1000;
const SLOWEST_MOVE_MS = 5000;

const [track, chart] = [element("track"), element("chart")];
let [time, end, moves] = [1, 1, 0];
let holdsKeyboardUntil = 0;

export function setEnd(endTime: number): void {
  end = Math.max(1, endTime);
  chart.style.setProperty("--end", String(end));
  track.ariaValueMax = String(end);
  showTime(time);
}

export function showPosition(position: Extract<ToPage, { kind: "position" }>): void {
  if (position.move >= moves) {
    showTime(position.time);
    document.body.classList.toggle("past", position.isPast);
    element("place").textContent = position.place;
    element("source").textContent = position.source;
    holdsKeyboardUntil = Math.min(holdsKeyboardUntil, performance.now() + HOLD_MS);
  }
}

export function go(goal: Goal): void {
  notify("");
  extension.postMessage({ kind: "go", move: ++moves, goal });
}

function showTime(now: number): void {
  time = now;
  chart.style.setProperty("--now", String(time));
  track.ariaValueNow = String(time);
  element("count").textContent = `Statement ${time.toLocaleString()} of ${end.toLocaleString()}`;
}

/** Says whether that is a move. */
function goToTime(wanted: number): boolean {
  const goal = Math.min(Math.max(1, wanted), end);
  if (goal === time) {
    return false;
  }
  showTime(goal);
  go({ time });
  return true;
}

function followPointer({ clientX }: PointerEvent): void {
  const { left, width } = track.getBoundingClientRect();
  goToTime(Math.ceil(((clientX - left) / width) * end));
}

chart.addEventListener("pointerdown", (event) => {
  holdsKeyboardUntil = 0;
  const isOnLanes = event.clientX >= track.getBoundingClientRect().left;
  if (event.button === 0 && isOnLanes && !(event.target instanceof HTMLButtonElement)) {
    chart.setPointerCapture(event.pointerId);
    followPointer(event);
  }
});
chart.addEventListener("pointermove", (event) => {
  if (chart.hasPointerCapture(event.pointerId)) {
    followPointer(event);
  }
});

track.addEventListener("keydown", (event) => {
  const page = Math.ceil(end / PAGES);
  const goals: Record<string, number> = {
    ArrowLeft: time - 1,
    ArrowRight: time + 1,
    PageUp: time - page,
    PageDown: time + page,
    Home: 1,
    End: end,
  };
  const goal = event.altKey || event.ctrlKey || event.metaKey ? undefined : goals[event.key];
  if (goal === undefined) {
    holdsKeyboardUntil = 0;
    return;
  }
  event.preventDefault();
  if (event.key === "End") {
    showTime(end);
    go("present");
  } else if (!goToTime(goal)) {
    return;
  }
  holdsKeyboardUntil = performance.now() + SLOWEST_MOVE_MS;
});
window.addEventListener("blur", () => {
  if (performance.now() < holdsKeyboardUntil) {
    setTimeout(() => {
      window.focus();
      track.focus();
    });
  }
});

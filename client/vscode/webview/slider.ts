// The debugger's place on the timeline, which the pointer and the keyboard move.

import type { Goal, Key, ToPage } from "./messages.js";
import { element, extension, notify } from "./page.js";

const PAGES = 20;
/** How long after a key's move the editor may still take the keyboard, as it does at each stop. */
const HOLD_MS = 1000;
const SLOWEST_MOVE_MS = 5000;

const [track, chart] = [element("track"), element("chart")];
let [time, end, moves] = [1, 1, 0];
/** The timer that ends the hold on the keyboard. */
let holding: number | undefined;
let [hasEnd, hasPosition] = [false, false];
/** The page starts afresh each time that it shows, and a move can be asked for before it has those two. */
const early: { asked: number; move: () => void }[] = [];

const GOALS: Record<Key, () => number> = {
  ArrowLeft: () => time - 1,
  ArrowRight: () => time + 1,
  PageUp: () => time - Math.ceil(end / PAGES),
  PageDown: () => time + Math.ceil(end / PAGES),
  Home: () => 1,
  End: () => end,
};

export function setEnd(endTime: number): void {
  end = Math.max(1, endTime);
  chart.style.setProperty("--end", String(end));
  track.ariaValueMax = String(end);
  showTime(time);
  hasEnd = true;
  catchUp();
}

export function showPosition(position: Extract<ToPage, { kind: "position" }>): void {
  if (position.move >= moves) {
    showTime(position.time);
    document.body.classList.toggle("past", position.isPast);
    element("place").textContent = position.place;
    element("source").textContent = position.source;
    if (holding !== undefined) {
      hold(HOLD_MS);
    }
    hasPosition = true;
    catchUp();
  }
}

export function press(key: Key): void {
  onceKnown(() => {
    const goal = within(GOALS[key]());
    if (key === "End" || goal !== time) {
      // First, so that VS Code hears of it before the stop.
      hold(SLOWEST_MOVE_MS);
      showTime(goal);
      go(key === "End" ? "present" : { time });
    }
  });
}

export function go(goal: Goal): void {
  notify("");
  extension.postMessage({ kind: "go", move: ++moves, goal });
}

function onceKnown(move: () => void): void {
  early.push({ asked: performance.now(), move });
  catchUp();
}

function catchUp(): void {
  for (const { asked, move } of hasEnd && hasPosition ? early.splice(0) : []) {
    // A running program has no position until it stops, when an old key would be a surprise.
    if (performance.now() - asked < SLOWEST_MOVE_MS) {
      move();
    }
  }
}

function hold(ms: number): void {
  clearTimeout(holding);
  holding = setTimeout(release, ms);
  extension.postMessage({ kind: "hold", isHeld: true });
}

function release(): void {
  clearTimeout(holding);
  holding = undefined;
  extension.postMessage({ kind: "hold", isHeld: false });
}

function showTime(now: number): void {
  time = now;
  chart.style.setProperty("--now", String(time));
  track.ariaValueNow = String(time);
  element("count").textContent = `Statement ${time.toLocaleString()} of ${end.toLocaleString()}`;
}

function within(wanted: number): number {
  return Math.min(Math.max(1, wanted), end);
}

function followPointer({ clientX }: PointerEvent): void {
  const { left, width } = track.getBoundingClientRect();
  onceKnown(() => {
    const goal = within(Math.ceil(((clientX - left) / width) * end));
    if (goal !== time) {
      showTime(goal);
      go({ time });
    }
  });
}

chart.addEventListener("pointerdown", (event) => {
  release();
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
  if (event.altKey || event.ctrlKey || event.metaKey || !(event.key in GOALS)) {
    release();
    return;
  }
  event.preventDefault();
  // It comes back by way of the extension, so as not to overtake a key that went to the editor.
  extension.postMessage({ kind: "key", key: event.key as Key });
});
window.addEventListener("blur", () => {
  if (holding !== undefined) {
    setTimeout(() => {
      window.focus();
      track.focus();
    });
  }
});
// Any earlier, it would take keys that nothing hears.
track.tabIndex = 0;

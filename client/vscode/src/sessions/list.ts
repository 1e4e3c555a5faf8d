// The daemon's sessions, and how each is described.

import type { Binary } from "../binary";
import { listed } from "../words";

/** One entry of `stillframe sessions --json`. */
export interface Session {
  id: string;
  name: string;
  created_ms: number;
  program: string | null;
  language: string | null;
  recorded: boolean;
  state: keyof typeof ICONS;
  exit_code: number | null;
  cause: string | null;
}

export const ICONS = {
  idle: "circle-large-outline",
  running: "play-circle",
  stopped: "debug-pause",
  ended: "pass",
  crashed: "error",
  lost: "debug-disconnect",
};

/** Newest first. */
export function listSessions(binary: Binary): Promise<Session[]> {
  return binary.ask("sessions");
}

export function titleOf({ program, name, id }: Session): string {
  return program || name || id;
}

export function stateOf({ state, recorded, created_ms }: Session): string {
  const started = new Date(created_ms);
  const isToday = started.toDateString() === new Date().toDateString();
  const time = started.toLocaleString(undefined, { dateStyle: isToday ? undefined : "medium", timeStyle: "short" });
  return listed([state, recorded && "recorded", time]);
}

export function detailsOf({ name, id, language, cause, exit_code }: Session): string {
  return listed([cause || (exit_code ? `exit status ${String(exit_code)}` : null), language, name || id]);
}

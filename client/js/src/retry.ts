// Waiting for a daemon that is away.

import { setTimeout as sleep } from "node:timers/promises";

import { NoDaemon, Refused } from "./errors.js";

const RETRY_MS = 50;

/** Whether the same request may succeed once the daemon is back. */
export function isTransient(error: unknown): boolean {
  return error instanceof NoDaemon || (error instanceof Refused && error.reason === "RECOVERING");
}

/** Tries again while the daemon is away, for at most `patienceMs`. */
export async function persist<T>(attempt: () => Promise<T>, patienceMs = Infinity, signal?: AbortSignal): Promise<T> {
  const deadline = Date.now() + patienceMs;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!isTransient(error) || Date.now() >= deadline) throw error;
    }
    await sleep(RETRY_MS, undefined, { signal });
  }
}

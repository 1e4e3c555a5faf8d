// What can go wrong, in sentences for people and reasons for programs.

import type { Code } from "@connectrpc/connect";
import type { Reason } from "stillframe/v1";

/** A name from `Reason` without its prefix, such as `SESSION_NOT_FOUND`. */
export type ReasonName = keyof typeof Reason;

/** A failure to reach the daemon, or its refusal of a request. */
export class StillframeError extends Error {
  override name = this.constructor.name;
}

/** No daemon answers, or the one that did has gone. */
export class NoDaemon extends StillframeError {}

/** The daemon refused a request, which changed nothing. */
export class Refused extends StillframeError {
  constructor(
    message: string,
    readonly reason: ReasonName,
    /** The index of the operation at fault in a batch. */
    readonly operation?: number,
    /** The gRPC code. A batch on a runtime's stream has none. */
    readonly code?: Code,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

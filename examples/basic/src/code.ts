// What a procedure compiles to. It is plain data, which the daemon keeps as JSON.

import type { Spot } from "stillframe/runtime";

/** A flat list with jumps, so a debugger can move a frame to any statement. */
export type Code = Instruction[];

/** One with no `spot` only joins blocks, and is no statement. */
export type Instruction = Action & { spot?: Spot };

export type Action =
  | { do: "assign"; target: Reference; value: Expression; isSet: boolean }
  | { do: "call"; callee: Reference; arguments: Expression[] }
  | { do: "print"; value: Expression }
  | { do: "resize"; array: Reference; bounds: [Expression, Expression][]; preserve: boolean }
  | Jump
  | Loop
  | { do: "next"; counter: Reference; loop: number }
  | { do: "return" };

export interface Jump {
  do: "jump";
  unless?: Expression;
  to: number;
}

/** The head of a `For`. `to` is just past its `Next`. */
export interface Loop {
  do: "for";
  counter: Reference;
  first: Expression;
  last: Expression;
  step: Expression;
  to: number;
}

/** The strings are literals, operators and brackets. The daemon evaluates those, so they stay as they were written. */
export type Expression = (string | Reference | { kind: "is"; left: Expression; right: Expression })[];

export type Reference =
  | { kind: "name"; name: string }
  | { kind: "member"; of: Reference; name: string }
  | { kind: "index"; of: Reference; arguments: Expression[] }
  | { kind: "new"; type: string };

/** A fault of the program's, or something that this interpreter does not cover. */
export class Fault extends Error {}

export function outside(what: string): Fault {
  return new Fault(`${what} is outside the subset of VBA that this interpreter runs`);
}

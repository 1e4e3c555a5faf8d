// When a breakpoint that is reached stops the program.

import type * as pb from "stillframe/v1";

import { messageOf } from "../errors.js";

/** Evaluates a trigger's expressions where the program is. Either may throw. */
export interface Probe {
  holds(condition: string): boolean;
  show(expression: string): string;
}

const TESTS: Record<string, (hits: number, count: number) => boolean> = {
  "==": (hits, count) => hits === count,
  ">=": (hits, count) => hits >= count,
  "<=": (hits, count) => hits <= count,
  ">": (hits, count) => hits > count,
  "<": (hits, count) => hits < count,
  "%": (hits, count) => hits % count === 0,
};

export class Trigger {
  readonly condition: string;
  /** A log message: text at the even indexes, and expressions at the odd ones. */
  readonly #pieces?: string[];
  readonly #isDue: (hits: number) => boolean;
  #hits = 0;

  constructor(trigger?: pb.Trigger) {
    this.condition = trigger?.condition.trim() ?? "";
    this.#pieces = trigger?.logMessage ? split(trigger.logMessage) : undefined;
    this.#isDue = hitTest(trigger?.hitCondition.trim() ?? "");
  }

  /** The expressions in its log message. */
  get shown(): string[] {
    return this.#pieces?.filter((_, index) => index % 2 === 1) ?? [];
  }

  /** Counts a hit, and says whether to stop, what to log, or why the condition failed. */
  fire(probe: Probe): { stops: boolean; log?: string; failure?: string } {
    try {
      if (this.condition && !probe.holds(this.condition)) return { stops: false };
    } catch (error) {
      return { stops: true, failure: `The condition \`${this.condition}\` failed: ${messageOf(error)}` };
    }
    if (!this.#isDue(++this.#hits)) return { stops: false };
    const log = this.#pieces?.map((piece, index) => (index % 2 === 0 ? piece : show(probe, piece))).join("");
    return { stops: log === undefined, log };
  }
}

function show(probe: Probe, expression: string): string {
  try {
    return probe.show(expression);
  } catch (error) {
    return `<${messageOf(error)}>`;
  }
}

function hitTest(text: string): (hits: number) => boolean {
  if (!text) return () => true;
  const [, operator = "==", digits] = /^(==|>=|<=|>|<|%)?\s*(\d{1,20})$/.exec(text) ?? [];
  const [test, count] = [TESTS[operator], Number(digits)];
  if (!test || !digits || (operator === "%" && count === 0)) {
    throw new Error(`\`${text}\` is not a hit count. Write one like \`3\`, \`>= 3\` or \`% 3\`.`);
  }
  return (hits) => test(hits, count);
}

/** Cuts out each `{expression}`, which may hold braces of its own. A brace that is never closed is text. */
function split(message: string): string[] {
  const pieces = [];
  let [start, opened, depth] = [0, 0, 0];
  for (const { 0: brace, index } of message.matchAll(/[{}]/g)) {
    if (brace === "{" && depth++ === 0) opened = index;
    if (brace === "}" && depth > 0 && --depth === 0) {
      pieces.push(message.slice(start, opened), message.slice(opened + 1, index));
      start = index + 1;
    }
  }
  return [...pieces, message.slice(start)];
}

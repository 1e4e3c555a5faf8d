// The answers to the daemon's questions about a stopped mirror.

import { create, equals } from "@bufbuild/protobuf";
import * as pb from "stillframe/v1";

import { messageOf } from "../errors.js";
import type { Call, Task } from "./calls.js";
import { type Hooks, describe, keyOf, opaque } from "./description.js";
import { type Parts, type Variables, entriesOf, replaceItem, storeIn, valueIn } from "./parts.js";
import type { Source } from "./source.js";
import { COPIED_WIDTH, EVALUATED_WIDTH, LISTED_WIDTH, clip } from "./text.js";

const MOST_COMPLETIONS = 1000;

/** The session's picture of a program, and the live frames and objects that its ids stand for. */
export interface Picture {
  readonly frames: ReadonlyMap<bigint, Call>;
  /** Brings the session up to date for a stop. It gives the frames whose variables a debugger need not ask for. */
  show(stopped: Task): bigint[];
  /** The parts of one of its objects. */
  partsOf(object: bigint): Parts | undefined;
  /** Sends what a value refers to, and gives the value. */
  send(value: unknown): pb.Value;
  capture?(parts: Parts, asked: pb.CaptureCallback): void;
  /** Hears that a debugger may have changed the program. */
  refresh?(): void;
  /** Hears that the daemon has restarted, and has only what it stored. */
  resend?(): void;
  /** Hears that the program goes on. */
  resume(): void;
}

export class Answers {
  constructor(
    private readonly picture: Picture,
    private readonly hooks: Hooks,
    private readonly sources: Source[],
  ) {}

  /** Sends whatever the reply refers to, and gives the reply. Nothing that the program's code throws escapes. */
  to({ id, frame, kind }: pb.Callback): pb.Reply {
    const { picture } = this;
    const reply = create(pb.ReplySchema, { id });
    try {
      // With no frame chosen, the program's outermost will do.
      const call = frame ? this.#frame(frame) : [...picture.frames.values()][0];
      const variables = call?.variables ?? {};
      if (kind.case === "capture") {
        picture.capture?.(this.#find(kind.value.place), kind.value);
      } else if (kind.case === "evaluate" && kind.value.purpose === pb.Purpose.CLIPBOARD) {
        reply.value = opaque(
          describe(this.hooks, evaluate(this.hooks, kind.value.expression, variables), COPIED_WIDTH),
        );
        picture.refresh?.();
      } else if (kind.case === "evaluate") {
        reply.value = picture.send(evaluate(this.hooks, kind.value.expression, variables, kind.value.purpose));
      } else if (kind.case === "assign") {
        reply.value = picture.send(this.#assign(kind.value, variables));
      } else if (kind.case === "complete") {
        reply.completions = complete(kind.value.text, [variables, call?.routine.source.variables ?? {}]);
      } else {
        throw new Error("this runtime does not know that question.");
      }
    } catch (error) {
      reply.error = clip(messageOf(error), EVALUATED_WIDTH) || "it failed.";
      picture.refresh?.();
    }
    return reply;
  }

  #frame(id: bigint): Call {
    const call = this.picture.frames.get(id);
    if (!call) throw new Error("that frame is not part of the present stop.");
    return call;
  }

  /** The frame, module or object that a place starts from. */
  #find({ origin }: pb.Place = create(pb.PlaceSchema)): Parts {
    if (origin.case === "frame") return { fields: this.#frame(origin.value).variables };
    if (origin.case === "scope") {
      return { fields: this.sources.find(({ topLevel }) => topLevel.id === origin.value.by.value)?.variables ?? {} };
    }
    const found = origin.case === "object" && this.picture.partsOf(origin.value);
    if (!found) throw new Error("that is not part of the present stop.");
    return found;
  }

  #assign({ place, value: expression }: pb.AssignCallback, variables: Variables): unknown {
    const value = evaluate(this.hooks, expression, variables);
    if (place?.expression) {
      if (!/^[\p{ID_Continue}$]+$/u.test(place.expression)) {
        throw new Error(
          `\`${place.expression}\` is not a variable. Expand the value that holds it, and change it there.`,
        );
      }
      this.hooks.assign?.(variables, place.expression, value);
      return evaluate(this.hooks, place.expression, variables);
    }
    const [{ fields, items }, step] = [this.#find(place), place?.path[0]?.into];
    if (step?.case === "index" && items) return replaceItem(items, Number(step.value.indices[0]), value);
    if (step?.case === "key" && items instanceof Map) {
      const index = [...items.keys()].findIndex((key) => equals(pb.ValueSchema, keyOf(key), step.value));
      return replaceItem(items, index, value);
    }
    if (step?.case !== "member" || !fields) throw new Error("that cannot be assigned to.");
    valueIn(fields, step.value);
    if (place?.origin.case === "object") storeIn(fields, step.value, value);
    else this.hooks.assign?.(fields, step.value, value);
    return valueIn(fields, step.value);
  }
}

export function evaluate(hooks: Hooks, expression: string, variables: Variables, purpose = pb.Purpose.WATCH): unknown {
  if (!hooks.evaluate) throw new Error("this runtime evaluates no expressions.");
  return hooks.evaluate(expression, variables, purpose);
}

function complete(text: string, scopes: Variables[]): string[] {
  const [, dot, prefix = ""] = /(\.?)([\p{ID_Continue}$]*)$/u.exec(text.slice(-LISTED_WIDTH)) ?? [];
  if (dot) return [];
  const names = new Set(scopes.flatMap((variables) => entriesOf(variables).map(([name]) => name)));
  const matching = [...names].filter((name) => name.startsWith(prefix));
  return matching.sort().slice(0, MOST_COMPLETIONS);
}

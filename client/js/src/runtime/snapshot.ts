// What the session shows of a stopped mirror, and the answers to the daemon's questions about it.

import { create } from "@bufbuild/protobuf";
import * as pb from "stillframe/v1";

import { messageOf } from "../errors.js";
import { inFrame } from "../names.js";
import { operation } from "../rpc.js";
import { Ref, toValue } from "../values.js";
import type { Batch } from "./batch.js";
import type { Call, Task } from "./calls.js";
import { clip, describe, entriesOf, lengthOf, namer, pageOf, replaceItem, storeIn, valueIn } from "./description.js";
import type { Description, Variables } from "./description.js";
import type { Source } from "./source.js";
import { Unable } from "./trigger.js";

const LISTED_WIDTH = 200;
/** A value that was asked for by name gets more room than one of a list. */
export const EVALUATED_WIDTH = 10_000;
const MOST_FRAMES = 4000;
const MOST_NAMED = 10_000;
const MOST_COMPLETIONS = 1000;

/** What an interpreter gives, so that a person can look at its program in its own language. */
export interface Hooks<V extends Variables = Variables> {
  /** Gives watches, conditions and log messages. */
  evaluate?(expression: string, variables: V, purpose: pb.Purpose): unknown;
  /** Lets a person change a variable. It needs `evaluate`. */
  assign?(variables: V, name: string, value: unknown): void;
  /** Says how a value shows and expands. Giving nothing leaves that one as Node shows it. */
  describe?(value: unknown): Description | string | undefined;
}

/** As the hooks say, but it never fails, and its text fits. */
export function describeWith(hooks: Hooks, value: unknown, width: number): Description {
  try {
    const own = hooks.describe?.(value);
    const description = typeof own === "object" ? own : describe(value, width);
    return { ...description, text: clip(typeof own === "string" ? own : description.text, width) };
  } catch (error) {
    return { text: clip(`<cannot be shown: ${messageOf(error)}>`, width) };
  }
}

/** The ids that one stop gave out, and the live objects that they stand for. */
export class Snapshot {
  readonly frames = new Map<bigint, Call>();
  readonly #objects = new Map<bigint, Description>();

  constructor(
    private readonly batch: Batch,
    private readonly hooks: Hooks,
    private readonly sources: Source[],
  ) {}

  /** Sends a stack's frames, and gives the id of its top one. */
  sendFrames(task: Task, stack: bigint): bigint | undefined {
    let top;
    for (const call of task.calls().slice(0, MOST_FRAMES).reverse()) {
      top = this.batch.push(call.routine.symbol(this.batch), stack);
      this.batch.advance(top, call.line, call.site?.column);
      this.frames.set(top, call);
    }
    return top;
  }

  sendVariables(frame: bigint): void {
    this.#capture(create(pb.CaptureCallbackSchema, { place: inFrame(frame), named: true }));
  }

  /** Sends whatever the reply refers to, and gives the reply. Nothing that the program's code throws escapes. */
  answer({ id, frame, kind }: pb.Callback): pb.Reply {
    const reply = create(pb.ReplySchema, { id });
    try {
      // With no frame chosen, the program's outermost will do.
      const call = frame ? this.#frame(frame) : [...this.frames.values()][0];
      const variables = call?.variables ?? {};
      if (kind.case === "capture") this.#capture(kind.value);
      else if (kind.case === "evaluate")
        reply.value = this.#send(this.#evaluate(kind.value.expression, variables, kind.value.purpose));
      else if (kind.case === "assign") reply.value = this.#send(this.#assign(kind.value, variables));
      else if (kind.case === "complete")
        reply.completions = complete(kind.value, [variables, call?.routine.source.variables ?? {}]);
      else throw new Unable("this runtime does not know that question.");
    } catch (error) {
      reply.error = clip(messageOf(error), EVALUATED_WIDTH) || "it failed.";
    }
    return reply;
  }

  #frame(id: bigint): Call {
    const call = this.frames.get(id);
    if (!call) throw new Unable("that frame is not part of the present stop.");
    return call;
  }

  /** The frame, module or object that a place starts from. */
  #find({ origin }: pb.Place = create(pb.PlaceSchema)): Description {
    if (origin.case === "frame") return { text: "", fields: this.#frame(origin.value).variables };
    if (origin.case === "scope") {
      return {
        text: "",
        fields: this.sources.find(({ topLevel }) => topLevel.id === origin.value.by.value)?.variables ?? {},
      };
    }
    const found = origin.case === "object" && this.#objects.get(origin.value);
    if (!found) throw new Unable("that is not part of the present stop.");
    return found;
  }

  #evaluate(expression: string, variables: Variables, purpose = pb.Purpose.WATCH): unknown {
    if (!this.hooks.evaluate) throw new Unable("this runtime evaluates no expressions.");
    return this.hooks.evaluate(expression, variables, purpose);
  }

  #assign({ place, value: expression }: pb.AssignCallback, variables: Variables): unknown {
    const value = this.#evaluate(expression, variables);
    if (place?.expression) {
      if (!/^[\p{ID_Continue}$]+$/u.test(place.expression)) {
        throw new Unable(
          `\`${place.expression}\` is not a variable. Expand the value that holds it, and change it there.`,
        );
      }
      this.hooks.assign?.(variables, place.expression, value);
      return this.#evaluate(place.expression, variables);
    }
    const [{ fields, items }, step] = [this.#find(place), place?.path[0]?.into];
    if (step?.case === "index" && items) return replaceItem(items, Number(step.value.indices[0]), value);
    if (step?.case !== "member" || !fields) throw new Unable("that cannot be assigned to.");
    valueIn(fields, step.value);
    if (place?.origin.case === "object") storeIn(fields, step.value, value);
    else this.hooks.assign?.(fields, step.value, value);
    return valueIn(fields, step.value);
  }

  #capture({ place, named, start, count }: pb.CaptureCallback): void {
    const { fields, items } = this.#find(place);
    const entries = named && fields ? entriesOf(fields).slice(0, MOST_NAMED) : undefined;
    const page = items && pageOf(items, Number(start), count);
    const name = namer();
    const capture = {
      place,
      start,
      named:
        entries &&
        this.#glimpses(
          entries.map(([key]) => name(key)),
          entries.map(([, value]) => value),
        ),
      items: page && this.#glimpses(page.names, page.values),
      length: items && BigInt(lengthOf(items)),
    };
    this.batch.add(operation("capture", capture));
  }

  #glimpses(names: string[], values: unknown[]): pb.Glimpses {
    const described = values.map((value) => describeWith(this.hooks, value, LISTED_WIDTH));
    return create(pb.GlimpsesSchema, {
      names,
      texts: described.map(({ text }) => text),
      typeNames: described.map(({ typeName = "" }) => clip(typeName, LISTED_WIDTH)),
      handles: described.flatMap((description, index) =>
        expands(description) ? { index, ...this.#keep(description) } : [],
      ),
    });
  }

  /** The value to refer to it by: a new sketch if it has parts. */
  #send(value: unknown): pb.Value {
    const description = describeWith(this.hooks, value, EVALUATED_WIDTH);
    const shown = { typeName: clip(description.typeName ?? "", LISTED_WIDTH), text: description.text };
    if (!expands(description)) return create(pb.ValueSchema, { kind: { case: "opaque", value: shown } });
    const sketch = this.#keep(description);
    this.batch.add(operation("createObject", { kind: pb.ObjectKind.SKETCH, shown, ...sketch }));
    return toValue(new Ref(sketch.id));
  }

  #keep(description: Description): { id: bigint; length?: bigint } {
    const id = this.batch.newId();
    this.#objects.set(id, description);
    return { id, length: description.items && BigInt(lengthOf(description.items)) };
  }
}

function expands({ fields, items }: Description): boolean {
  return fields !== undefined || items !== undefined;
}

function complete(text: string, scopes: Variables[]): string[] {
  const [, dot, prefix = ""] = /(\.?)([\p{ID_Continue}$]*)$/u.exec(text.slice(-LISTED_WIDTH)) ?? [];
  const names = new Set(scopes.flatMap((variables) => entriesOf(variables).map(([name]) => name)));
  return dot
    ? []
    : [...names]
        .filter((name) => name.startsWith(prefix))
        .sort()
        .slice(0, MOST_COMPLETIONS);
}

// The picture of a program that is not recorded. It is made at a stop, filled in on demand, and dropped on resuming.

import { create } from "@bufbuild/protobuf";
import * as pb from "stillframe/v1";

import { inFrame } from "../names.js";
import { operation } from "../rpc.js";
import { Ref, toValue } from "../values.js";
import type { Picture } from "./answers.js";
import type { Batch } from "./batch.js";
import type { Call, Task } from "./calls.js";
import { type Hooks, describe, opaque, pageOf } from "./description.js";
import { type Parts, entriesOf, expands, lengthOf } from "./parts.js";
import type { Stacks } from "./stacks.js";
import { EVALUATED_WIDTH, LISTED_WIDTH, clip, namer } from "./text.js";

const MOST_FRAMES = 4000;
const MOST_NAMED = 10_000;

export class Snapshot implements Picture {
  readonly frames = new Map<bigint, Call>();
  readonly #objects = new Map<bigint, Parts>();

  constructor(
    private readonly batch: Batch,
    private readonly hooks: Hooks,
    private readonly stacks: Stacks,
  ) {}

  show(stopped: Task): bigint[] {
    this.stacks.dropEmpty();
    const tops = new Map(this.stacks.tasks().map((task) => [task, this.#sendFrames(task)]));
    // Every debugger asks for these at once.
    const top = tops.get(stopped);
    if (!top) return [];
    const asked = create(pb.CaptureCallbackSchema, { place: inFrame(top), named: true });
    this.capture({ fields: stopped.top?.variables }, asked);
    return [top];
  }

  partsOf(object: bigint): Parts | undefined {
    return this.#objects.get(object);
  }

  /** What has parts becomes a new sketch. */
  send(value: unknown): pb.Value {
    const description = describe(this.hooks, value, EVALUATED_WIDTH);
    if (!expands(description)) return opaque(description);
    const sketch = this.#keep(description);
    const shown = { typeName: clip(description.typeName ?? "", LISTED_WIDTH), text: description.text };
    this.batch.add(operation("createObject", { kind: pb.ObjectKind.SKETCH, shown, ...sketch }));
    return toValue(new Ref(sketch.id));
  }

  capture({ fields, items }: Parts, { place, named, start, count }: pb.CaptureCallback): void {
    const capture = create(pb.CaptureRequestSchema, { place, start });
    if (named && fields) {
      const [entries, name] = [entriesOf(fields).slice(0, MOST_NAMED), namer()];
      const [names, values] = [entries.map(([key]) => name(key)), entries.map(([, value]) => value)];
      capture.named = this.#glimpses(names, values);
    }
    if (items) {
      const { names, values } = pageOf(items, Number(start), count);
      [capture.items, capture.length] = [this.#glimpses(names, values), BigInt(lengthOf(items))];
    }
    this.batch.add(operation("capture", capture));
  }

  resume(): void {
    this.batch.add(operation("resetSession", { keepStacks: true }));
    this.frames.clear();
    this.#objects.clear();
  }

  /** Gives the id of the top one. */
  #sendFrames(task: Task): bigint | undefined {
    const stack = this.stacks.idOf(task);
    let top;
    for (const call of task.calls().slice(0, MOST_FRAMES).reverse()) {
      top = this.batch.push(call.routine.symbol(this.batch), stack);
      this.batch.advance(top, call.line, call.site?.column);
      this.frames.set(top, call);
    }
    return top;
  }

  #glimpses(names: string[], values: unknown[]): pb.Glimpses {
    const described = values.map((value) => describe(this.hooks, value, LISTED_WIDTH));
    return create(pb.GlimpsesSchema, {
      names,
      texts: described.map(({ text }) => text),
      typeNames: described.map(({ typeName = "" }) => clip(typeName, LISTED_WIDTH)),
      handles: described.flatMap((description, index) =>
        expands(description) ? { index, ...this.#keep(description) } : [],
      ),
    });
  }

  #keep(parts: Parts): { id: bigint; length?: bigint } {
    const id = this.batch.newId();
    this.#objects.set(id, parts);
    return { id, length: parts.items && BigInt(lengthOf(parts.items)) };
  }
}

// Keeps the session's copies of variables and objects true, by comparing them with the live ones.

import { create, equals, isMessage } from "@bufbuild/protobuf";
import * as pb from "stillframe/v1";

import { operation } from "../rpc.js";
import { Ref } from "../values.js";
import type { Batch } from "./batch.js";
import { type Hooks, describe, isPlain, keyOf, opaque, partsOf } from "./description.js";
import { type Items, type Parts, type Variables, entriesOf, lengthOf } from "./parts.js";
import { EVALUATED_WIDTH, LISTED_WIDTH, clip, namer } from "./text.js";

const NOT_CAPTURED = create(pb.ValueSchema, { kind: { case: "marker", value: pb.Marker.NOT_CAPTURED } });

/** What the session holds of a frame, module or object. */
export class Copy {
  readonly ref: Ref;
  readonly fields = new Map<string, unknown>();
  readonly items: unknown[] = [];
  /** For a map, the key of each item, as the program has it and as it was sent. */
  readonly keys: [unknown, pb.Value][] = [];
  /** The bound has left its variables out. */
  isBlank = false;
  /** The last pass that stored its variables. */
  pass = 0;

  constructor(readonly id: bigint) {
    this.ref = new Ref(id);
  }
}

interface Reached {
  readonly copy: Copy;
  readonly parts: Parts;
}

/** One pass runs from `begin` to `finish`. What it has no room for is stored as not captured. */
export class Comparer {
  #before = new Map<unknown, Reached>();
  #reached = new Map<unknown, Reached>();
  #room = 0;
  #pass = 0;
  readonly #classes = new Map<string, bigint>();
  readonly #nameClass = namer();

  constructor(
    private readonly batch: Batch,
    private readonly hooks: Hooks,
  ) {}

  begin(limit: number): void {
    [this.#before, this.#reached, this.#room] = [this.#reached, new Map<unknown, Reached>(), limit];
    this.#pass++;
  }

  /** Stores a scope's changes. It gives false if the scope is left out, and was so before. */
  update(copy: Copy, variables: Variables): boolean {
    if (copy.pass === this.#pass) return true;
    copy.pass = this.#pass;
    const [wasBlank, isBlank] = [copy.isBlank, this.#room <= 0];
    if (wasBlank && isBlank) return false;
    const entries = entriesOf(variables);
    copy.isBlank = isBlank;
    this.#room -= entries.length + 1;
    this.#storeFields(copy, entries, (value) => (isBlank ? NOT_CAPTURED : this.take(value)));
    return true;
  }

  /** What to store for a value. An object's own parts follow in `finish`. */
  take(value: unknown): unknown {
    const known = this.#reached.get(value);
    if (known) return known.copy.ref;
    const parts = partsOf(this.hooks, value);
    if (!parts) return isPlain(this.hooks, value) ? value : opaque(describe(this.hooks, value, EVALUATED_WIDTH));
    const size = (parts.items ? lengthOf(parts.items) : 0) + (parts.fields ? countOf(parts.fields) : 0);
    if (size > this.#room) return NOT_CAPTURED;
    this.#room -= size;
    const earlier = this.#before.get(value);
    const isAlike = earlier && kindOf(earlier.parts) === kindOf(parts) && earlier.parts.typeName === parts.typeName;
    const copy = isAlike ? earlier.copy : this.#create(parts);
    if (isAlike) this.#before.delete(value);
    this.#reached.set(value, { copy, parts });
    return copy.ref;
  }

  /** Stores the changes in all that was reached, nearest first, and frees the rest. */
  finish(): void {
    for (const { copy, parts } of this.#reached.values()) {
      this.#storeFields(copy, entriesOf(parts.fields ?? {}), (value) => this.take(value));
      if (parts.items instanceof Map) this.#storeEntries(copy, parts.items);
      else if (parts.items) this.#storeItems(copy, parts.items);
    }
    for (const { copy } of this.#before.values()) this.batch.destroy(copy.id);
    this.#before.clear();
  }

  partsOf(object: bigint): Parts | undefined {
    return [...this.#reached.values()].find(({ copy }) => copy.id === object)?.parts;
  }

  #create(parts: Parts): Copy {
    const name = parts.typeName ?? "Object";
    let symbol = this.#classes.get(name);
    if (symbol === undefined) {
      symbol = this.batch.newId();
      const definition = { id: symbol, name: this.#nameClass(name), kind: pb.SymbolKind.CLASS };
      this.batch.add(operation("define", { definition }));
      this.#classes.set(name, symbol);
    }
    return new Copy(this.batch.create(kindOf(parts), symbol));
  }

  #storeFields({ id, fields }: Copy, entries: [string, unknown][], take: (value: unknown) => unknown): void {
    const present = new Map(entries.map(([name, value]) => [clip(name, LISTED_WIDTH) || "?", value]));
    for (const name of fields.keys()) {
      if (!present.has(name) && fields.delete(name)) this.batch.delete(id, name);
    }
    for (const [name, live] of present) {
      const value = take(live);
      if (fields.has(name) && isSame(fields.get(name), value)) continue;
      fields.set(name, value);
      this.batch.store(id, name, value);
    }
  }

  #storeItems({ id, items }: Copy, live: Items): void {
    const values = Array.from(live as ArrayLike<unknown>, (value) => this.take(value));
    if (values.length < items.length) this.batch.splice(id, values.length, items.splice(values.length).length);
    for (const [index, value] of values.entries()) {
      if (index === items.length) this.batch.splice(id, index, 0, [value]);
      else if (!isSame(items[index], value)) this.batch.storeItem(id, index, value);
      items[index] = value;
    }
  }

  /** A map keeps its order, so an entry that is not where it was has been deleted. */
  #storeEntries({ id, items, keys }: Copy, live: Map<unknown, unknown>): void {
    const drop = (index: number) => {
      for (const [, sent] of keys.splice(index, 1)) this.batch.deleteEntry(id, sent);
      items.splice(index, 1);
    };
    let index = 0;
    for (const [key, entry] of live) {
      while (index < keys.length && !Object.is(keys[index]?.[0], key)) drop(index);
      const [isNew, value] = [index === keys.length, this.take(entry)];
      const [, sent] = (keys[index] ??= [key, keyOf(key)]);
      if (isNew || !isSame(items[index], value)) this.batch.storeEntry(id, sent, value);
      items[index++] = value;
    }
    while (index < keys.length) drop(keys.length - 1);
  }
}

function kindOf({ items }: Parts): pb.ObjectKind {
  return items instanceof Map ? pb.ObjectKind.MAP : items ? pb.ObjectKind.LIST : pb.ObjectKind.INSTANCE;
}

function countOf(fields: Variables): number {
  return fields instanceof Map ? fields.size : Object.getOwnPropertyNames(fields).length;
}

function isSame(before: unknown, now: unknown): boolean {
  if (Object.is(before, now)) return true;
  return isMessage(before, pb.ValueSchema) && isMessage(now, pb.ValueSchema) && equals(pb.ValueSchema, before, now);
}

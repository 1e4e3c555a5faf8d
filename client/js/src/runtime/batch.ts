// Operations in the packed form of a `StreamBatch`.

import { create, isMessage, toBinary } from "@bufbuild/protobuf";
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import * as pb from "stillframe/v1";

import { Ref, checkText, isInt64, toValue } from "../values.js";
import type { Standby } from "./standby.js";
import { EVALUATED_WIDTH, LISTED_WIDTH, clip, piecesOf } from "./text.js";

const { Opcode, Packing } = pb;
const FIELDS = pb.StreamBatchSchema.field;
const NONE_COPIED = { words: 0, floats: 0, texts: 0, values: 0, names: 0, operations: 0 };
const FULL_BYTES = 32 << 10;
const LONGEST_WORD = 10;
/** Below this, a word's zigzag form fits a 32-bit operation. */
const SMALL = 2 ** 30;

/** What a stream has gathered and not yet sent. It picks ids, and interns names. */
export class Batch {
  /** Counts the operations that may have written to a variable: all but `advance`. @internal */
  writes = 0;
  /** Gives the variables that have been set in the environment, once for each batch. @internal */
  environment?: () => Record<string, string>;
  /** Runs before the batch is next read or changed. @internal */
  beforeUse?: () => void;
  /** How much of each field the standby has. */
  #copied = NONE_COPIED;
  #isSighting = false;
  #isFleeting = false;
  #message = create(pb.StreamBatchSchema);
  // The words are encoded here, since as bigints they would cost more than all else together.
  #words = new Uint8Array(FULL_BYTES + 8 * LONGEST_WORD);
  #length = 0;
  #floats: number[] = [];
  /** Roughly, the bytes of all but the words. */
  #extra = 0;
  readonly #names = new Map<string, number>();
  #nextId: bigint;
  #lastId: bigint;
  #lastDistance: number | bigint = 0;

  /** `grew` is called after the first operation, and after the one that fills it. @internal */
  constructor(
    private readonly firstId: bigint,
    private readonly grew: (isFull: boolean) => void,
  ) {
    this.#nextId = this.#lastId = firstId;
  }

  /** @internal */
  get isEmpty(): boolean {
    this.beforeUse?.();
    return this.#length === 0;
  }

  /** An id for something that the next operation creates. */
  newId(): bigint {
    return this.#nextId++;
  }

  add(operation: pb.Operation): void {
    const wasEmpty = this.#begin(Opcode.OPERATION);
    this.#message.operations.push(operation);
    this.#extra += 32;
    this.#end(wasEmpty);
  }

  /** Pushes a frame with no arguments, and gives its id. */
  push(procedure: bigint, stack = 0n): bigint {
    const [wasEmpty, frame] = [this.#begin(Opcode.PUSH), this.newId()];
    this.#id(frame);
    this.#word(procedure - this.firstId);
    this.#word(stack - this.firstId);
    this.#end(wasEmpty);
    return frame;
  }

  advance(frame: bigint, line: number, column = 0): void {
    const wasEmpty = this.#begin(Opcode.ADVANCE);
    this.#id(frame);
    this.#word(line);
    this.#word(column);
    this.#end(wasEmpty);
  }

  pop(frame: bigint): void {
    const wasEmpty = this.#begin(Opcode.POP);
    this.#id(frame);
    this.#end(wasEmpty);
  }

  /** Gives a frame the result that it is about to be popped with. */
  result(frame: bigint, value: unknown): void {
    this.#pack(Opcode.RESULT, frame, [], [value]);
  }

  /** Records what the program has written. */
  output(channel: pb.Channel, text: string): void {
    for (const piece of piecesOf(text.toWellFormed())) {
      const wasEmpty = this.#begin(Opcode.OUTPUT);
      this.#word(channel);
      this.#value(piece);
      this.#end(wasEmpty);
    }
  }

  /** Stores in a variable of a frame, object or module. See `toValue`. */
  store(owner: bigint, name: string, value: unknown): void {
    // This may throw, and so comes before anything is packed.
    const packable = toPackable(value);
    const wasEmpty = this.#begin(Opcode.STORE);
    this.#id(owner);
    this.#word(this.#intern(name));
    this.#value(packable);
    this.#end(wasEmpty);
  }

  /** Unbinds such a variable. */
  delete(owner: bigint, name: string): void {
    this.#pack(Opcode.DELETE, owner, [this.#intern(name)]);
  }

  /** Creates an instance, a list or a map, and gives its id. Only an instance needs a class. */
  create(kind: pb.ObjectKind, symbol = 0n): bigint {
    const object = this.newId();
    this.#pack(Opcode.CREATE, object, [kind, symbol - this.firstId]);
    return object;
  }

  destroy(object: bigint): void {
    this.#pack(Opcode.DESTROY, object, []);
  }

  storeItem(list: bigint, index: number, value: unknown): void {
    this.#pack(Opcode.STORE_ITEM, list, [index], [value]);
  }

  /** Removes `count` items from `start` on, and puts these in their place. */
  splice(list: bigint, start: number, count: number, values: unknown[] = []): void {
    this.#pack(Opcode.SPLICE, list, [start, count, values.length], values);
  }

  storeEntry(map: bigint, key: unknown, value: unknown): void {
    this.#pack(Opcode.STORE_ENTRY, map, [], [key, value]);
  }

  deleteEntry(map: bigint, key: unknown): void {
    this.#pack(Opcode.DELETE_ENTRY, map, [], [key]);
  }

  /** Says how the runtime shows an object from now on. */
  show(object: bigint, typeName: string, text: string): void {
    this.#pack(Opcode.SHOW, object, [], [opaque(typeName, text)]);
  }

  /** Says that an exception was thrown in a frame. */
  raise(frame: bigint, isUncaught: boolean, typeName: string, message: string): void {
    this.#pack(Opcode.RAISE, frame, [Number(isUncaught)], [opaque(typeName, message)]);
  }

  /** Says that the next operation is no write of the program's, but the sight of what was already so. */
  sight(): void {
    this.#isSighting = true;
  }

  /** Sends what `add` adds in batches of its own, as sightings that are never stored. @internal */
  fleeting<T>(add: () => T): T {
    try {
      this.grew(true);
      this.#isFleeting = true;
      return add();
    } finally {
      this.grew(true);
      this.#isFleeting = false;
    }
  }

  /** Brings a copy up to date, and says whether all fitted. @internal */
  copyTo(standby: Standby): boolean {
    const [{ texts, values, names, operations }, floats, from] = [this.#message, this.#floats, this.#copied];
    if (from === NONE_COPIED) standby.clear();
    this.#copied = {
      words: this.#length,
      floats: floats.length,
      texts: texts.length,
      values: values.length,
      names: names.length,
      operations: operations.length,
    };
    return (
      standby.append(FIELDS.words.number, this.#words.subarray(from.words, this.#length)) &&
      (floats.length === from.floats || standby.append(FIELDS.floats.number, doubles(floats.slice(from.floats)))) &&
      texts.slice(from.texts).every((it) => standby.append(FIELDS.texts.number, Buffer.from(it))) &&
      names.slice(from.names).every((it) => standby.append(FIELDS.names.number, Buffer.from(it))) &&
      values.slice(from.values).every((it) => standby.append(FIELDS.values.number, toBinary(pb.ValueSchema, it))) &&
      operations
        .slice(from.operations)
        .every((it) => standby.append(FIELDS.operations.number, toBinary(pb.OperationSchema, it)))
    );
  }

  /** Gives what was gathered, and starts again. @internal */
  take(): pb.StreamBatch {
    this.beforeUse?.();
    this.#copied = NONE_COPIED;
    const message = this.#message;
    message.fleeting = this.#isFleeting;
    message.environment = { ...message.environment, ...this.environment?.() };
    const { words, floats } = FIELDS;
    message.$unknown = [packed(words.number, this.#words.subarray(0, this.#length))];
    if (this.#floats.length > 0) message.$unknown.push(packed(floats.number, doubles(this.#floats)));
    [this.#message, this.#length, this.#floats, this.#extra] = [create(pb.StreamBatchSchema), 0, [], 0];
    return message;
  }

  /** Drops what was gathered, but for the names, whose numbers are taken, and the news of the environment. @internal */
  clear(): void {
    const { names, environment } = this.take();
    Object.assign(this.#message, { names, environment });
  }

  #pack(opcode: pb.Opcode, id: bigint, words: (number | bigint)[], values: unknown[] = []): void {
    const packables = values.map(toPackable);
    this.#makeRoom(3 + words.length + 2 * values.length);
    const wasEmpty = this.#begin(opcode);
    this.#id(id);
    for (const word of words) this.#word(word);
    for (const packable of packables) this.#value(packable);
    this.#end(wasEmpty);
  }

  /** Only a long splice needs more than the room past a full batch. */
  #makeRoom(words: number): void {
    const needed = this.#length + words * LONGEST_WORD;
    if (needed <= this.#words.length) return;
    const larger = new Uint8Array(needed);
    larger.set(this.#words);
    this.#words = larger;
  }

  #begin(opcode: pb.Opcode): boolean {
    const wasEmpty = this.isEmpty;
    if (opcode !== Opcode.ADVANCE) this.writes++;
    if (this.#isSighting || this.#isFleeting) this.#word(Opcode.SIGHTING);
    this.#isSighting = false;
    this.#word(opcode);
    return wasEmpty;
  }

  #end(wasEmpty: boolean): void {
    const isFull = this.#length + this.#extra >= FULL_BYTES;
    if (wasEmpty || isFull) this.grew(isFull);
  }

  #value(value: Packable): void {
    if (typeof value === "number") {
      this.#pair(Packing.FLOAT, 0);
      this.#floats.push(value);
      this.#extra += 8;
    } else if (typeof value === "bigint") {
      this.#pair(Packing.INTEGER, value);
    } else if (typeof value === "boolean") {
      this.#pair(Packing.BOOLEAN, Number(value));
    } else if (typeof value === "string") {
      this.#pair(Packing.TEXT, 0);
      this.#message.texts.push(value);
      this.#extra += value.length;
    } else if (value instanceof Ref) {
      this.#pair(Packing.OBJECT, value.id - this.firstId);
    } else {
      this.#pair(Packing.VALUE, 0);
      this.#message.values.push(value);
      this.#extra += 64 + lengthOf(value.kind.value) + lengthOf(value.shown);
    }
  }

  #pair(packing: pb.Packing, word: number | bigint): void {
    this.#word(packing);
    this.#word(word);
  }

  #intern(name: string): number {
    this.beforeUse?.();
    const known = this.#names.get(name);
    if (known !== undefined) return known;
    this.#message.names.push(name);
    return this.#names.set(name, this.#names.size).size - 1;
  }

  /** Operations come in runs on one frame. */
  #id(id: bigint): void {
    if (id !== this.#lastId) [this.#lastId, this.#lastDistance] = [id, narrow(id - this.firstId)];
    this.#word(this.#lastDistance);
  }

  #word(word: number | bigint): void {
    const narrowed = typeof word === "number" ? word : narrow(word);
    if (typeof narrowed === "bigint") {
      this.#wideWord(BigInt.asIntN(64, narrowed));
      return;
    }
    let rest = ((narrowed << 1) ^ (narrowed >> 31)) >>> 0;
    for (; rest > 0x7f; rest >>>= 7) this.#words[this.#length++] = rest | 0x80;
    this.#words[this.#length++] = rest;
  }

  #wideWord(word: bigint): void {
    let rest = (word << 1n) ^ (word >> 63n);
    for (; rest > 0x7fn; rest >>= 7n) this.#words[this.#length++] = Number(rest & 0x7fn) | 0x80;
    this.#words[this.#length++] = Number(rest);
  }
}

type Packable = number | bigint | boolean | string | Ref | pb.Value;

function toPackable(value: unknown): Packable {
  if (typeof value === "number" || typeof value === "boolean") return value;
  if (typeof value === "string") return checkText(value);
  return value instanceof Ref || (typeof value === "bigint" && isInt64(value)) ? value : toValue(value);
}

function opaque(typeName: string, text: string): pb.Value {
  const value = { typeName: clip(typeName, LISTED_WIDTH), text: clip(text, EVALUATED_WIDTH) };
  return create(pb.ValueSchema, { kind: { case: "opaque", value } });
}

function lengthOf(part: unknown): number {
  return typeof part === "string" ? part.length : isMessage(part, pb.OpaqueSchema) ? part.text.length : 0;
}

function narrow(word: bigint): number | bigint {
  const number = Number(word);
  return Math.abs(number) < SMALL ? number : word;
}

function doubles(numbers: number[]): Uint8Array {
  const view = new DataView(new ArrayBuffer(numbers.length * 8));
  numbers.forEach((number, index) => {
    view.setFloat64(index * 8, number, true);
  });
  return new Uint8Array(view.buffer);
}

/** A repeated field that is encoded already. Protobuf writes an unknown field as it is. */
function packed(no: number, bytes: Uint8Array): { no: number; wireType: WireType; data: Uint8Array } {
  return { no, wireType: WireType.LengthDelimited, data: new BinaryWriter().bytes(bytes).finish() };
}

// How a value shows and expands.

import { inspect, types } from "node:util";

import { create } from "@bufbuild/protobuf";
import * as pb from "stillframe/v1";

import { messageOf } from "../errors.js";
import { toValue } from "../values.js";
import { GETTER, type Items, type Parts, type Variables, expands, lengthOf } from "./parts.js";
import { EVALUATED_WIDTH, LISTED_WIDTH, clip } from "./text.js";

const KEY_WIDTH = 100;
/** A value, as a person sees it. */
export interface Description extends Parts {
  text: string;
}

/** What an interpreter gives, so that a person can look at its program in its own language. */
export interface Hooks<V extends Variables = Variables> {
  /** Gives watches, conditions and log messages. */
  evaluate?(expression: string, variables: V, purpose: pb.Purpose): unknown;
  /** Lets a person change a variable. It needs `evaluate`. */
  assign?(variables: V, name: string, value: unknown): void;
  /** Says how a value shows and expands. Giving nothing leaves that one as Node shows it. */
  describe?(value: unknown): Description | string | undefined;
}

/** As the hooks say, else as Node shows it. It never fails, and runs no getter and none of a proxy's traps. */
export function describe(hooks: Hooks, value: unknown, width: number): Description {
  const own = ask(hooks, value);
  const description = typeof own === "object" ? own : { ...shapeOf(value), text: own ?? textOf(value, width) };
  return { ...description, text: clip(description.text, width) };
}

/** The parts of a value that they say all about, without the cost of its text. */
export function partsOf(hooks: Hooks, value: unknown): Parts | undefined {
  const own = ask(hooks, value);
  const hidesState = types.isDate(value) || types.isRegExp(value) || types.isPromise(value);
  const parts = typeof own === "object" ? own : own === undefined && !hidesState ? shapeOf(value) : {};
  return expands(parts) ? parts : undefined;
}

/** Whether the session can hold it as it is, and no hook shows it otherwise. */
export function isPlain(hooks: Hooks, value: unknown): boolean {
  return isScalar(value, EVALUATED_WIDTH) && ask(hooks, value) === undefined;
}

export function opaque({ typeName = "", text }: Description): pb.Value {
  return create(pb.ValueSchema, { kind: { case: "opaque", value: { typeName: clip(typeName, LISTED_WIDTH), text } } });
}

function isScalar(value: unknown, width: number): boolean {
  return typeof value === "string" ? value.length <= width : Object(value) !== value && typeof value !== "symbol";
}

function ask(hooks: Hooks, value: unknown): Description | string | undefined {
  try {
    return value === GETTER ? { text: "[Getter]", typeName: "getter" } : hooks.describe?.(value);
  } catch (error) {
    return { text: `<cannot be shown: ${messageOf(error)}>` };
  }
}

function textOf(value: unknown, width: number): string {
  const limits = { depth: 1, maxArrayLength: 20, maxStringLength: width, breakLength: Infinity };
  try {
    return inspect(value, { ...limits, customInspect: false, showProxy: true });
  } catch (error) {
    return `<cannot be shown: ${messageOf(error)}>`;
  }
}

function shapeOf(value: unknown): Parts {
  if (typeof value !== "object" || value === null) return { typeName: value === null ? "null" : typeof value };
  if (types.isProxy(value)) return { typeName: "Proxy" };
  const made: unknown = Object.getOwnPropertyDescriptor(Object.getPrototypeOf(value) ?? {}, "constructor")?.value;
  const typeName = (typeof made === "function" && typeof made.name === "string" && made.name) || "Object";
  const isCollection = Array.isArray(value) || types.isTypedArray(value) || types.isMap(value) || types.isSet(value);
  return isCollection ? { typeName, items: value as Items } : { typeName, fields: value as Variables };
}

/** The names and values of some items. Those of an array need no names. */
export function pageOf(items: Items, start: number, count: number): { names: string[]; values: unknown[] } {
  const length = Math.max(0, Math.min(count, lengthOf(items) - start));
  if (!("size" in items)) return { names: [], values: Array.from({ length }, (_, offset) => items[start + offset]) };
  const entries = [...items.entries()].slice(start, start + length);
  const name = (key: unknown, index: number) => (items instanceof Map ? entryName(key, index) : `#${String(index)}`);
  return {
    names: entries.map(([key], offset) => name(key, start + offset)),
    values: entries.map(([, value]) => value),
  };
}

/** `['key']`. A key that its text may not identify gets its position too, so no two names are the same. */
function entryName(key: unknown, index: number): string {
  const text = clip(textOf(key, KEY_WIDTH), KEY_WIDTH);
  return isScalar(key, KEY_WIDTH) && text.length < KEY_WIDTH ? `[${text}]` : `[${text}] #${String(index)}`;
}

const objectKeys = new WeakMap<WeakKey, pb.Value>();
let objectKeyCount = 0;

/** A recorded map's key. One that is an object keeps its first text, and gets a number to tell it from others. */
export function keyOf(key: unknown): pb.Value {
  if (isScalar(key, Infinity)) return toValue(key);
  if (typeof key === "symbol" && Symbol.keyFor(key) !== undefined) return opaque({ text: String(key) });
  const text = () => `${clip(textOf(key, KEY_WIDTH), KEY_WIDTH)} #${String(++objectKeyCount)}`;
  const value = objectKeys.get(key as WeakKey) ?? opaque({ text: text() });
  objectKeys.set(key as WeakKey, value);
  return value;
}

// How a value shows and expands.

import { inspect, types } from "node:util";

import { create } from "@bufbuild/protobuf";
import * as pb from "stillframe/v1";

import { messageOf } from "../errors.js";
import { toValue } from "../values.js";
import { Unable } from "./trigger.js";

export const LISTED_WIDTH = 200;
/** A value that was asked for by name gets more room than one of a list. */
export const EVALUATED_WIDTH = 10_000;
const KEY_WIDTH = 100;
/** Stands for a property whose getter is not run. */
const GETTER = Symbol("getter");

/** Values by name. */
export type Variables = Map<string, unknown> | Record<string, unknown>;
export type Items = ArrayLike<unknown> | Map<unknown, unknown> | Set<unknown>;

/** What a value expands to. A person edits it by assigning to these. */
export interface Parts {
  typeName?: string;
  fields?: Variables;
  items?: Items;
}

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

export function expands({ fields, items }: Parts): boolean {
  return fields !== undefined || items !== undefined;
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

export function entriesOf(variables: Variables): [string, unknown][] {
  if (variables instanceof Map) return [...variables];
  return Object.getOwnPropertyNames(variables).map((name) => {
    const property = Object.getOwnPropertyDescriptor(variables, name) ?? {};
    return [name, "value" in property ? property.value : GETTER];
  });
}

export function valueIn(variables: Variables, name: string): unknown {
  const entry = entriesOf(variables).find(([key]) => key === name);
  if (!entry) throw new Unable(`there is no \`${name}\` to assign to.`);
  return entry[1];
}

export function storeIn(variables: Variables, name: string, value: unknown): void {
  if (variables instanceof Map) variables.set(name, value);
  else variables[name] = value;
}

export function lengthOf(items: Items): number {
  return "size" in items ? items.size : items.length;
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

/** Assigns to an item, and gives what it now holds. */
export function replaceItem(items: Items, index: number, value: unknown): unknown {
  if (index < 0 || index >= lengthOf(items)) throw new Unable(`there is no item ${String(index)}.`);
  if (items instanceof Set) throw new Unable("a set's items cannot be assigned to.");
  if (items instanceof Map) items.set([...items.keys()][index], value);
  else (items as unknown[])[index] = value;
  return pageOf(items, index, 1).values[0];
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

/** The text, or as much of it as fits with an ellipsis. */
export function clip(text: string, width: number): string {
  return text.length <= width ? text : `${text.slice(0, width - 1)}…`;
}

/** Tells repeats apart: `f`, `f (2)`, `f (3)`. */
export function namer(): (name: string) => string {
  const counts = new Map<string, number>();
  return (wanted) => {
    // Three bytes a character still fit the longest name that a session takes.
    const name = clip(wanted, LISTED_WIDTH) || "?";
    let unique = name;
    while (counts.has(unique)) {
      const count = (counts.get(name) ?? 0) + 1;
      counts.set(name, count);
      unique = `${name} (${String(count)})`;
    }
    counts.set(unique, 1);
    return unique;
  };
}

// How a value shows and expands.

import { inspect, types } from "node:util";

import { Unable } from "./trigger.js";

/** Values by name. They are read only at a stop. */
export type Variables = Map<string, unknown> | Record<string, unknown>;

/** A value, as a person sees it. Its parts are read when it is expanded, and edited by assigning to them. */
export interface Description {
  text: string;
  typeName?: string;
  /** Its named parts. */
  fields?: Variables;
  /** Its elements or entries. */
  items?: ArrayLike<unknown> | Map<unknown, unknown> | Set<unknown>;
}

/** Stands for a property whose getter is not run. */
const GETTER = Symbol("getter");
const KEY_WIDTH = 100;

/** A value as Node shows it. It runs no getter, and none of a proxy's traps. */
export function describe(value: unknown, width: number): Description {
  if (value === GETTER) return { text: "[Getter]", typeName: "getter" };
  const limits = { depth: 1, maxArrayLength: 20, maxStringLength: width, breakLength: Infinity };
  const text = inspect(value, { ...limits, customInspect: false, showProxy: true });
  if (typeof value !== "object" || value === null) return { text, typeName: value === null ? "null" : typeof value };
  if (types.isProxy(value)) return { text, typeName: "Proxy" };
  const typeName = (Object.getPrototypeOf(value) as object | null)?.constructor.name ?? "Object";
  const isCollection =
    Array.isArray(value) || types.isTypedArray(value) || value instanceof Map || value instanceof Set;
  return isCollection ? { text, typeName, items: value } : { text, typeName, fields: value as Variables };
}

export function entriesOf(variables: Variables): [string, unknown][] {
  if (variables instanceof Map) return [...variables];
  const properties = Object.entries(Object.getOwnPropertyDescriptors(variables));
  return properties.map(([name, property]) => [name, "value" in property ? property.value : GETTER]);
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

type Items = NonNullable<Description["items"]>;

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
  const text = clip(describe(key, KEY_WIDTH).text, KEY_WIDTH);
  const isLiteral = Object(key) !== key && typeof key !== "symbol" && text.length < KEY_WIDTH;
  return isLiteral ? `[${text}]` : `[${text}] #${String(index)}`;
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
    const name = clip(wanted, 200) || "?";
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

// A program's source, as the session knows it.

import { createHash } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";

import { create } from "@bufbuild/protobuf";
import * as pb from "stillframe/v1";

import { toSymbolRef } from "../names.js";
import { operation } from "../rpc.js";
import type { Spot } from "./arming.js";
import type { Batch } from "./batch.js";
import { type LineMap, between } from "./line-map.js";
import type { Variables } from "./parts.js";
import { namer } from "./text.js";

// A session lets symbols nest 24 deep, and the module and a procedure's variables count too.
const DEEPEST = 20;
const LONGEST_TEXT = 1 << 20;

/** A function, method or other body of code that has frames. One whose lines lie in another's is nested in it. */
export interface Procedure {
  name: string;
  firstLine: number;
  lastLine: number;
}

/** A statement: somewhere that the program can stop. */
export interface Site extends Spot {
  readonly source: Source;
}

/** A procedure or a module's top level, in its place among the others. */
export class Routine {
  /** Its symbol, or zero until it is sent. */
  id = 0n;
  readonly path: string;
  readonly #name: string;
  readonly #children: Routine[] = [];
  readonly #nameChild = namer();

  constructor(
    readonly source: Source,
    readonly procedure: Procedure,
    private readonly parent?: Routine,
  ) {
    this.path = parent ? `${parent.path}.${procedure.name}` : procedure.name;
    this.#name = parent ? parent.#nameChild(procedure.name) : procedure.name;
    if (parent) parent.#children.push(this);
  }

  /** Its id. It is defined now if it was added after its module was sent. */
  symbol(batch: Batch): bigint {
    if (!this.id)
      batch.add(operation("define", { parent: toSymbolRef(this.parent?.id), definition: this.definition(batch) }));
    return this.id;
  }

  /** The session was emptied. */
  forget(): void {
    this.id = 0n;
    for (const child of this.#children) child.forget();
  }

  definition(batch: Batch): pb.Definition {
    this.id ||= batch.newId();
    return create(pb.DefinitionSchema, {
      id: this.id,
      name: this.#name,
      kind: this.parent ? pb.SymbolKind.FUNCTION : pb.SymbolKind.MODULE,
      range: { line: this.procedure.firstLine, endLine: this.procedure.lastLine },
      members: this.#children.map((child) => child.definition(batch)),
    });
  }
}

/** A file, which the session holds as a module. */
export class Source {
  readonly path: string;
  /** One for each statement, in the order given. */
  readonly sites: Site[];
  /** @internal */
  readonly topLevel: Routine;
  /** The module's own variables: those of its top level. @internal */
  variables: Variables = {};
  readonly #routines = new Map<string, Routine[]>();
  /** Every declaration of its file, oldest first. They share this list. */
  #editions: Source[] = [this];
  #isSuperseded = false;
  #followed?: { into: Source; lines: LineMap };

  /** @internal */
  constructor(
    name: string,
    path: string,
    private readonly text: string,
    statements: Iterable<number | Spot>,
    procedures: Procedure[],
    /** Steps pass over it when the debugger asks for just the person's own code. */
    readonly isLibrary: boolean,
  ) {
    this.path = existsSync(path) ? realpathSync(path) : path;
    const spots = Array.from(statements, (at) => (typeof at === "number" ? { line: at, column: 0 } : at));
    this.sites = spots.map(({ line, column }) => ({ source: this, line, column }));
    this.topLevel = new Routine(this, { name, firstLine: 1, lastLine: text.split("\n").length });
    this.#nest(procedures);
  }

  /** The last declaration of its file, to which breakpoints are bound. @internal */
  get newest(): Source {
    return this.#editions.at(-1) ?? this;
  }

  /** Notes that it declares the file of `earlier` again, and gives the sources that this makes stale. @internal */
  succeed(earlier: Source): Source[] {
    const editions = (this.#editions = earlier.#editions);
    const stale =
      earlier.text === this.text ? [] : editions.slice(editions.findLastIndex((it) => it.#isSuperseded) + 1);
    for (const source of stale) source.#isSuperseded = true;
    editions.push(this);
    return stale;
  }

  /** Where one of its statements is in the newest text, if anywhere. @internal */
  inNewest(spot: Spot): Spot | undefined {
    if (!this.#isSuperseded) return spot;
    const into = this.newest;
    const edition = ({ text, sites }: Source) => ({ text, statements: sites });
    if (this.#followed?.into !== into) this.#followed = { into, lines: between(edition(this), edition(into)) };
    return this.#followed.lines(spot);
  }

  /** The procedure that has this name, and starts here if several do. One that was not declared is added. @internal */
  routine(name: string, firstLine?: number): Routine {
    const named = this.#routines.get(name);
    const found = firstLine === undefined ? named?.[0] : named?.find((it) => it.procedure.firstLine === firstLine);
    return found ?? this.#add({ name, firstLine: firstLine ?? 0, lastLine: firstLine ?? 0 }, this.topLevel);
  }

  /** Defines the module, or defines it again. @internal */
  send(batch: Batch): void {
    const statements = this.sites.map(({ line, column }) => ({ line, column }));
    const isTooLong = this.text.length > LONGEST_TEXT;
    const source = { path: this.path, text: isTooLong ? "" : this.text, statements };
    const definition = { ...this.topLevel.definition(batch), module: create(pb.ModuleHeaderSchema, { source }) };
    // Without this, the session would miss an edit that leaves a statement on each line that had one.
    if (isTooLong)
      definition.content = create(pb.ContentSchema, { data: createHash("sha256").update(this.text).digest() });
    if (this.isLibrary) definition.modifiers.push(pb.Modifier.LIBRARY);
    if (this.#isSuperseded) definition.modifiers.push(pb.Modifier.SUPERSEDED);
    batch.add(operation("replaceModule", { definition }));
  }

  #nest(procedures: Procedure[]): void {
    const around: Routine[] = [];
    for (const procedure of procedures.toSorted((a, b) => a.firstLine - b.firstLine || b.lastLine - a.lastLine)) {
      const depth = around.findLastIndex((outer) => encloses(outer.procedure, procedure)) + 1;
      around.length = Math.min(depth, DEEPEST);
      around.push(this.#add(procedure, around.at(-1) ?? this.topLevel));
    }
  }

  #add(procedure: Procedure, parent: Routine): Routine {
    const routine = new Routine(this, procedure, parent);
    this.#routines.set(procedure.name, [...(this.#routines.get(procedure.name) ?? []), routine]);
    return routine;
  }
}

function encloses(outer: Procedure, inner: Procedure): boolean {
  // Two that share their only line are more likely side by side.
  return inner.lastLine <= outer.lastLine && outer.firstLine < outer.lastLine;
}

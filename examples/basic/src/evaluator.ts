// Works out a statement's expressions. It makes the calls, and leaves names, operators and conversions to the daemon.

import { Ref, fromValue, inFrame, operation, toPlace, toSymbolRef, toValue } from "stillframe";
import type { Frame, Hosted } from "stillframe/runtime";
import * as pb from "stillframe/v1";

import { type Expression, Fault, type Reference, outside } from "./code.js";

const { SUB, FUNCTION, PROPERTY_GET, PROPERTY_LET, PROPERTY_SET, DECLARE, MODULE, ENUM } = pb.SymbolKind;

const PROCEDURES = [SUB, FUNCTION, DECLARE, PROPERTY_GET, PROPERTY_LET, PROPERTY_SET];
/** The functions that the daemon evaluates. */
const BUILT_IN = /^(Abs|Fix|Int|Sgn|LenB?|ChrW?|C(Bool|Byte|Cur|Date|Dbl|Int|Lng|LngLng|LngPtr|Sng|Str|Var))$/i;
const CONVERSIONS: Partial<Record<string, string>> = {
  uint8: "CByte",
  int16: "CInt",
  int32: "CLng",
  int64: "CLngLng",
  float32: "CSng",
  float64: "CDbl",
  currency: "CCur",
};

/** Runs a procedure, and gives the temporary that holds its result, if it has one. */
export type Invoke = (procedure: pb.Symbol, places: pb.Place[], receiver?: pb.Place) => Promise<bigint | undefined>;

/** What a name or a member stands for. */
type Meaning =
  { procedure: pb.Symbol; receiver?: pb.Place } | { procedure?: undefined; place: pb.Place; symbol?: pb.Symbol };

export class Evaluator {
  /** New objects and results, which must live until the statement ends. */
  readonly temporaries: bigint[] = [];

  constructor(
    private readonly runtime: Hosted,
    private readonly frame: Frame,
    private readonly invoke: Invoke,
  ) {}

  /** Where the daemon finds an expression's value. A variable stays itself, so a ByRef parameter can stand for it. */
  async place(expression: Expression): Promise<pb.Place> {
    const [only] = expression;
    if (expression.length === 1 && typeof only === "object" && only.kind !== "is") return this.#locate(only);
    return inFrame(this.frame.id, await this.#text(expression));
  }

  async value(expression: Expression): Promise<pb.Value> {
    return this.read(await this.place(expression));
  }

  /** An expression's value after one of VBA's conversions. */
  async as<T extends "CBool" | "CLng" | "CStr">(conversion: T, expression: Expression) {
    const value = fromValue(await this.value([`${conversion}(`, ...expression, ")"]));
    return value as { CBool: boolean; CLng: number; CStr: string }[T];
  }

  async read(place: pb.Place): Promise<pb.Value> {
    return (await this.runtime.session.call("getValue", { place })).value ?? toValue(undefined);
  }

  async call(callee: Reference, given: Expression[]): Promise<void> {
    const meaning = await this.#meaning(callee, true);
    if (!meaning.procedure) throw new Fault(`${"name" in callee ? `\`${callee.name}\`` : "that"} is no procedure`);
    await this.#call(meaning.procedure, meaning.receiver, await this.#places(given));
  }

  async assign(target: Reference, from: pb.Place, isSet = false): Promise<void> {
    const [head, given] = target.kind === "index" ? [target.of, target.arguments] : [target, undefined];
    const meaning = await this.#meaning(head, given !== undefined);
    if (!meaning.procedure) {
      const place = given ? await this.#element(meaning.place, given) : meaning.place;
      await this.runtime.apply(operation("setValue", { place, to: { from: { case: "place", value: from } } }));
      return;
    }
    const setter = await this.runtime.session.symbol(`${meaning.procedure.path}]${isSet ? "Set" : "Let"}`);
    await this.#call(setter, meaning.receiver, [...(await this.#places(given ?? [])), from]);
  }

  /** The expression with each reference replaced by its value, from left to right. */
  async #text(expression: Expression): Promise<string> {
    const pieces = [];
    for (const term of expression) {
      if (typeof term === "string") pieces.push(term);
      else if (term.kind === "is")
        pieces.push(String((await this.#identity(term.left)) === (await this.#identity(term.right))));
      else pieces.push(literal(await this.value([term])));
    }
    return pieces.join(" ");
  }

  async #identity(expression: Expression): Promise<bigint> {
    const { kind } = await this.value(expression);
    if (kind.case === "marker" && kind.value === pb.Marker.NOTHING) return 0n;
    if (kind.case !== "object") throw new Fault("`Is` compares objects");
    return kind.value.id;
  }

  async #locate(reference: Reference): Promise<pb.Place> {
    if (reference.kind === "new") return this.#create(reference.type);
    const [head, given] = reference.kind === "index" ? [reference.of, reference.arguments] : [reference, undefined];
    const meaning = await this.#meaning(head, given !== undefined);
    const isBuiltIn = meaning.procedure ? isLibrary(meaning.procedure) : !meaning.symbol;
    if (head.kind === "name" && given && isBuiltIn) return this.#builtIn(head.name, given);
    if (meaning.procedure) {
      const result = await this.#call(meaning.procedure, meaning.receiver, await this.#places(given ?? []));
      if (!result) throw new Fault(`\`${meaning.procedure.name}\` has no result`);
      return result;
    }
    const place = given ? await this.#element(meaning.place, given) : meaning.place;
    if (meaning.symbol?.modifiers.includes(pb.Modifier.AS_NEW))
      await this.runtime.apply(operation("instantiate", { place }));
    return place;
  }

  async #meaning(reference: Reference, isCalled: boolean): Promise<Meaning> {
    if (reference.kind === "name") return this.#lookUp(reference.name, isCalled);
    if (reference.kind !== "member") return { place: await this.#locate(reference) };
    const { of, name } = reference;
    if (of.kind === "name") {
      const { symbol } = await this.runtime.session.resolve(of.name, this.frame.procedure.id);
      if (symbol && [MODULE, ENUM].includes(symbol.kind)) return this.#lookUp(`${of.name}.${name}`, true);
    }
    const owner = await this.#locate(of);
    const [object, place] = [fromValue(await this.read(owner)), within(owner, { case: "member", value: name })];
    if (!(object instanceof Ref)) return { place };
    const symbol = (await this.runtime.session.call("dispatch", { object: object.id, member: name })).resolution
      ?.symbol;
    if (!symbol) throw new Fault(`the object has no public member \`${name}\``);
    return PROCEDURES.includes(symbol.kind) ? { procedure: symbol, receiver: owner } : { place, symbol };
  }

  async #lookUp(name: string, isCalled: boolean): Promise<Meaning> {
    const { id, procedure } = this.frame;
    const { symbol } = await this.runtime.session.resolve(name, procedure.id);
    // Inside a function, its bare name is its result.
    const isResult = symbol?.id === procedure.id && !isCalled;
    if (!symbol || isResult || !PROCEDURES.includes(symbol.kind)) return { place: inFrame(id, name), symbol };
    const isMethod = (await this.runtime.session.symbol(symbol.parent)).kind === pb.SymbolKind.CLASS;
    return { procedure: symbol, receiver: isMethod ? inFrame(id, "Me") : undefined };
  }

  async #places(expressions: Expression[]): Promise<pb.Place[]> {
    const places = [];
    for (const expression of expressions) places.push(await this.place(expression));
    return places;
  }

  async #element(array: pb.Place, given: Expression[]): Promise<pb.Place> {
    const indices = [];
    for (const index of given) indices.push(BigInt(await this.as("CLng", index)));
    return given.length > 0 ? within(array, { case: "index", value: { indices } }) : array;
  }

  async #call(procedure: pb.Symbol, receiver: pb.Place | undefined, places: pb.Place[]): Promise<pb.Place | undefined> {
    if (isLibrary(procedure) || procedure.kind === DECLARE) throw outside(`\`${procedure.name}\``);
    const result = await this.invoke(procedure, places, receiver);
    return result === undefined ? undefined : this.#keep(result);
  }

  async #create(type: string): Promise<pb.Place> {
    const { symbol } = await this.runtime.session.resolve(type, this.frame.procedure.id, pb.Context.TYPE);
    if (!symbol || isLibrary(symbol)) throw outside(`\`New ${type}\``);
    const id = this.runtime.batch.newId();
    const place = this.#keep(id);
    await this.runtime.apply(operation("createObject", { id, symbol: toSymbolRef(symbol.id), hold: true }));
    return place;
  }

  async #builtIn(name: string, [argument = [], dimension]: Expression[]): Promise<pb.Place> {
    const end = ({ lbound: "lower", ubound: "upper" } as const)[name.toLowerCase()];
    if (BUILT_IN.test(name) && !dimension) return this.place([`${name}(`, ...argument, ")"]);
    if (!end) throw outside(`\`${name}\``);
    const { kind } = await this.value(argument);
    const bounds = kind.case === "array" && kind.value.bounds[(await this.as("CLng", dimension ?? ["1"])) - 1];
    if (!bounds) throw new Fault(`\`${name}\` needs an array with that dimension`);
    return inFrame(this.frame.id, `CLng(${String(bounds[end])})`);
  }

  #keep(temporary: bigint): pb.Place {
    this.temporaries.push(temporary);
    return toPlace({ origin: { case: "temporary", value: temporary } });
  }
}

function isLibrary({ address }: pb.Symbol): boolean {
  return address.startsWith("VBA#");
}

function within(
  { origin, expression, path }: pb.Place,
  into: { case: "member"; value: string } | { case: "index"; value: { indices: bigint[] } },
): pb.Place {
  return toPlace({ origin, expression, path: [...path, { into }] });
}

/** An expression that the daemon reads as this very value, of this very type. */
export function literal(value: pb.Value): string {
  const [{ kind }, plain] = [value, fromValue(value)];
  const conversion = CONVERSIONS[kind.case ?? ""];
  if (conversion) return `${conversion}("${String(plain)}")`;
  if (kind.case === "date") return `CDate(CDbl("${String(kind.value)}"))`;
  if (kind.case === "marker") return pb.Marker[kind.value];
  if (typeof plain === "boolean") return String(plain);
  if (typeof plain !== "string") throw new Fault("an operator needs a number, a string, a date or a Boolean");
  return `("${plain.replaceAll('"', '""').replaceAll("\r", '" & vbCr & "').replaceAll("\n", '" & vbLf & "')}")`;
}

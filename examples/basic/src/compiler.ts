// Compiles one procedure's body. Its declarations are the session's already, so they are passed over.

import type { Spot } from "stillframe/runtime";
import type { Ticket } from "stillframe/v1";

import { type Action, type Code, type Expression, Fault, type Jump, type Loop, outside } from "./code.js";
import { Reader } from "./reader.js";

const ENDS = ["End Sub", "End Function", "End Property"];
const UNCOVERED = "For Each,Select,With,While,On,GoTo,GoSub,Resume,RaiseEvent,Erase,Stop,End,Open,#".split(",");

export function compile({ file, range, text }: Ticket): Code {
  const reader = new Reader(text, range?.line ?? 1);
  try {
    return new Compiler(reader).procedure();
  } catch (error) {
    throw error instanceof Fault ? new Fault(`${file}:${String(reader.spot.line)}: ${error.message}`) : error;
  }
}

class Compiler {
  readonly #code: Code = [];
  /** The `Exit` jumps of each loop that is open, innermost last. */
  readonly #loops: { exit: string; jumps: (Jump | Loop)[] }[] = [];

  constructor(private readonly reader: Reader) {}

  procedure(): Code {
    this.#skipStatement();
    this.#block(...ENDS);
    this.#emit({ do: "return" }, this.reader.spot);
    return this.#code;
  }

  #emit<A extends Action>(action: A, spot?: Spot): A {
    this.#code.push(Object.assign<Action, { spot?: Spot }>(action, { spot }));
    return action;
  }

  /** A jump whose target `land` gives later. */
  #jump(unless?: Expression, spot?: Spot): Jump {
    return this.#emit({ do: "jump", unless, to: 0 }, spot);
  }

  #land(...jumps: (Jump | Loop)[]): void {
    for (const jump of jumps) jump.to = this.#code.length;
  }

  #skipStatement(): void {
    while (!this.reader.endsStatement) this.reader.take();
  }

  /** Compiles statements until one of these phrases is next. */
  #block(...ends: string[]): void {
    const { reader } = this;
    while (!reader.sees(...ends)) {
      if (reader.isDone || reader.sees(...ENDS)) throw new Fault(`\`${String(ends.at(-1))}\` is missing`);
      if (reader.accept("\n", ":")) continue;
      this.#statement();
      if (!reader.endsStatement) throw reader.unexpected();
    }
  }

  #statement(): void {
    const { reader } = this;
    const { spot } = reader;
    const uncovered = reader.accept(...UNCOVERED);
    if (uncovered) throw outside(`\`${uncovered}\``);
    if (reader.seesLabel) throw outside("a label");
    if (reader.accept("Dim", "Const", "Static", "Attribute")) this.#skipStatement();
    else if (reader.accept("If")) this.#if(spot);
    else if (reader.accept("For")) this.#for(spot);
    else if (reader.accept("Do")) this.#do(spot);
    else if (reader.sees("Exit For", "Exit Do")) this.#exitLoop(spot);
    else this.#emit(this.#simple(), spot);
  }

  #simple(): Action {
    const { reader } = this;
    if (reader.accept("Exit Sub", "Exit Function", "Exit Property")) return { do: "return" };
    if (reader.accept("Debug . Print"))
      return { do: "print", value: reader.endsStatement ? [`""`] : reader.expression() };
    if (reader.accept("ReDim")) return this.#resize();
    if (reader.sees("Else", "ElseIf", "Next", "Loop")) throw new Fault(`this \`${reader.next.text}\` closes nothing`);
    const keyword = reader.accept("Set", "Let", "Call");
    const target = reader.reference(keyword === undefined);
    if (reader.accept("=")) return { do: "assign", target, value: reader.expression(), isSet: keyword === "Set" };
    if (target.kind === "index") return { do: "call", callee: target.of, arguments: target.arguments };
    return {
      do: "call",
      callee: target,
      arguments: reader.endsStatement ? [] : reader.list(() => reader.expression()),
    };
  }

  #resize(): Action {
    const { reader } = this;
    const [preserve, name] = [reader.accept("Preserve") !== undefined, reader.name()];
    reader.expect("(");
    const bounds = reader.list((): [Expression, Expression] => {
      const first = reader.expression();
      return reader.accept("To") ? [first, reader.expression()] : [[], first];
    });
    reader.expect(")");
    return { do: "resize", array: { kind: "name", name }, bounds, preserve };
  }

  #if(spot: Spot): void {
    const { reader } = this;
    const skip = this.#jump(reader.expression(), spot);
    reader.expect("Then");
    const end = reader.sees("\n") ? "End If" : "\n";
    this.#block("ElseIf", "Else", end);
    const branch = reader.spot;
    const keyword = reader.accept("ElseIf", "Else");
    const done = keyword ? [this.#jump()] : [];
    this.#land(skip);
    if (keyword === "ElseIf") this.#if(branch);
    if (keyword === "Else") this.#block(end);
    if (keyword !== "ElseIf" && end !== "\n") reader.expect(end);
    this.#land(...done);
  }

  #for(spot: Spot): void {
    const { reader } = this;
    const [counter, loop] = [reader.reference(), this.#code.length];
    reader.expect("=");
    const first = reader.expression();
    reader.expect("To");
    const [last, step] = [reader.expression(), reader.accept("Step") ? reader.expression() : ["1"]];
    const jumps = this.#body("Exit For", "Next", this.#emit({ do: "for", counter, first, last, step, to: 0 }, spot));
    this.#emit({ do: "next", counter, loop }, reader.spot);
    reader.expect("Next");
    if (!reader.endsStatement) reader.name();
    this.#land(...jumps);
  }

  #do(spot: Spot): void {
    const start = this.#code.length;
    const jumps = this.#body("Exit Do", "Loop", this.#jump(this.#goesOn(), spot));
    const end = this.reader.spot;
    this.reader.expect("Loop");
    jumps.push(this.#jump(this.#goesOn(), end));
    this.#jump().to = start;
    this.#land(...jumps);
  }

  /** The test after a `Do` or a `Loop`. */
  #goesOn(): Expression {
    const keyword = this.reader.accept("While", "Until");
    return keyword ? [keyword === "Until" ? "Not CBool(" : "(", ...this.reader.expression(), ")"] : ["True"];
  }

  /** Compiles a loop's body, and gives the jumps that leave it. */
  #body(exit: string, end: string, head: Jump | Loop): (Jump | Loop)[] {
    const jumps = [head];
    this.#loops.push({ exit, jumps });
    this.#block(end);
    this.#loops.pop();
    return jumps;
  }

  #exitLoop(spot: Spot): void {
    const exit = this.reader.accept("Exit For", "Exit Do");
    const loop = this.#loops.findLast((it) => it.exit === exit);
    if (!loop) throw new Fault(`this \`${String(exit)}\` is in no such loop`);
    loop.jumps.push(this.#jump(undefined, spot));
  }
}

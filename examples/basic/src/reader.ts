// Reads a procedure's words, and the expressions among them.

import type { Spot } from "stillframe/runtime";

import { type Expression, Fault, type Reference, outside } from "./code.js";

const SKIPPED = /[ \t\r]+_[ \t\r]*\n|[ \t\r]+|'.*|Rem\b.*/;
const LITERAL =
  /"(?:[^"\n]|"")*"|#[^#\n]+#|&[HO]\w+&?|\d*\.?\d+(?:E[+-]?\d+)?[%&!#@]?|(?:True|False|Empty|Null|Nothing)\b/;
const NAME = /\p{L}[\p{L}\d_]*\$?/u;
const TOKEN = new RegExp(`(${SKIPPED.source})|(${LITERAL.source})|(${NAME.source})|<>|<=|>=|:=|[^]`, "giu");
const OPERATORS = "^ * / \\ Mod + - & = <> < <= > >= Like And Or Xor Eqv Imp".split(" ");

interface Token extends Spot {
  text: string;
  kind: "literal" | "name" | "sign";
  isAfterSpace: boolean;
}

export class Reader {
  readonly #tokens: Token[] = [];
  readonly #end: Token;
  #index = 0;

  constructor(source: string, line: number) {
    let [lineStart, isAfterSpace] = [0, false];
    for (const { 0: text, 1: skipped, 2: literal, 3: name, index } of source.matchAll(TOKEN)) {
      const kind = literal ? "literal" : name ? "name" : "sign";
      if (!skipped) this.#tokens.push({ text, kind, line, column: index - lineStart + 1, isAfterSpace });
      if (text.endsWith("\n")) [line, lineStart] = [line + 1, index + text.length];
      isAfterSpace = Boolean(skipped);
    }
    this.#end = { text: "\n", kind: "sign", line, column: 1, isAfterSpace };
  }

  get next(): Token {
    return this.#tokens[this.#index] ?? this.#end;
  }

  get spot(): Spot {
    return { line: this.next.line, column: this.next.column };
  }

  get isDone(): boolean {
    return this.next === this.#end;
  }

  get endsStatement(): boolean {
    return this.sees("\n", ":", "Else");
  }

  get seesLabel(): boolean {
    const [before, , after] = this.#tokens.slice(this.#index - 1, this.#index + 2);
    return before?.text === "\n" && after?.text === ":" && !this.sees("Do");
  }

  /** Whether one of these phrases comes next, in any case. */
  sees(...phrases: string[]): boolean {
    const matches = (word: string, offset: number) =>
      (this.#tokens[this.#index + offset] ?? this.#end).text.toLowerCase() === word.toLowerCase();
    return phrases.some((phrase) => phrase.split(" ").every(matches));
  }

  /** Takes one of these phrases if it comes next. */
  accept(...phrases: string[]): string | undefined {
    const phrase = phrases.find((it) => this.sees(it));
    this.#index += phrase?.split(" ").length ?? 0;
    return phrase;
  }

  expect(phrase: string): void {
    if (!this.accept(phrase)) throw this.unexpected();
  }

  take(): string {
    const { text } = this.next;
    this.#index++;
    return text;
  }

  unexpected(): Fault {
    return this.sees("\n") ? new Fault("the statement ends too soon") : outside(`\`${this.next.text}\` in this place`);
  }

  list<T>(item: () => T): T[] {
    const items = [item()];
    while (this.accept(",")) items.push(item());
    return items;
  }

  /** Operators need no precedence here, since the daemon applies them. */
  expression(): Expression {
    const expression: Expression = [];
    for (let operator: string | undefined = ""; operator !== undefined; operator = this.accept(...OPERATORS)) {
      if (operator) expression.push(operator);
      while (this.sees("Not", "-", "+")) expression.push(this.take());
      const left = this.#operand();
      expression.push(...(this.accept("Is") ? [{ kind: "is" as const, left, right: this.#operand() }] : left));
    }
    return expression;
  }

  /** At the head of a statement, a bracket after a space begins an argument: `Show (x)`. */
  reference(isHead = false): Reference {
    let reference: Reference = { kind: "name", name: this.name() };
    for (;;) {
      if (this.accept(".")) {
        reference = { kind: "member", of: reference, name: this.name() };
      } else if (!(isHead && this.next.isAfterSpace) && this.accept("(")) {
        reference = {
          kind: "index",
          of: reference,
          arguments: this.sees(")") ? [] : this.list(() => this.expression()),
        };
        this.expect(")");
      } else {
        return reference;
      }
    }
  }

  name(): string {
    if (this.next.kind !== "name") throw this.unexpected();
    return this.take();
  }

  #operand(): Expression {
    if (this.next.kind === "literal") return [this.take()];
    if (this.accept("New")) return [{ kind: "new", type: this.name() }];
    if (!this.accept("(")) return [this.reference()];
    const inner = this.expression();
    this.expect(")");
    return ["(", ...inner, ")"];
  }
}

// A mirrored runtime for the tests: `node tiny.js FILE`.
//
// Each line is a JavaScript statement. `def NAME PARAMETER...` and `while CONDITION` begin blocks, which `end` closes.
// `spawn NAME` runs a procedure as a coroutine up to its `yield`, and `wake NAME` runs the rest.

import fs from "node:fs";

import { Restart, connect } from "stillframe/runtime";

const file = process.argv[2];
const text = fs.readFileSync(file, "utf8");
const globals = {};
const evaluate = (code, variables) =>
  new Function("g", "v", `with (g) with (v) return eval(${JSON.stringify(code)})`)(globals, variables);

const [program, lines, procedures] = [[], [], []];
const open = [{ body: program }];
for (const [index, code] of text.split("\n").entries()) {
  const [keyword, ...words] = code.trim().split(" ");
  if (keyword === "end") open.pop().lastLine = index + 1;
  if (keyword === "end" || !keyword) continue;
  const statement = { keyword, words, code, name: words[0], firstLine: index + 1, body: [] };
  (keyword === "def" ? procedures : open.at(-1).body).push(statement);
  if (keyword !== "def") lines.push(index + 1);
  if (keyword === "def" || keyword === "while") open.push(statement);
}

const debug = connect("tiny", {
  language: "tiny",
  restartsFrames: true,
  jumps: true,
  evaluate,
  assign: (variables, name, value) => (variables[name] = value),
});
const source = debug.source(file, text, lines, procedures);
const siteOf = (statement) => source.sites[lines.indexOf(statement.firstLine)];
const coroutines = {};

function* execute(block, variables) {
  for (let index = 0; index < block.length; index++) {
    const { keyword, words, code, name, body } = block[index];
    const target = debug.at(siteOf(block[index]));
    if (target) {
      const found = block.findIndex((statement) => siteOf(statement) === target);
      index = (found < 0 ? index : found) - 1;
    } else if (keyword === "while") {
      while (evaluate(words.join(" "), variables)) yield* execute(body, variables);
    } else if (keyword === "yield") {
      yield;
    } else if (keyword === "spawn" || keyword === "wake") {
      coroutines[name] ??= coroutine(name);
      debug.task(coroutines[name], name, () => coroutines[name].next());
    } else if (keyword === "let") {
      variables[name] = attempt(words.slice(2).join(" "), variables);
    } else {
      attempt(code, variables);
    }
  }
}

const reported = new WeakSet();
function attempt(code, variables) {
  try {
    return evaluate(code, variables);
  } catch (error) {
    if (!(error instanceof Restart) && !reported.has(error)) debug.raised(error, false);
    throw reported.add(error) && error;
  }
}

function* coroutine(name) {
  const variables = {};
  const call = debug.enter(source, name, variables);
  yield* execute(procedures.find((it) => it.name === name).body, variables);
  debug.leave(call);
}

for (const { name, words, body } of procedures) {
  globals[name] = (...values) => {
    const variables = Object.fromEntries(words.slice(1).map((parameter, index) => [parameter, values[index]]));
    debug.frame(source, name, variables, () => {
      execute(body, variables).next();
      debug.returned(variables.result);
    });
    return variables.result;
  };
}
globals.print = (value) => {
  fs.writeSync(1, `${value}\n`);
  debug.output(`${value}\n`);
};
const variables = {};
debug.frame(source, undefined, variables, () => execute(program, variables).next());

// Debugs an interpreter with the installed package. With an argument, this file is that interpreter.

import { fork } from "node:child_process";
import { resolve } from "node:path";

import { Client, all } from "stillframe";
import { connect } from "stillframe/runtime";

const file = resolve("sum.add");

function interpret(numbers) {
  const debug = connect("adder", { wait: true, evaluate: (name, variables) => variables[name] });
  const source = debug.source(file, numbers.join("\n"), [1, 2, 3]);
  const variables = { total: 0 };
  debug.frame(source, undefined, variables, () => {
    for (const [index, number] of numbers.entries()) {
      debug.at(source.sites[index]);
      variables.total += number;
    }
  });
}

async function debug() {
  fork(process.argv[1], ["interpret"]).on("exit", (code) => (process.exitCode = code));
  const attachment = await new Client().attach("adder", { wait: true });
  await attachment.setBreakpoints(file, 3);
  await attachment.configure();
  const [top] = await all(attachment.session.frames((await attachment.wait()).stop.stack));
  console.log("stopped with", (await attachment.evaluate("total", top.id)).kind.value.text);
  await attachment.detach();
}

if (process.argv[2]) interpret([40, 2, 100]);
else await debug();

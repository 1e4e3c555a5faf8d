// "Where did this come from?"

import type * as vscode from "vscode";

import { type Origin, ask } from "../past/protocol";
import { type Row, type Rows, remark } from "../past/rows";
import { UNKNOWN, listed, location } from "../words";

const PASSAGES = {
  stored: { icon: "symbol-variable", words: "Stored" },
  passed: { icon: "debug-step-into", words: "Passed as an argument" },
  returned: { icon: "debug-step-out", words: "Returned" },
  seen: { icon: "eye", words: "Seen" },
};

/** The value's way, newest first. Below the statement that made it are that one's operands, which unfold in turn. */
export function originOf(session: vscode.DebugSession, place: object): Rows {
  return async () => {
    const { steps, operands, end, notice } = await ask(session, "origin", place);
    const follow = ({ expression, at, frame }: Origin["operands"][number]) =>
      originOf(session, { expression, at, frame });
    const rows = steps.map(stepRow);
    if (end === "more" && operands[0]) {
      return { rows, more: follow(operands[0]) };
    }
    const leads = operands.map((operand) => ({
      label: `${operand.name} = ${operand.value ?? UNKNOWN}`,
      description: "operand",
      icon: "symbol-operator",
      children: follow(operand),
    }));
    // That notice speaks of the step before it.
    return end === "made" && notice
      ? { rows: [...rows, remark(notice), ...leads] }
      : { rows: [...rows, ...leads], notice };
  };
}

function stepRow(step: Origin["steps"][number]): Row {
  const { icon, words } = PASSAGES[step.passage];
  return {
    label: `${step.name} = ${step.value ?? UNKNOWN}`,
    description: listed([location(step), step.source?.trim()]),
    details: [step.procedure ? `${words} in ${step.procedure}` : words],
    icon,
    at: step.at,
  };
}

// The hosted example, run from the command line. What it does under an editor is in test_edit_and_continue.py.

import assert from "node:assert/strict";
import { test } from "node:test";

import { all, inFrame } from "stillframe";
import { ContentKind, Motion, StopReason } from "stillframe/v1";

import { Daemon, PATIENT, inRepository } from "./support/daemon.js";
import { go, topFrame, where } from "./support/debugging.js";

const BASIC = inRepository("examples/basic");
const LEDGER = inRepository("examples/ledger");

const WAITING = "Waiting for a debugger to attach to app.\n";

const NODE = `VERSION 1.0 CLASS
Attribute VB_Name = "Node"
Public link As Node
Private text As String
Public Property Get Label() As String
    Label = text
End Property
Public Property Let Label(ByVal given As String)
    text = given & Mark()
End Property
Private Function Mark() As String
    Mark = "!"
End Function
Private Sub Class_Initialize()
    Debug.Print "born"
End Sub
Private Sub Class_Terminate()
    Debug.Print "bye " & Me.Label
End Sub
`;

async function load(daemon, folder) {
  const loader = daemon.cli("load", folder, "--session", "app");
  assert.equal(await loader.ended, 0, loader.stdout + loader.stderr);
}

/** Loads a module beside the class `Node`, and runs its `Main`. */
async function run(daemon, text) {
  daemon.write("app/Node.cls", NODE);
  daemon.write("app/Program.bas", text);
  await load(daemon, `${daemon.home}/app`);
  const program = daemon.node([BASIC, "app"]);
  return { code: await program.ended, lines: program.stdout.split("\n").slice(0, -1), error: program.stderr };
}

async function prints(t, text, lines) {
  assert.deepEqual(await run(await Daemon.for(t), text), { code: 0, lines, error: "" });
}

async function debuggingLedger(t, ...flags) {
  const daemon = await Daemon.for(t, ...flags);
  await load(daemon, LEDGER);
  const program = daemon.node([BASIC, "--wait", "app"]);
  const debug = await daemon.client.attach("app");
  while (!debug.status.runtime) await debug.event();
  return { daemon, program, debug };
}

function ledgerOutput() {
  const months = Array.from({ length: 12 }, (_, index) => index + 1);
  const lines = months.map((month) => `Month ${month}: ${125.5 * month - 4 * Math.floor(month / 3)}\n`);
  return `${lines.join("")}16 entries leave 1490\nAda closes with 1490\n`;
}

test("it runs the ledger twice, and the daemon holds what is left", PATIENT, async (t) => {
  const daemon = await Daemon.for(t);
  await load(daemon, LEDGER);
  for (let time = 0; time < 2; time++) {
    const program = daemon.node([BASIC, "app"]);
    assert.deepEqual([await program.ended, program.stdout, program.stderr], [0, ledgerOutput(), ""]);
  }
  const session = daemon.client.session("app");
  assert.deepEqual([await session.get("Ledger.totals(3).count"), await session.get("openAccounts")], [2, 0]);
  const { frames, objects } = await session.describe();
  assert.deepEqual([frames, objects], [0n, 0n]);
});

test("If, For and Do", PATIENT, (t) =>
  prints(
    t,
    `Sub Main()
      Dim i As Long, s As String
      For i = 1 To 4
        If i = 1 Then
          s = s & "a"
        ElseIf i = 2 Then
          s = s & "b"
        Else
          If i = 3 Then s = s & "c" Else s = s & "d": s = s & "e"
        End If
      Next
      Debug.Print s & i
      For i = 9 To 1 Step -3: s = s & i: Next i
      For i = 2 To 1: s = "never": Next
      For i = 1 To i + 5 ' The limit is worked out once.
        If i > 20 Then Exit For
      Next
      Debug.Print s & " " & i
      Do While i > 5: i = i - 1: Loop
      Do: i = i * 2: Loop Until i > 30
      Do Until False
        i = i + _
          1
        If i Mod 7 = 0 Then Exit Do
      Loop
      Debug.Print i
      Exit Sub
      Debug.Print "never"
    End Sub`,
    ["abcde5", "abcde963 8", "42"],
  ),
);

test("expressions keep their types and their text", PATIENT, (t) =>
  prints(
    t,
    `Enum Suit
      Hearts = 3
    End Enum
    Sub Main()
      Const TWO = 2
      Dim big As LongLong, money As Currency, text As String, anything, when As Date, low As Long
      big = 9007199254740993: money = 0.1: text = "say ""hi"": 'é" & vbLf: when = #2020-01-31#: low = -2
      Debug.Print big + 2
      Debug.Print money * 3 & " " & 7 \\ TWO & " " & -TWO ^ 2 & " " & low ^ 2 & " " & (1 + 2) * Suit.Hearts
      Debug.Print text & Len(text)
      Debug.Print (when + 1 = #2020-02-01#) & " " & (anything = 0) & " " & (Not low > 0 And "ab" Like "a*")
      Debug.Print
    End Sub`,
    ["9007199254740995", "0.3 3 -4 4 9", `say "hi": 'é`, "13", "True True True", ""],
  ),
);

test("calls, ByRef, recursion, Static and arrays", PATIENT, (t) =>
  prints(
    t,
    `Function Fib(ByVal n As Long) As Long
      Fib = n
      If n > 1 Then Fib = Fib(n - 1) + Fib(n - 2)
    End Function
    Sub Bump(x As Long, Optional ByVal by As Long = 1)
      x = x + by
    End Sub
    Function Ticket() As Long
      Static last As Long
      last = last + 1
      Ticket = last
    End Function
    Sub Main()
      Dim n As Long, grid(1 To 2, 1) As Long, grown() As String
      Bump n: Call Bump(n, 10): Bump (n): Bump grid(2, 1), Fib(5)
      Debug.Print n & " " & grid(2, 1) & " " & Ticket & Ticket()
      ReDim grown(1): grown(1) = "kept"
      ReDim Preserve grown(0 To n)
      Debug.Print grown(1) & UBound(grown) & LBound(grid) & UBound(grid, 2)
    End Sub`,
    ["11 5 12", "kept1111"],
  ),
);

test("New, Set and members, with Initialize and Terminate in VBA's order", PATIENT, (t) =>
  prints(
    t,
    `Function Make(ByVal label As String) As Node
      Set Make = New Node
      Make.Label = label
    End Function
    Sub Main()
      Dim a As Node, lazy As New Node
      Set a = Make("a")
      Set a.link = Make("b")
      Debug.Print a.link.Label & (a.link.link Is Nothing) & (a Is a.link)
      Debug.Print Make("c").Label
      Set a = Nothing
      lazy.Label = "d"
    End Sub`,
    ["born", "born", "b!TrueFalse", "born", "c!", "bye c!", "bye a!", "bye b!", "born", "bye d!"],
  ),
);

test("a body is compiled on its first call, so one that is never called may hold anything", PATIENT, async (t) => {
  const daemon = await Daemon.for(t);
  const result = await run(
    daemon,
    "Sub Main()\n Debug.Print 1\nEnd Sub\nSub Other()\n On Error Resume Next\nEnd Sub\n",
  );
  assert.deepEqual(result, { code: 0, lines: ["1"], error: "" });
  const kindOf = async (name) => (await daemon.client.session("app").content(name)).content.kind;
  assert.deepEqual(
    [await kindOf("Program.Main"), await kindOf("Program.Other")],
    [ContentKind.CODE, ContentKind.SOURCE],
  );
});

test("outside its subset, and at a fault, it says so with the line", PATIENT, async (t) => {
  const daemon = await Daemon.for(t);
  const outside = (what) => `${what} is outside the subset of VBA that this interpreter runs`;
  const cases = [
    ["Select Case n\n End Select", outside("`Select`")],
    ["#If False Then\n n = 1\n#End If", outside("`#`")],
    ["Debug.Print 1; 2", outside("`;` in this place")],
    ["again:", outside("a label")],
    ['n = Mid("abc", 1, 2)', outside("`Mid`")],
    ['n = UCase("abc")', outside("`UCase`")],
    ['MsgBox "hi"', outside("`MsgBox`")],
    ["Set n = New Collection", outside("`New Collection`")],
    ["For n = 1 To 2", "`Next` is missing"],
    ["n = 1 \\ 0", "zero"],
    ["o.Label = 1", "Nothing"],
    ["Main 1", "argument"],
  ];
  for (const [statement, message] of cases) {
    const { code, error } = await run(daemon, `Sub Main()\n Dim n, o As Node\n ${statement}\nEnd Sub\n`);
    assert.equal(code, 1, statement);
    assert.match(error, /Program\.bas:[34]: [^\n]*\n$/, statement);
    assert.ok(error.includes(message) && /:3: |missing/.test(error), `${statement}: ${error}`);
  }
});

test("its history has what it printed, and each call's result", PATIENT, async (t) => {
  const daemon = await Daemon.for(t);
  await run(daemon, "Sub Main()\n Debug.Print Twice(4)\nEnd Sub\nFunction Twice(n)\n Twice = n * 2\nEnd Function\n");
  const [[call], [piece]] = [(await daemon.ask("calls", "Twice")).calls, (await daemon.ask("output")).output];
  assert.deepEqual([call.result, piece.text, piece.line], ["8", "8\n", 2]);
});

test("a fault leaves its frames for a post-mortem", PATIENT, async (t) => {
  const daemon = await Daemon.for(t);
  await run(daemon, "Sub Main()\n Halve 0\nEnd Sub\nSub Halve(n)\n n = 1 / n\nEnd Sub\n");
  const frames = await all(daemon.client.session("app").frames());
  assert.deepEqual(
    frames.map(({ path, location }) => `${path}:${location.line}`),
    ["Program.Halve:5", "Program.Main:2"],
  );
});

test("an edit reaches a program that never stops, and Terminate runs for what it releases", PATIENT, async (t) => {
  const daemon = await Daemon.for(t);
  const save = (declaration, isDone) => {
    const main = `Sub Main()\n Keep\n Do Until IsDone(): Loop\n Debug.Print "done"\nEnd Sub\n`;
    const keep = `Sub Keep()\n Set kept = New Node\n kept.Label = "kept"\n Debug.Print "looping"\nEnd Sub\n`;
    daemon.write(
      "app/Program.bas",
      `${declaration}\n${main}${keep}Function IsDone()\n IsDone = ${isDone}\nEnd Function\n`,
    );
    return load(daemon, `${daemon.home}/app`);
  };
  daemon.write("app/Node.cls", NODE);
  await save("Dim kept As Node", "False");
  const program = daemon.node([BASIC, "app"]);
  await program.says(/looping/);
  await save("Dim kept As Object", "False");
  await program.says(/bye/);
  await save("Dim kept As Object", "True");
  assert.deepEqual([await program.ended, program.stdout, program.stderr], [0, "born\nlooping\nbye kept!\ndone\n", ""]);
});

test("going back, a breakpoint stops at its own statement of a line that an edit has moved", PATIENT, async (t) => {
  const daemon = await Daemon.for(t);
  const text = "Sub Main()\nDim n\nn = 1: n = 2: n = 3\nEnd Sub\n";
  await run(daemon, text);
  daemon.write("app/Program.bas", text.replace("n = 1", "' New.\n    n = 1"));
  await load(daemon, `${daemon.home}/app`);
  const debug = await daemon.client.attach("app");
  await debug.setBreakpoints(`${daemon.home}/app/Program.bas`, { line: 4, column: 12 });

  const back = (session) => session.seek(Motion.CONTINUE, { backwards: true, debugger: debug.id });
  const { position, stop } = await back(debug.session);
  const past = debug.session.at(position);
  const [{ id, location }] = await all(past.frames());
  assert.deepEqual([stop.reason, location.line, location.column], [StopReason.BREAKPOINT, 3, 8]);
  assert.equal(String(await past.get(inFrame(id, "n"))), "1");
  assert.equal((await back(past)).stop.reason, StopReason.HISTORY_BEGINS);
});

test("conditions, log messages and data breakpoints through ByRef work on the daemon's state", PATIENT, async (t) => {
  const { debug } = await debuggingLedger(t);
  const logged = { line: 21, trigger: { condition: "period < 3", logMessage: "{period}: {totals(period).amount}" } };
  await debug.setBreakpoints(`${LEDGER}/Program.bas`, logged);
  await debug.setDataBreakpoints("Ledger.totals(4).count");
  await debug.configure();
  assert.equal(await where(debug), "DATA_BREAKPOINT Tally:31 < Post:18 < Main:17");
  const logs = debug.output.filter(({ breakpoint }) => breakpoint).map(({ text }) => text);
  assert.deepEqual(logs, ["1: 125.5\n", "2: 125.5\n"]);
  await debug.assign("amount", "1000", (await topFrame(debug)).id);
  assert.equal(await go(debug, Motion.STEP_OUT), "STEP Post:19 < Main:17");
  assert.equal(String(await debug.session.get("totals(4).amount")), "1000");
});

test("a stop outlasts the daemon, and bodies are still compiled after it", PATIENT, async (t) => {
  const { daemon, debug, program } = await debuggingLedger(t, "--grace-ms", "60000");
  await debug.setBreakpoints(`${LEDGER}/Program.bas`, 16);
  await debug.configure();
  assert.equal(await where(debug), "BREAKPOINT Main:16");
  await daemon.restart();
  while ((await debug.event()).case !== "attached");
  assert.equal(await where(debug), "BREAKPOINT Main:16");
  assert.equal(await debug.session.get(inFrame((await topFrame(debug)).id, "savings.Owner")), "Ada");
  assert.equal(await go(debug), "exit 0");
  assert.deepEqual([await program.ended, program.stdout, program.stderr], [0, ledgerOutput(), WAITING]);
});

test("the daemon may be killed at any moment of a run", PATIENT, async (t) => {
  const daemon = await Daemon.for(t, "--grace-ms", "60000");
  await load(daemon, LEDGER);
  const program = daemon.node([BASIC, "app"]);
  for (const month of [1, 5, 9]) {
    await program.says(new RegExp(`Month ${month}`));
    await daemon.restart();
  }
  assert.deepEqual([await program.ended, program.stdout, program.stderr], [0, ledgerOutput(), ""]);
});

// `mix.mjs SESSION PROCEDURE CALLS` streams the calls that `scale/streams.rs` describes, and prints its seconds.

import { Stream } from "../../../client/js/dist/runtime/index.js";

const NAMES = ["count", "total", "index"];
const [session, procedure, calls] = [process.argv[2], BigInt(process.argv[3]), Number(process.argv[4])];

const stream = new Stream({ target: { case: "session", value: session } });
const [{ batch }, start] = [stream, performance.now()];
for (let call = 1; call <= calls; call++) {
  const frame = batch.push(procedure);
  for (let line = 0; line < 9; line++) {
    batch.advance(frame, line + 1);
    batch.store(frame, NAMES[line % 3], BigInt(call + line));
  }
  if (call < calls) batch.pop(frame);
}
await stream.sync();
console.log((performance.now() - start) / 1000);
stream.close();

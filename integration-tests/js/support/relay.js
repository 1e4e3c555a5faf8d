// A proxy in front of a daemon, which notes the node that each call asks for.

import { EventEmitter, once } from "node:events";
import http2 from "node:http2";

import { Target } from "stillframe";

/** It emits `call` and `ping`. */
export class Relay extends EventEmitter {
  /** The method and the `stillframe-node` of each. */
  calls = [];
  /** Calls go on once this has. */
  gate = Promise.resolve();

  /** One that lasts for one test. */
  static async for(test, daemon) {
    const relay = new Relay();
    const server = http2.createServer().listen(0, "127.0.0.1");
    server.on("session", (session) => {
      session.on("ping", () => relay.emit("ping"));
      test.after(() => session.destroy());
    });
    server.on("stream", async (stream, headers) => {
      relay.calls.push([headers[":path"].split("/").at(-1), headers["stillframe-node"]]);
      relay.emit("call");
      await relay.gate;
      forward(stream, headers, Target.fromHome(daemon.home).address);
    });
    test.after(() => server.close());
    await once(server, "listening");
    relay.target = { address: `127.0.0.1:${server.address().port}`, token: daemon.target.token };
    return relay;
  }
}

function forward(stream, headers, address) {
  const upstream = http2.connect(`http://${address}`);
  const call = upstream.request(headers);
  let trailers = { "grpc-status": "14" };
  for (const it of [stream, upstream, call]) it.on("error", () => undefined);
  stream.on("wantTrailers", () => stream.sendTrailers(trailers)).on("close", () => upstream.destroy());
  stream.pipe(call).pipe(stream, { end: false });
  const keep = (fields) => {
    if ("grpc-status" in fields)
      trailers = Object.fromEntries(Object.entries(fields).filter(([it]) => /^grpc/.test(it)));
  };
  stream.respond({ "content-type": "application/grpc" }, { waitForTrailers: true });
  call.on("response", keep).on("trailers", keep);
  for (const event of ["end", "close"]) call.on(event, () => stream.end());
}

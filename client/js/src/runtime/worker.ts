// The stream's own thread. It goes on talking to the daemon while the program computes, or is held at a stop.

import { workerData } from "node:worker_threads";

import { create } from "@bufbuild/protobuf";
import * as pb from "stillframe/v1";

import { Connection } from "../connection.js";
import { NoDaemon, Refused, messageOf } from "../errors.js";
import { type Ending, FLUSH_MS, HOLDING, NEWS, type News, PASSED, type WorkerData } from "./bridge.js";
import { Link } from "./link.js";
import { Standby } from "./standby.js";

const { target, hello, port, counters, standby: memory } = workerData as WorkerData;
const link = new Link(
  new Connection(target),
  hello,
  (presence, warning) => {
    tell({ case: "presence", value: { presence, warning } });
  },
  () => Atomics.load(counters, HOLDING) === 1,
);

function tell(news: News): void {
  port.postMessage(news);
  // After the end, no one may wait for room.
  publish(news.case === "end" ? link.passed + 2 ** 30 : link.passed);
}

function publish(passed: number): void {
  Atomics.store(counters, PASSED, passed);
  Atomics.add(counters, NEWS, 1);
  Atomics.notify(counters, NEWS);
}

function ending(error: unknown): Ending {
  const reason = error instanceof Refused ? error.reason : undefined;
  return { message: messageOf(error), reason, isNoDaemon: error instanceof NoDaemon };
}

let lastSequence = 0n;

function send(request: pb.RunRequest): void {
  const { passed } = link;
  lastSequence = request.batch?.sequence ?? lastSequence;
  link.send(request);
  if (link.passed !== passed) publish(link.passed);
}

function sendForBlockedProgram(standby: Standby): void {
  const batch = standby.takeIfStale(lastSequence + 1n);
  if (!batch) return;
  if (!hello.recordSecrets) Object.assign(batch.environment, process.env);
  send(create(pb.RunRequestSchema, { batch }));
}

port.on("message", send);
if (hello.mirror && hello.runtime?.records) setInterval(sendForBlockedProgram, FLUSH_MS, new Standby(memory)).unref();
try {
  for await (const { kind } of link.responses()) tell(kind);
  tell({ case: "end" });
} catch (error) {
  tell({ case: "end", value: ending(error) });
}

// Calling any RPC, on a connection that follows its daemon.

import {
  type DescMessage,
  type DescMethod,
  type DescMethodStreaming,
  type DescMethodUnary,
  type MessageInitShape,
  create,
} from "@bufbuild/protobuf";
import type { Transport } from "@connectrpc/connect";

import { type Channel, openChannel } from "./channel.js";
import { nodeOf } from "./headers.js";
import { peek } from "./iterables.js";
import { Watchdog } from "./pulse.js";
import { persist } from "./retry.js";
import { METHODS, isRead } from "./rpc.js";
import type { Item, PagedRpc, Request, Response, StreamingRpc, UnaryRpc } from "./rpc.js";
import { type Target, describeTarget, findAgain } from "./target.js";
import { translate } from "./translation.js";

/** A call may take as long as it needs, but fails within a few seconds if the daemon ceases to answer at all. */
export class Connection {
  /** How long to wait for the daemon if it is lost, as its streams say. */
  rejoinMs = 120_000;
  readonly #watchdog = new Watchdog();
  #target: Target;
  #channel?: Channel;

  /** For any generated stub. It adds the headers, and its failures are Connect's own. */
  readonly transport: Transport = {
    unary: (...call) => this.#open().unary(...call),
    stream: (...call) => this.#open().stream(...call),
  };

  /** A read that finds the daemon away waits this long for it. */
  constructor(
    target: Target,
    private readonly patienceMs = 0,
  ) {
    this.#target = target;
  }

  get target(): Target {
    return this.#target;
  }

  call<R extends UnaryRpc>(rpc: R, request: Request<R>): Promise<Response<R>> {
    const method: DescMethodUnary = METHODS[rpc];
    const attempt = async () => {
      try {
        const call = this.transport.unary(method, undefined, undefined, undefined, request);
        return (await this.#watch(call, method, request)).message as Response<R>;
      } catch (failure) {
        throw translate(failure, describeTarget(this.#target));
      }
    };
    return persist(attempt, isRead(rpc) ? this.patienceMs : 0);
  }

  /** The responses of a streaming RPC. Leaving the loop cancels the call, and so does the signal. */
  async *stream<R extends StreamingRpc>(
    rpc: R,
    requests: Iterable<Request<R>> | AsyncIterable<Request<R>>,
    signal?: AbortSignal,
  ): AsyncGenerator<Response<R>, void> {
    const call = new AbortController();
    const cancel = () => {
      call.abort();
    };
    signal?.addEventListener("abort", cancel);
    try {
      signal?.throwIfAborted();
      const method: DescMethodStreaming = METHODS[rpc];
      const [first = {}, input] = await peek(
        (async function* () {
          yield* requests;
        })(),
      );
      const response = await this.#watch(
        this.transport.stream(method, call.signal, undefined, undefined, input),
        method,
        first,
      );
      this.rejoinMs = Number(response.header.get("stillframe-rejoin-ms") ?? this.rejoinMs);
      const messages = response.message[Symbol.asyncIterator]();
      // After its greeting, any stream but an export may rightly say nothing for days.
      for (let isOwed = true; ; isOwed = rpc === "exportSession") {
        const next = await (isOwed ? this.#watch(messages.next(), method, first) : messages.next());
        if (next.done) return;
        yield next.value as Response<R>;
      }
    } catch (failure) {
      if (!signal?.aborted) throw translate(failure, describeTarget(this.#target));
    } finally {
      signal?.removeEventListener("abort", cancel);
      cancel();
    }
  }

  /** Every item of a list, from the request's page on. Each page is fetched when the one before runs out. */
  async *items<R extends PagedRpc>(rpc: R, request: Request<R>): AsyncGenerator<Item<R>, void> {
    const { input, output } = METHODS[rpc];
    const list = output.fields.find((field) => field.fieldKind === "list")?.localName;
    for (let { page } = create(input, request); ;) {
      const response = await this.call(rpc, { ...request, page });
      yield* response[list as keyof Response<R>] as Item<R>[];
      if (!response.next) return;
      page = { $typeName: "stillframe.v1.Page", limit: page?.limit ?? 0, start: response.next };
    }
  }

  close(): void {
    this.#channel?.destroy();
  }

  #watch<T>(work: Promise<T>, { input }: DescMethod, request: MessageInitShape<DescMessage>): Promise<T> {
    return this.#watchdog.watch(work, this.#target, () => nodeOf(create(input, request)), this.#channel);
  }

  #open(): Transport {
    if (this.#channel && !["closed", "error"].includes(this.#channel.manager.state())) return this.#channel.transport;
    this.#target = findAgain(this.#target);
    this.#channel = openChannel(this.#target);
    return this.#channel.transport;
  }
}

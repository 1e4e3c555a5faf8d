// What streams and lists need of async iterables.

/** Gathers a list. It is `Array.fromAsync`, which Node 20 lacks. */
export async function all<T>(items: AsyncIterable<T>): Promise<T[]> {
  const gathered = [];
  for await (const item of items) gathered.push(item);
  return gathered;
}

/** The first item, and all of them again. */
export async function peek<T>(items: AsyncIterable<T>): Promise<[T | undefined, AsyncIterable<T>]> {
  const rest = items[Symbol.asyncIterator]();
  const first = await rest.next();
  async function* again() {
    if (first.done) return;
    yield first.value;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  return [first.done ? undefined : first.value, again()];
}

/** Items that wait for one reader, such as the requests of a streaming call. */
export class Queue<T> implements AsyncIterable<T> {
  readonly waiting: T[];
  #hasEnded = false;
  #wake?: () => void;

  constructor(...first: T[]) {
    this.waiting = first;
  }

  push(item: T): void {
    this.waiting.push(item);
    this.#wake?.();
  }

  /** The reader still gets what waits. */
  end(): void {
    this.#hasEnded = true;
    this.#wake?.();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<T, void> {
    while (this.waiting.length > 0 || !this.#hasEnded) {
      if (this.waiting.length > 0) yield this.waiting.shift() as T;
      else await new Promise<void>((resolve) => (this.#wake = resolve));
    }
  }
}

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

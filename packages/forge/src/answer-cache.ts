/** A response that has been read whole. */
export interface Answer {
  status: number;
  headers: Headers;
  body: Buffer;
}

/** Allows for an entry's key and headers, which also bounds the number of entries. */
const OVERHEAD_BYTES = 4096;

/** Answers to revalidate by their ETag. Those stored longest ago go first. */
export class AnswerCache {
  readonly #answers = new Map<string, Answer>();
  #freeBytes: number;

  constructor(bytes: number) {
    this.#freeBytes = bytes;
  }

  get(key: string): Answer | undefined {
    return this.#answers.get(key);
  }

  set(key: string, answer: Answer): void {
    this.#delete(key);
    if (answer.status !== 200 || !answer.headers.has('etag')) return;
    this.#answers.set(key, answer);
    this.#freeBytes -= answer.body.length + OVERHEAD_BYTES;
    for (const oldest of this.#answers.keys()) {
      if (this.#freeBytes >= 0) break;
      this.#delete(oldest);
    }
  }

  #delete(key: string): void {
    const answer = this.#answers.get(key);
    if (answer) this.#freeBytes += answer.body.length + OVERHEAD_BYTES;
    this.#answers.delete(key);
  }
}

import { UnreachableError } from '@tenantry/model';
import { ForgeError } from './forge-error.ts';
import type { Forge } from './forge.ts';

/** Of a rate limit: what teams leave to the platform, and what one team may take. */
const [RESERVED_SHARE, OWN_SHARE] = [1 / 2, 1 / 5];
/** As GitHub counts it. */
const POINTS_OF_WRITE = 5;
/** A forge could offer a next page for ever. */
const MOST_BYTES_OF_CALL = 32 * 1024 * 1024;
const BYTES_OF_REQUEST = 8192;
const LONGEST_WINDOW_MS = 3_600_000;

interface Answer {
  status: number;
  headers: Headers;
  body: Buffer;
}

/** What the pull requests of one team's repository may take of this process's memory, and of a shared rate limit. */
export class Allowance {
  #bytes = 0;
  /** For each call under way, the bytes that had come when it began. */
  readonly #calls = new Set<{ bytes: number }>();
  #window = { endsAt: 0, points: 0, isSpent: false };

  constructor(private readonly sharesLimit: boolean) {}

  /** Before each request. */
  require(): void {
    const { endsAt, isSpent } = this.#window;
    if (isSpent && Date.now() < endsAt) {
      const until = new Date(endsAt).toISOString();
      throw new UnreachableError(`This repository has had its share of the forge's rate limit until ${until}.`);
    }
    const [oldest] = this.#calls;
    if (oldest && this.#bytes - oldest.bytes > MOST_BYTES_OF_CALL)
      throw new ForgeError(200, `more than ${MOST_BYTES_OF_CALL} bytes came for one list`);
  }

  spend(isWrite: boolean, { status, headers, body }: Answer): void {
    this.#bytes += body.length + BYTES_OF_REQUEST;
    const [limit = NaN, remaining = NaN, reset = NaN] = ['limit', 'remaining', 'reset'].map((name) =>
      Number(headers.get(`x-ratelimit-${name}`) ?? headers.get(`ratelimit-${name}`) ?? NaN),
    );
    if (!this.sharesLimit || Number.isNaN(limit + remaining + reset)) return;
    const now = Date.now();
    if (now >= this.#window.endsAt) {
      const leftMs = reset * 1000 - (Date.parse(headers.get('date') ?? '') || now);
      this.#window = { endsAt: now + Math.min(leftMs, LONGEST_WINDOW_MS), points: 0, isSpent: false };
    }
    this.#window.points += isWrite ? POINTS_OF_WRITE : Number(status !== 304);
    this.#window.isSpent = remaining < limit * RESERVED_SHARE || this.#window.points >= limit * OWN_SHARE;
  }

  /** The same forge, whose calls are known to this while they last. */
  watching(forge: Forge): Forge {
    const watched =
      (method: (...args: unknown[]) => unknown) =>
      (...args: unknown[]): unknown => {
        const result = method(...args);
        if (!(result instanceof Promise)) return result;
        const call = { bytes: this.#bytes };
        this.#calls.add(call);
        return result.finally(() => this.#calls.delete(call));
      };
    const members = Object.entries(forge).map(([name, member]: [string, unknown]) => [
      name,
      typeof member === 'function' ? watched(member as (...args: unknown[]) => unknown) : member,
    ]);
    return Object.fromEntries(members) as Forge;
  }
}

import { randomUUID } from 'node:crypto';
import type { PullSummary } from '@tenantry/api';
import type { PullRequest } from '@tenantry/forge';
import { type Preview, stringifyJson, timestampOf } from '@tenantry/model';
import { LRUCache } from 'lru-cache';

const MOST_CLOSED = 50;
const MOST_CHARACTERS_CLOSED = 16_000_000;

export interface PullEntry {
  summary: PullSummary;
  /** `id` tells this preview from every other. */
  made?: { id: string; time: string; preview: Preview };
  /** Set if its latest preview concerns these tenants and nothing else. */
  tenants?: readonly string[] | undefined;
}

type MergeStatus = NonNullable<PullSummary['result']>;
type PreviewStatus = Pick<PullSummary, 'status' | 'summary'>;

/**
 * The latest preview of each pull request. An open one's is the object that its comment is kept from, so it costs
 * nothing more and is never evicted, and a new leader makes it again unasked.
 */
export class PullBoard {
  /** Undefined until the forge has been asked. */
  #open: Map<number, PullEntry> | undefined;
  readonly #closed = new LRUCache<number, PullEntry>({
    max: MOST_CLOSED,
    maxSize: MOST_CHARACTERS_CLOSED,
    sizeCalculation: charactersOf,
  });
  readonly #results = new LRUCache<number, MergeStatus>({ max: MOST_CLOSED });

  /** Newest first. An entry is replaced when it changes. */
  get open(): PullEntry[] {
    return [...(this.#open?.values() ?? [])].sort((left, right) => right.summary.number - left.summary.number);
  }

  /** Takes all that are open, and gives the numbers of those that no longer are. */
  listed(pulls: readonly PullRequest[]): number[] {
    const open = new Map(pulls.map((pull) => [pull.number, entryOf(pull, this.#open?.get(pull.number))]));
    for (const [number, entry] of this.#open ?? []) {
      if (!open.has(number) && entry.made)
        this.#closed.set(number, { ...entry, summary: { ...entry.summary, closed: true } });
    }
    for (const number of open.keys()) this.#closed.delete(number);
    const ended = [...(this.#open?.keys() ?? [])].filter((number) => !open.has(number));
    this.#open = open;
    return ended;
  }

  /** Without a result, it is known only that it was merged. */
  merged(number: number, result?: MergeStatus): void {
    this.#results.set(number, result ?? this.#results.get(number) ?? { status: 'pending', summary: 'Applying' });
  }

  /** What comes late, for an earlier head or after the close, is dropped. */
  update({ number, head }: PullRequest, status: PreviewStatus, preview?: Preview, tenants?: readonly string[]): void {
    const entry = this.#open?.get(number);
    if (entry?.summary.head !== head) return;
    const isNew = preview !== undefined && preview !== entry.made?.preview;
    if (!isNew && entry.summary.status === status.status && entry.summary.summary === status.summary) return;
    const made = isNew ? { id: randomUUID(), time: timestampOf(Date.now()), preview } : entry.made;
    this.#open?.set(number, {
      summary: { ...entry.summary, ...status },
      made,
      tenants: isNew ? tenants : entry.tenants,
    });
  }

  get isListed(): boolean {
    return this.#open !== undefined;
  }

  find(number: number): PullEntry | undefined {
    const [entry, result] = [this.#open?.get(number) ?? this.#closed.get(number), this.#results.get(number)];
    return entry && result ? { ...entry, summary: { ...entry.summary, closed: true, result } } : entry;
  }
}

function entryOf({ number, title, author, url, head }: PullRequest, known: PullEntry | undefined): PullEntry {
  if (known?.summary.head !== head)
    return {
      summary: { number, title, author, url, head, status: 'pending', summary: 'Previewing' },
      tenants: known?.tenants,
    };
  return known.summary.title === title ? known : { ...known, summary: { ...known.summary, title } };
}

/** Stops counting at the limit. */
function charactersOf({ made }: PullEntry): number {
  const { units = [], ...rest } = made?.preview ?? {};
  let characters = stringifyJson(rest).length;
  for (const unit of units) if ((characters += stringifyJson(unit).length) > MOST_CHARACTERS_CLOSED) break;
  return characters;
}

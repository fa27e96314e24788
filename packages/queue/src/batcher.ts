import type { JobType } from './job.ts';

/** How long a batch stays open for more calls, if the workers have enough to do meanwhile. */
const LINGER_MS = 10;

export interface Call {
  input: unknown;
  answered?: true;
  onStart?: () => void;
  resolve(output: unknown): void;
  reject(error: unknown): void;
}

/** Calls that travel as one job. */
export interface Batch {
  type: JobType<unknown, unknown>;
  priority: number;
  signal: AbortSignal | undefined;
  calls: Call[];
}

/** Puts calls that are made at about the same time, and differ only in their input, into batches. */
export class Batcher {
  readonly #open = new Set<Batch>();

  constructor(
    private readonly send: (batch: Batch) => void,
    private readonly isBusy: (type: Batch['type']) => boolean,
  ) {}

  add({ type, priority, signal }: Omit<Batch, 'calls'>, call: Call): void {
    const open = [...this.#open].find((one) => one.type === type && one.priority === priority && one.signal === signal);
    const batch = open ?? { type, priority, signal, calls: [] };
    this.#open.add(batch);
    const close = (): void => {
      if (this.#open.delete(batch)) this.send(batch);
    };
    if (batch.calls.push(call) >= (type.batchSize ?? 1)) close();
    else if (!open && this.isBusy(type)) setTimeout(close, LINGER_MS);
    else if (!open) setImmediate(close);
  }
}

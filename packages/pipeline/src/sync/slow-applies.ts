import { once, setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { sourceAt } from '@tenantry/apply';
import type { DesiredState } from '../desired/desired-state.ts';
import type { ResolvedUnit } from '../resolved/resolved-unit.ts';
import type { Pass } from './pass.ts';

/** A newer commit waits for a unit until it has taken this long. */
const PATIENCE_MS = 2000;
/** A newer sync stops the work that is left behind. So a unit that is only large is let finish after so many tries. */
const MOST_TIMES_LEFT = 3;
const WAITING = { state: 'Progressing', message: 'the API server is slow to answer for it' } as const;

export type RunApply = (resolved: ResolvedUnit, apply: () => Promise<void>) => Promise<void>;

interface Slow {
  digest: string;
  timesLeft: number;
  /** Set while its pass has ended without it. It never rejects. */
  running?: Promise<void> | undefined;
}

/** Keeps a unit whose requests hang, as behind an admission webhook, from holding up commits that do not change it. */
export class SlowApplies {
  /** Those whose last try was slow, and did not apply them. */
  readonly #slow = new Map<string, Slow>();
  #revision: string | undefined;

  constructor(private readonly onChange: () => void) {}

  /** Waits only for what was left behind of the units that this commit changes or removes. */
  async begin(pass: Pass, { units }: DesiredState, overtaken: AbortSignal): Promise<RunApply> {
    for (const [id, { digest, running }] of this.#slow) {
      if (units.get(id)?.digest === digest) continue;
      await running;
      this.#slow.delete(id);
    }
    setMaxListeners(0, overtaken);
    const revision = [pass.options.revision, pass.options.teamCommits].join();
    const isNewCommit = this.#revision !== revision;
    this.#revision = revision;
    return (resolved, apply) => {
      const slow = this.#slow.get(resolved.unit.id);
      if (!slow?.running && !(slow && isNewCommit)) return this.#run(pass, resolved, apply, overtaken);
      if (!slow.running) this.onChange();
      return noteWaiting(pass, resolved);
    };
  }

  async #run(
    pass: Pass,
    { unit, digest }: ResolvedUnit,
    apply: () => Promise<void>,
    overtaken: AbortSignal,
  ): Promise<void> {
    const hasFailed = (): boolean => pass.engine.view.records.get(unit.id)?.outcome.state === 'Failed';
    const timesLeft = this.#slow.get(unit.id)?.timesLeft ?? 0;
    const mayLeave = timesLeft < MOST_TIMES_LEFT || hasFailed();
    const startedAt = Date.now();
    const applying = apply();
    const isLeft = await isOutlasted(applying, mayLeave ? overtaken : undefined);
    if (!isLeft) {
      if (Date.now() - startedAt >= PATIENCE_MS && hasFailed()) this.#slow.set(unit.id, { digest, timesLeft: 0 });
      else this.#slow.delete(unit.id);
      return;
    }

    const slow: Slow = { digest, timesLeft: timesLeft + 1 };
    slow.running = applying
      .then(() => pass.reread(unit.id))
      // The next try meets the same fault, and records it.
      .catch(() => undefined)
      .then(() => {
        slow.running = undefined;
        this.onChange();
      });
    this.#slow.set(unit.id, slow);
  }
}

/** False when the work ends. True if it is still under way when the signal has aborted, and patience has run out. */
async function isOutlasted(work: Promise<void>, overtaken: AbortSignal | undefined): Promise<boolean> {
  if (!overtaken) return work.then(() => false);
  const ended = new AbortController();
  const { signal } = ended;
  const leaving = sleep(PATIENCE_MS, undefined, { signal }).then(async () => {
    if (!overtaken.aborted) await once(overtaken, 'abort', { signal });
    return true;
  });
  return Promise.race([work.then(() => false), leaving]).finally(() => ended.abort());
}

/** Its record may still say that the version before is Ready. */
async function noteWaiting(pass: Pass, resolved: ResolvedUnit): Promise<void> {
  const { unit, digest } = resolved;
  const record = pass.engine.view.records.get(unit.id);
  if (record?.digest === digest) return;
  const source = sourceAt(record, unit.digest, pass.revisionOf(unit.id));
  const update = { outcome: WAITING, digest: '', applied: false, ...source };
  if (record) await pass.noteIfUnchanged(record, update);
}

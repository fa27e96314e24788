import type { CatalogReader } from '@tenantry/catalog';
import { type CommitStatus, ensureStatus, type Forge } from '@tenantry/forge';
import type { Repository } from '@tenantry/git';
import type { Logger } from '@tenantry/report';
import { LoggedBackoff } from '@tenantry/service';
import type { Instances } from './instances.ts';
import type { Origin } from './origin.ts';

/** Starts the description of a status that is set for want of a cluster. */
export const NOT_ASKED = 'Could not be asked: ';

/** After a restart, the tip's status waits for a read of each recent commit and merged pull request. */
export const FORGE_READS_AT_ONCE = 8;

/** What all work on a service's pull requests shares. */
export interface PullContext {
  forge: Forge;
  repository: Repository;
  origin: Origin;
  reader: CatalogReader;
  instances: Instances;
  /** With `--all`, the directory below which commits add and remove instances. */
  allBelow: string | undefined;
  branch: string;
  pollMs: number;
  publicUrl: string | undefined;
  log: Logger;
  countError: () => void;
  /** Aborts when the service stops. */
  stopping: AbortSignal;
}

export function statusContext({ instance }: { instance: string }, stage: 'preview' | 'apply'): CommitStatus['context'] {
  return `tenantry/${instance}/${stage}`;
}

/** For an instance that this process does not lead. What its own leader has said, here or elsewhere, stands. */
export async function setUnlessKnown(forge: Forge, commit: string, status: CommitStatus): Promise<void> {
  const known = (await forge.listStatuses(commit)).find(({ context }) => context === status.context);
  if (!known || known.description.startsWith(NOT_ASKED)) await ensureStatus(forge, commit, status);
}

/** Keeps one item's failures from the others, and spaces out its retries. */
export class Attempts {
  readonly #backoff: LoggedBackoff;
  #retryAt: number | undefined;

  constructor(
    private readonly context: PullContext,
    activity: string,
    fields: Record<string, string | number>,
  ) {
    this.#backoff = new LoggedBackoff(activity, context.log.child(fields), context.countError);
  }

  /** Set while the last attempt has failed. */
  get retryAt(): number | undefined {
    return this.#retryAt;
  }

  /** Never rejects. Work that is aborted has not failed. */
  async run(work: () => Promise<void>, signal = this.context.stopping): Promise<void> {
    try {
      await work();
      this.#backoff.succeeded();
      this.#retryAt = undefined;
    } catch (error) {
      if (signal.aborted || this.context.stopping.aborted) return;
      this.#retryAt = Date.now() + this.#backoff.failed(error);
    }
  }
}

import type { CatalogReader } from '@tenantry/catalog';
import type { CommitStatus, Forge } from '@tenantry/forge';
import type { Repository } from '@tenantry/git';
import type { Logger } from '@tenantry/report';
import { LoggedBackoff } from '@tenantry/service';

/** What all work on one instance's pull requests shares. */
export interface PullContext {
  forge: Forge;
  repository: Repository;
  reader: CatalogReader;
  instance: string;
  branch: string;
  pollMs: number;
  publicUrl: string | undefined;
  log: Logger;
  countError: () => void;
  /** Aborts when the service stops. */
  stopping: AbortSignal;
}

export function statusContext(
  { instance }: Pick<PullContext, 'instance'>,
  stage: 'preview' | 'apply',
): CommitStatus['context'] {
  return `tenantry/${instance}/${stage}`;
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

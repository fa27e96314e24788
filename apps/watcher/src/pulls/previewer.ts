import { posix } from 'node:path';
import { createCatalogReader } from '@tenantry/catalog';
import type { PullRequest } from '@tenantry/forge';
import type { Repository } from '@tenantry/git';
import type { Preview, Suspension } from '@tenantry/model';
import { mergeSnapshot, previewChange, type Snapshot } from '@tenantry/pipeline';
import pLimit from 'p-limit';
import type { Calls } from '../calls.ts';
import { previewStages } from '../remote-stages.ts';

const PREVIEWS_AT_ONCE = 3;

export interface PreviewTools extends Pick<Parameters<typeof previewChange>[0], 'renderer' | 'cache'> {
  live: NonNullable<Parameters<typeof previewChange>[0]['live']>;
  caller: Calls;
}

export interface Previewed {
  preview: Preview;
  affectsUs: boolean;
}

/** Fetches, merges and plans pull requests, a few at a time. */
export class Previewer {
  readonly #reader = createCatalogReader({ env: process.env });
  readonly #aFewAtATime = pLimit(PREVIEWS_AT_ONCE);

  constructor(
    private readonly repository: Repository,
    private readonly tools: PreviewTools,
  ) {}

  /** A preview tells of them, and so is out of date when they change. */
  get suspensions(): readonly Suspension[] {
    return this.tools.live.view.suspensions;
  }

  /** Fetches its head. */
  async changedPaths({ head, headRef }: PullRequest, base: Snapshot): Promise<string[]> {
    await this.repository.fetch(headRef);
    return (await this.repository.merge(base.catalog.revision, head)).changedPaths;
  }

  preview(head: string, base: Snapshot, confirmed: readonly string[], signal: AbortSignal): Promise<Previewed> {
    const { caller, ...tools } = this.tools;
    return this.#aFewAtATime(async () => {
      signal.throwIfAborted();
      const merge = await mergeSnapshot({ repository: this.repository, reader: this.#reader, base, head, confirmed });
      const stages = previewStages(caller, { revision: head, signal });
      const preview = await previewChange({ ...tools, base, merge, stages, signal });
      const found = preview.units.length + preview.diagnostics.length + preview.conflicts.length;
      return { preview, affectsUs: found > 0 || merge.changedPaths.includes(posix.join(base.path, 'tenantry.yaml')) };
    });
  }
}

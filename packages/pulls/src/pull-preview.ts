import type { PullRequest } from '@tenantry/forge';
import type { MergeResult } from '@tenantry/git';
import { digestOf } from '@tenantry/model';
import type { Logger } from '@tenantry/report';
import type { Review } from '@tenantry/review';
import type { Change, Conversation } from './conversation.ts';
import type { Base, FleetPreviewer, Previewed } from './fleet-previewer.ts';
import type { Confirmed } from './notes.ts';

export interface Started {
  /** Of all that the pull request itself contributes to it. */
  digest: string;
  made: Promise<Previewed>;
}

/** The merge and the preview of one head on one base. Each is made once, whoever asks first, unless it fails. */
export class PullPreview {
  #trees: Promise<MergeResult> | undefined;
  /** By earlier head. */
  readonly #unchanged = new Map<string, readonly string[]>();
  #started: Started | undefined;

  constructor(
    private readonly context: { previewer: FleetPreviewer; log: Logger },
    private readonly base: Base,
    private readonly options: { signal: AbortSignal; onLarge: () => void },
  ) {}

  /** Fetches the head. */
  async change(pull: PullRequest): Promise<Change> {
    const paths = (await this.#merge(pull)).changedPaths;
    const unchangedSince = async (earlier: string): Promise<readonly string[]> => {
      const unchanged =
        this.#unchanged.get(earlier) ??
        (await this.context.previewer.sameChanges(paths, [earlier, pull.head], this.base.snapshot));
      this.#unchanged.set(earlier, unchanged);
      return unchanged;
    };
    return { paths, unchangedSince };
  }

  #merge(pull: PullRequest): Promise<MergeResult> {
    return (this.#trees ??= this.context.previewer.merge(pull, this.base.snapshot).catch((error: unknown) => {
      this.#trees = undefined;
      throw error;
    }));
  }

  start(conversation: Conversation, review: Review): Started {
    const { pull } = conversation;
    const confirmed = conversation.confirmedUnits(review);
    const retest = review.actions.findLast(({ command }) => command === 'retest')?.commentId ?? 0;
    const digest = digestOf([pull.head, retest, [...confirmed]]);
    if (this.#started?.digest === digest) return this.#started;

    const started = { digest, made: this.#make(pull, confirmed) };
    started.made.catch(() => {
      if (this.#started === started) this.#started = undefined;
    });
    return (this.#started = started);
  }

  async #make(pull: PullRequest, confirmed: Confirmed): Promise<Previewed> {
    const { number, head } = pull;
    const change = { base: this.base, head, trees: await this.#merge(pull), confirmed };
    const previewed = await this.context.previewer.preview(change, this.options);
    for (const { instance, preview } of previewed.verdicts) {
      if (preview)
        this.context.log.info(
          { instance, pull: number, head, base: preview.base, units: preview.units.length },
          'previewed',
        );
    }
    return previewed;
  }
}

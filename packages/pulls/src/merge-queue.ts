import type { PullRequest, QueuedCommit } from '@tenantry/forge';
import { withAnySignal } from '@tenantry/model';
import type { Review } from '@tenantry/review';
import { Attempts } from './context.ts';
import { Conversation } from './conversation.ts';
import { type Base, type Previewed, setVerdicts } from './fleet-previewer.ts';
import type { Confirmed } from './notes.ts';
import type { OpenPullContext } from './open-pull.ts';
import { PullPreview } from './pull-preview.ts';

interface Tracked {
  attempts: Attempts;
  left: AbortController;
  running?: Promise<void>;
  done?: boolean;
}

/**
 * Gives each commit in the forge's merge queue the preview's status, which the queue may require. Only someone with
 * write access can queue a pull request, so none waits for /ok-to-test.
 */
export class QueuePreviews {
  readonly #tracked = new Map<string, Tracked>();

  constructor(private readonly context: OpenPullContext) {}

  /** Starts what is due. */
  async poll(base: Base): Promise<void> {
    const { forge, branch, merger, stopping } = this.context;
    const queue = (await forge.mergeQueue?.list(branch)) ?? [];
    for (const [commit, { left }] of this.#tracked) {
      if (queue.some((queued) => queued.commit === commit)) continue;
      left.abort();
      this.#tracked.delete(commit);
    }
    for (const queued of queue) {
      merger.seenInQueue(queued.number);
      const tracked = this.#tracked.get(queued.commit) ?? {
        attempts: new Attempts(this.context, 'preview a commit of the merge queue', { pull: queued.number }),
        left: new AbortController(),
      };
      this.#tracked.set(queued.commit, tracked);
      if (tracked.done || tracked.running || Date.now() < (tracked.attempts.retryAt ?? 0)) continue;
      // A fault sets no status: a red one would throw the pull request out of the queue.
      tracked.running = withAnySignal([tracked.left.signal, stopping], (signal) =>
        tracked.attempts.run(async () => {
          await this.#report(queued, queue, base, signal);
          tracked.done = true;
        }, signal),
      ).finally(() => (tracked.running = undefined));
    }
  }

  /** Once the service is stopping. */
  async ended(): Promise<void> {
    await Promise.all([...this.#tracked.values()].flatMap(({ running }) => running ?? []));
  }

  async #report(
    { number, commit }: QueuedCommit,
    queue: QueuedCommit[],
    base: Base,
    signal: AbortSignal,
  ): Promise<void> {
    const { forge, repository, origin, previewer, merger, log } = this.context;
    const { revision } = origin.treeIn(base.snapshot);
    await repository.fetch(commit);
    const change = { base, head: commit, trees: await repository.merge(revision, commit) };
    const previewWith = (confirmed: Confirmed): Promise<Previewed> =>
      previewer.preview({ ...change, confirmed }, { signal, onLarge: () => undefined });
    const first = await previewWith(new Map());
    const { verdicts, shown, mergeMethod } =
      first.unconfirmed.size > 0 ? await previewWith(await this.#confirmed(queue, base, signal)) : first;
    const units = shown.previews.flatMap((preview) => preview.units).length;
    log.info({ pull: number, head: commit, base: revision, units }, 'previewed');
    const pull = await forge.getPull(number);
    // Our status may be the last thing that it waits for, and a hold may have come while nobody knew it was queued.
    if (pull && mergeMethod && (await this.#read(pull, base, signal)).review.missing.length > 0)
      await merger.withdraw(pull);
    await setVerdicts(forge, commit, verdicts, { url: pull?.url, signal });
    const [unasked] = shown.unasked;
    if (unasked) throw new Error(`${unasked.instance} could not be asked: ${unasked.summary}`);
  }

  /** A queued commit also makes the deletions of those ahead of it. */
  async #confirmed(queue: readonly QueuedCommit[], base: Base, signal: AbortSignal): Promise<Confirmed> {
    const units = new Map<string, string[]>();
    for (const { number } of queue) {
      const pull = await this.context.forge.getPull(number);
      if (!pull) continue;
      const { conversation, review } = await this.#read(pull, base, signal);
      for (const [instance, own] of conversation.confirmedUnits(review))
        units.set(instance, [...(units.get(instance) ?? []), ...own]);
    }
    return units;
  }

  async #read(
    pull: PullRequest,
    base: Base,
    signal: AbortSignal,
  ): Promise<{ conversation: Conversation; review: Review }> {
    const change = await new PullPreview(this.context, base, { signal, onLarge: () => undefined }).change(pull);
    const conversation = await Conversation.read(this.context, pull);
    const review = await conversation.review(base.owners, change, conversation.notedBeforeHead ?? conversation.lastId);
    return { conversation, review };
  }
}

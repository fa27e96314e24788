import type { PullRequest } from '@tenantry/forge';
import type { Repository } from '@tenantry/git';
import type { Snapshot, SyncOutcome } from '@tenantry/pipeline';
import { readOwners } from '@tenantry/review';
import { LoggedBackoff, pause, Polled, type PriorityGate, Trigger } from '@tenantry/service';
import { Access } from './access.ts';
import { AutoMerger } from './auto-merge.ts';
import { Backlog } from './backlog.ts';
import type { PullContext } from './context.ts';
import { QueuePreviews } from './merge-queue.ts';
import { MergedCommits } from './merged-commits.ts';
import { MergedPulls } from './merged-pulls.ts';
import type { Base } from './open-pull.ts';
import { OpenPulls } from './open-pulls.ts';
import { Previewer, type PreviewTools } from './previewer.ts';
import { Progress } from './progress.ts';
import { PullBoard } from './pull-board.ts';
import { Results } from './results.ts';
import { Reverter } from './rollback.ts';

/** However many webhooks come, the forge is not asked more often than this, once a short burst is spent. */
const MEAN_GAP_MS = 250;
/** One push to a pull request brings several webhooks. */
const BURST = 4;
/** Listing more open pull requests than this would hold up a commit that the same webhook brings. */
const MOST_LISTED_AT_ONCE = 50;
const PERMISSION_KEPT_MS = 60_000;
/** Until a new base is applied, a preview would show its changes as drift. The backlog also waits for its result. */
const WAIT_FOR_SYNC_MS = 20_000;
/** The longest that a sync waits to learn of a /confirm-prune, once for each tip. */
const WAIT_FOR_FORGE_MS = 3000;

export interface PullRequestsOptions {
  context: PullContext;
  tools: PreviewTools;
  /** A clone whose token may push. */
  pushClone: Repository;
  path: string;
  onConfirmation: () => void;
}

interface Tip {
  snapshot: Snapshot;
  held: boolean;
  synced: boolean;
  /** Its result has been posted. */
  reported: boolean;
  /** Since when the cluster has been behind the branch. */
  behindSince: number;
  /** Fires when the merged pull requests have been read since. */
  scanned: Trigger | undefined;
  base?: Base;
}

/** Two loops beside the sync's: one for open pull requests, and one for what has been merged or pushed. */
export class PullRequests {
  readonly board = new PullBoard();
  readonly #context: PullContext;
  readonly #triggers = { open: new Trigger(), merged: new Trigger() };
  readonly #backoffs: Record<'open' | 'merged', LoggedBackoff>;
  readonly #lists: Record<'open' | 'merged', Polled<PullRequest[]>>;
  readonly #backlog: Backlog;
  readonly #progress: Progress;
  readonly #mergedCommits: MergedCommits;
  readonly #open: OpenPulls;
  readonly #queue: QueuePreviews;
  readonly #merged: MergedPulls;
  readonly #results: Results;
  readonly #priorityGate: PriorityGate;
  #tip: Tip | undefined;

  constructor({ context, tools, pushClone, path, onConfirmation }: PullRequestsOptions) {
    const { log, countError, repository } = context;
    const { priorityGate } = tools;
    this.#context = context;
    this.#priorityGate = priorityGate;
    this.#backoffs = {
      open: new LoggedBackoff('list open pull requests', log, countError),
      merged: new LoggedBackoff('follow merged pull requests', log, countError),
    };
    const versionOf = (pulls: PullRequest[]): string =>
      pulls.map(({ number, version }) => `${number} ${version}`).join();
    this.#lists = { open: new Polled(context.pollMs, versionOf), merged: new Polled(context.pollMs, versionOf) };
    this.#backlog = new Backlog(priorityGate);
    this.#progress = new Progress(tools.live.view);
    this.#mergedCommits = new MergedCommits(context, path);
    const forOpenPulls = {
      ...context,
      priorityGate,
      board: this.board,
      access: new Access(context.forge, PERMISSION_KEPT_MS),
      previewer: new Previewer(repository, context.reader, tools),
      merger: new AutoMerger(context),
    };
    this.#open = new OpenPulls(forOpenPulls, this.#backlog, () => this.#triggers.open.fire());
    this.#queue = new QueuePreviews(forOpenPulls);
    const reverter = new Reverter(context, pushClone, this.#progress);
    const reporting = {
      ...context,
      mergedCommits: this.#mergedCommits,
      progress: this.#progress,
      reverter,
      board: this.board,
    };
    this.#merged = new MergedPulls(reporting, onConfirmation);
    this.#results = new Results(reporting);
  }

  /** A webhook has come. */
  hint(): void {
    for (const list of Object.values(this.#lists)) list.announced();
    this.#wake();
  }

  #wake(): void {
    this.#open.hint();
    for (const name of ['open', 'merged'] as const) {
      this.#lists[name].stirred();
      this.#triggers[name].fire();
    }
  }

  tipChanged(snapshot: Snapshot, held: boolean): void {
    const behindSince = this.#tip?.synced === false ? this.#tip.behindSince : Date.now();
    this.#tip = { snapshot, held, synced: held, reported: false, behindSince, scanned: new Trigger() };
    this.#progress.tipChanged(snapshot.catalog);
    this.#backlog.hold(true);
    this.#open.rebase();
    this.#wake();
  }

  passEnded(pass: SyncOutcome): void {
    if (this.#progress.passEnded(pass)) this.#triggers.merged.fire();
    const tip = this.#tip;
    if (!tip || tip.synced || pass.superseded || pass.result.revision !== tip.snapshot.catalog.revision) return;
    // Previews that did not wait for this pass are made again.
    [tip.synced, tip.base] = [true, undefined];
    this.#open.rebase();
    this.#wake();
  }

  /** The units that merged pull requests confirm, by commit. One that is learnt of later triggers a sync. */
  async confirmations(): Promise<ReadonlyMap<string, readonly string[]>> {
    const tip = this.#tip;
    await tip?.scanned?.sleepUntil(Date.now() + WAIT_FOR_FORGE_MS, this.#context.stopping);
    if (tip) tip.scanned = undefined;
    return this.#merged.confirmed;
  }

  /** Until the service stops. It never rejects. */
  async run(): Promise<void> {
    await Promise.all([
      this.#repeat('open', (tip) => this.#priorityGate.during(() => this.#pollOpen(tip))),
      this.#repeat('merged', (tip) => this.#pollMerged(tip)),
    ]);
    await Promise.all([this.#open.abandon(), this.#queue.ended()]);
  }

  /** `poll` gives a time, in case it wants its next turn before the interval is over. */
  async #repeat(name: 'open' | 'merged', poll: (tip: Tip) => Promise<number>): Promise<void> {
    const { pollMs, stopping } = this.#context;
    const isStopping = (): boolean => stopping.aborted;
    const gap = Math.min(pollMs, MEAN_GAP_MS);
    let paidUpAt = 0;
    while (!isStopping()) {
      try {
        // The same webhook may bring a commit to apply or a change to preview.
        if (name === 'merged' || this.board.open.length > MOST_LISTED_AT_ONCE) await this.#priorityGate.giveWay();
        const startedAt = Date.now();
        const due = Math.min(this.#tip ? await poll(this.#tip) : Infinity, Date.now() + pollMs);
        this.#backoffs[name].succeeded();
        // A long list is asked for less often. Only the list is waited for in a poll of the open ones.
        const cost = name === 'open' ? Math.min(2 * (Date.now() - startedAt), pollMs) : 0;
        paidUpAt = Math.max(paidUpAt, startedAt) + Math.max(gap, cost);
        await pause(paidUpAt - (BURST - 1) * Math.max(gap, cost) - Date.now(), stopping);
        await this.#triggers[name].sleepUntil(due, stopping);
      } catch (error) {
        if (!isStopping()) await pause(this.#backoffs[name].failed(error), stopping);
      }
    }
  }

  async #pollOpen(tip: Tip): Promise<number> {
    const waitUntil = tip.behindSince + WAIT_FOR_SYNC_MS;
    if (!tip.synced && Date.now() < waitUntil) return waitUntil;
    const { snapshot } = tip;
    const { tree, catalog } = snapshot;
    const base = (tip.base ??= { snapshot, owners: await readOwners(tree, catalog.teamRoots) });
    await this.#queue.poll(base);
    const pulls = await this.#list('open');
    // A newer tip, or the end of the sync, has asked for another poll.
    if (this.#tip?.base !== base) return Infinity;
    const due = this.#open.poll(base, pulls);
    const isHeld = !tip.reported && Date.now() < waitUntil;
    this.#backlog.hold(isHeld);
    return isHeld ? Math.min(due, waitUntil) : due;
  }

  #list(state: 'open' | 'merged'): Promise<PullRequest[]> {
    const { forge, branch } = this.#context;
    return this.#lists[state].read(() => forge.listPulls(state, branch));
  }

  async #pollMerged(tip: Tip): Promise<number> {
    const { revision, instance } = tip.snapshot.catalog;
    const merged = await this.#list('merged');
    const mergedCommits = await this.#mergedCommits.upTo(revision, merged);
    await this.#results.desiredState(mergedCommits);
    const due = await this.#merged.scan({
      merged,
      isNew: ({ number }) =>
        mergedCommits.some(
          (mergedCommit) => mergedCommit.pull?.number === number && this.#results.isUnreported(mergedCommit),
        ),
      isUnsynced: ({ mergedAs }) => {
        const synced = mergedCommits.findIndex(({ commit }) => commit === this.#progress.result?.revision);
        return synced === -1 || !mergedCommits.slice(synced).some(({ commit }) => commit === mergedAs);
      },
    });
    tip.scanned?.fire();

    // With a newer tip seen, or a slow sync, the results are of the last commit that had a pass.
    const synced = tip.held ? 0 : mergedCommits.findIndex(({ commit }) => commit === this.#progress.result?.revision);
    const isFinal = tip.synced;
    if (synced !== -1) await this.#results.report(mergedCommits.slice(synced), instance?.rollback);
    tip.reported ||= isFinal;
    if (tip.reported && tip === this.#tip) this.#backlog.hold(false);
    return due;
  }
}

import type { ClusterView } from '@tenantry/apply';
import type { PullRequest } from '@tenantry/forge';
import type { Repository } from '@tenantry/git';
import { withAnySignal } from '@tenantry/model';
import { type Snapshot, type SyncOutcome } from '@tenantry/pipeline';
import { readOwners } from '@tenantry/review';
import { LoggedBackoff, pause, Polled, Trigger } from '@tenantry/service';
import { Access } from './access.ts';
import { AutoMerger } from './auto-merge.ts';
import { Backlog } from './backlog.ts';
import type { PullContext } from './context.ts';
import { type Base, FleetPreviewer } from './fleet-previewer.ts';
import { Instances, type Leader, type ListedInstance } from './instances.ts';
import { QueuePreviews } from './merge-queue.ts';
import { MergedCommits } from './merged-commits.ts';
import { MergedPulls } from './merged-pulls.ts';
import { OpenPulls } from './open-pulls.ts';
import type { Origin } from './origin.ts';
import { Progress } from './progress.ts';
import type { PullBoard } from './pull-board.ts';
import { Results } from './results.ts';
import { Reverter } from './rollback.ts';

/** However many webhooks come, the forge is not asked more often than this, once a short burst is spent. */
const MEAN_GAP_MS = 250;
/** One push to a pull request brings several webhooks. */
const BURST = 4;
/** Listing more open pull requests than this would hold up a commit that the same webhook brings. */
const MOST_LISTED_AT_ONCE = 50;
const LOOK_AGAIN_MS = 1000;
const PERMISSION_KEPT_MS = 60_000;
/** Until a new base is applied, a preview would show its changes as drift. The backlog also waits for its result. */
const WAIT_FOR_SYNC_MS = 20_000;
/** The longest that a sync waits to learn of a /confirm-prune, once for each tip. */
const WAIT_FOR_FORGE_MS = 3000;

export interface PullRequestsOptions {
  context: Omit<PullContext, 'instances'>;
  listed: () => readonly ListedInstance[];
  /** A clone whose token may push. */
  pushClone: () => Promise<Repository>;
  /** The longest time until the next poll. */
  intervalMs: () => number;
}

export interface Joining extends Pick<Leader, 'previewer' | 'priorityGate' | 'onConfirmation'> {
  view: ClusterView;
}

/** What the leader of one instance tells the pull requests, and learns from them. */
export interface InstancePulls {
  readonly board: PullBoard;
  tipChanged(snapshot: Snapshot, held: boolean): void;
  passEnded(pass: SyncOutcome): void;
  /** Ends once the forge has told of the tip's pull request, or soon. */
  scanned(): Promise<void>;
  /** The units that merged pull requests confirm, by commit. One that is learnt of later triggers a sync. */
  confirmations(): ReadonlyMap<string, readonly string[]>;
  leave(): void;
}

interface Tip {
  /** Of the instance that came to it first. */
  snapshot: Snapshot;
  /** Its result has been posted. */
  reported: boolean;
  /** Aborts when the merged pull requests have been read since. */
  scanned: AbortController;
  /** With what it was made for. */
  base?: { made: Base; standing: string };
}

/** Two loops beside the syncs': one for open pull requests, and one for what has been merged or pushed. */
export class PullRequests {
  readonly #context: PullContext;
  readonly #intervalMs: () => number;
  readonly #triggers = { open: new Trigger(), merged: new Trigger() };
  readonly #backoffs: Record<'open' | 'merged', LoggedBackoff>;
  readonly #lists: Record<'open' | 'merged', Polled<PullRequest[]>>;
  readonly #backlog: Backlog;
  readonly #mergedCommits: MergedCommits;
  readonly #open: OpenPulls;
  readonly #queue: QueuePreviews;
  readonly #merged: MergedPulls;
  readonly #results: Results;
  #tip: Tip | undefined;
  /** Since when some cluster has been behind the branch. */
  #behindSince = Date.now();
  /** Every instance has had its pass at the tip, or is known not to be about to. */
  #isSynced = true;
  #listedOpen = 0;
  #changes = 0;

  constructor({ context: given, listed, pushClone, intervalMs }: PullRequestsOptions) {
    this.#intervalMs = intervalMs;
    const context = (this.#context = { ...given, instances: new Instances(listed) });
    const { log, countError } = context;
    this.#backoffs = {
      open: new LoggedBackoff('list open pull requests', log, countError),
      merged: new LoggedBackoff('follow merged pull requests', log, countError),
    };
    const versionOf = (pulls: PullRequest[]): string =>
      pulls.map(({ number, version }) => `${number} ${version}`).join();
    this.#lists = { open: new Polled(context.pollMs, versionOf), merged: new Polled(context.pollMs, versionOf) };
    this.#backlog = new Backlog(context.instances.priorityGate);
    this.#mergedCommits = new MergedCommits(context);
    const forOpenPulls = {
      ...context,
      access: new Access(context.forge, PERMISSION_KEPT_MS),
      previewer: new FleetPreviewer(context),
      merger: new AutoMerger(context),
    };
    this.#open = new OpenPulls(forOpenPulls, this.#backlog, () => this.#triggers.open.fire());
    this.#queue = new QueuePreviews(forOpenPulls);
    const reporting = { ...context, mergedCommits: this.#mergedCommits, reverter: new Reverter(context, pushClone) };
    this.#merged = new MergedPulls(reporting);
    this.#results = new Results(reporting);
  }

  get origin(): Origin {
    return this.#context.origin;
  }

  /** This process has begun to lead the instance. */
  join(name: string, { view, ...given }: Joining): InstancePulls {
    const { origin, instances, stopping } = this.#context;
    const progress = new Progress(view);
    const leader: Leader = { ...given, progress };
    const resign = instances.lead(name, leader);
    return {
      board: instances.boardOf(name),
      tipChanged: (snapshot, held) => {
        progress.tipChanged(origin.catalogIn(snapshot));
        if (leader.tip?.held === held && origin.isSameBase(leader.tip.snapshot, snapshot)) {
          leader.tip.snapshot = snapshot;
          return;
        }
        const wasAtTip = this.#isAtTip(leader);
        leader.tip = { snapshot, held, synced: held };
        // One that lags must not take the tip back.
        const moves = !this.#isAtTip(leader) && (wasAtTip || !instances.leaders.some((each) => this.#isAtTip(each)));
        this.#changed(moves ? snapshot : undefined);
      },
      passEnded: (pass) => {
        if (progress.passEnded(pass)) this.#triggers.merged.fire();
        const { tip } = leader;
        if (!tip || tip.synced || pass.superseded || pass.result.revision !== this.#commitOf(tip)) return;
        // Previews that did not wait for this pass are made again.
        tip.synced = true;
        this.#changed();
      },
      scanned: async () => {
        const scanned = this.#tip?.scanned;
        if (scanned) await withAnySignal([scanned.signal, stopping], (signal) => pause(WAIT_FOR_FORGE_MS, signal));
        scanned?.abort();
      },
      confirmations: () => this.#merged.confirmedIn(name),
      leave: () => {
        resign();
        const { leaders } = instances;
        this.#changed(
          leaders.some((each) => this.#isAtTip(each)) ? undefined : leaders.find(({ tip }) => tip)?.tip?.snapshot,
        );
      },
    };
  }

  /** A webhook has come. */
  hint(): void {
    for (const list of Object.values(this.#lists)) list.announced();
    this.wake();
  }

  /** There is another reason to ask the forge. */
  wake(): void {
    this.#open.hint();
    for (const name of ['open', 'merged'] as const) {
      this.#lists[name].stirred();
      this.#triggers[name].fire();
    }
  }

  /** With a snapshot, the branch has moved to it. */
  #changed(snapshot?: Snapshot): void {
    this.#changes++;
    if (snapshot) {
      this.#tip = { snapshot, reported: false, scanned: new AbortController() };
      this.#backlog.hold(true);
      if (this.#isSynced) this.#behindSince = Date.now();
    } else if (this.#tip) this.#tip.base = undefined;
    this.#noteLag();
    this.#open.rebase();
    this.wake();
  }

  #noteLag(): void {
    const isSynced = this.#context.instances.all.every(({ leader, failure }) =>
      leader ? this.#isAtTip(leader) && leader.tip?.synced : failure !== undefined,
    );
    if (this.#isSynced && !isSynced) this.#behindSince = Date.now();
    this.#isSynced = isSynced;
  }

  #isAtTip({ tip }: Leader): boolean {
    return tip !== undefined && this.#tip !== undefined && this.#commitOf(tip) === this.#commitOf(this.#tip);
  }

  #commitOf({ snapshot }: { snapshot: Snapshot }): string {
    return this.#context.origin.treeIn(snapshot).revision;
  }

  /** Until the service stops. It never rejects. */
  async run(): Promise<void> {
    await Promise.all([
      this.#repeat('open', (tip) => {
        const release = this.#context.instances.priorityGate.claim();
        return this.#pollOpen(tip).finally(release);
      }),
      this.#repeat('merged', (tip) => this.#pollMerged(tip)),
    ]);
    await Promise.all([this.#open.abandon(), this.#queue.ended()]);
  }

  /** `poll` gives a time, in case it wants its next turn before the interval is over. */
  async #repeat(name: 'open' | 'merged', poll: (tip: Tip) => Promise<number>): Promise<void> {
    const { pollMs, stopping, instances } = this.#context;
    const isStopping = (): boolean => stopping.aborted;
    const gap = Math.min(pollMs, MEAN_GAP_MS);
    let paidUpAt = 0;
    while (!isStopping()) {
      try {
        // The same webhook may bring a commit to apply or a change to preview.
        if (name === 'merged' || this.#listedOpen > MOST_LISTED_AT_ONCE) await instances.priorityGate.giveWay();
        const startedAt = Date.now();
        const due = Math.min(this.#tip ? await poll(this.#tip) : Infinity, Date.now() + this.#intervalMs());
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
    this.#noteLag();
    const waitUntil = this.#behindSince + WAIT_FOR_SYNC_MS;
    // Nothing tells of an instance that fails to start.
    if (!this.#isSynced && Date.now() < waitUntil) return Math.min(waitUntil, Date.now() + LOOK_AGAIN_MS);
    const base = await this.#baseAt(tip);
    await this.#queue.poll(base);
    const pulls = await this.#list('open');
    this.#listedOpen = pulls.length;
    // A newer tip, or the end of the sync, has asked for another poll.
    if (this.#tip?.base?.made !== base) return Infinity;
    const due = this.#open.poll(base, pulls);
    const isHeld = !tip.reported && Date.now() < waitUntil;
    this.#backlog.hold(isHeld);
    return isHeld ? Math.min(due, waitUntil) : due;
  }

  async #baseAt(tip: Tip): Promise<Base> {
    const { all } = this.#context.instances;
    const standing = JSON.stringify(
      all.map(({ name, path, leader, failure }) => [name, path, !leader, !leader && !failure]),
    );
    if (tip.base?.standing === standing) return tip.base.made;
    const changes = this.#changes;
    const { origin } = this.#context;
    const [tree, catalog] = [origin.treeIn(tip.snapshot), origin.catalogIn(tip.snapshot)];
    const instances = [];
    for (const instance of all) {
      const { path, leader } = instance;
      const own = leader && this.#isAtTip(leader) ? leader.tip?.snapshot : undefined;
      instances.push({
        ...instance,
        snapshot: own ?? (await origin.at(tree.revision, { path, tip: leader?.tip?.snapshot })),
      });
    }
    const made = { snapshot: tip.snapshot, owners: await readOwners(tree, catalog.teamRoots), instances };
    if (changes === this.#changes) tip.base = { made, standing };
    return made;
  }

  #list(state: 'open' | 'merged'): Promise<PullRequest[]> {
    const { forge, branch } = this.#context;
    return this.#lists[state].read(() => forge.listPulls(state, branch));
  }

  async #pollMerged(tip: Tip): Promise<number> {
    const merged = await this.#list('merged');
    const mergedCommits = await this.#mergedCommits.upTo(this.#commitOf(tip), merged, this.#results.pending);
    await this.#results.desiredState(mergedCommits);
    const due = await this.#merged.scan({
      merged: merged.filter(
        (pull, index) => index < this.#context.origin.lookBack || mergedCommits.some((each) => each.pull === pull),
      ),
      isNew: ({ number }) =>
        mergedCommits.some(
          (mergedCommit) => mergedCommit.pull?.number === number && this.#results.isUnreported(mergedCommit),
        ),
      isUnsynced: async ({ mergedAs }) => {
        const at = await this.#mergedCommits.placeOf(mergedAs, mergedCommits);
        return this.#context.instances.leaders.some(({ progress }) => {
          const synced = mergedCommits.findIndex(({ commit }) => commit === progress.result?.revision);
          return synced === -1 || at < synced;
        });
      },
    });
    tip.scanned.abort();

    const isFinal = this.#isSynced;
    await this.#results.report(mergedCommits);
    tip.reported ||= isFinal;
    if (tip.reported && tip === this.#tip) this.#backlog.hold(false);
    return due;
  }
}

import type { PullKey } from '@tenantry/api';
import type { Forge } from '@tenantry/forge';
import { isNamedBy } from '@tenantry/git';
import type { Snapshot, SyncOutcome } from '@tenantry/pipeline';
import { pause } from '@tenantry/service';
import pLimit from 'p-limit';
import type { PreviewTools } from '../previewer.ts';
import type { PullEntry } from '../pull-board.ts';
import { branchKeyOf, sourcesByBranch } from './source-origin.ts';
import { type Led, type SourceContext, SourcePulls } from './source-pulls.ts';

/** What all resting repositories together may ask of their forges in a poll, however many they are. */
const REQUESTS_A_POLL = { polling: 6, withWebhooks: 0.4 };
/** A turn lists the open and the merged. The first also reads the latest statuses and conversations. */
const REQUESTS_OF_TURN = { first: 15, later: 2 };
/** Lets a few repositories begin at once. */
const MOST_REQUESTS_SAVED = 150;
const PREVIEWS_AT_ONCE = 4;

/** What the leader of one instance tells the pull requests of the teams' repositories, and learns from them. */
export interface InstanceTeamPulls {
  tipChanged(snapshot: Snapshot, held: boolean): void;
  passEnded(pass: SyncOutcome & { snapshot: Snapshot }): void;
  /** As for the platform's, but it waits only for a repository whose tip is among these commits. */
  scanned(commits: readonly string[]): Promise<unknown>;
  /** Commits, each with the units that its pull request confirms. */
  confirmations(): [string, string[]][];
  open(): PullEntry[];
  find(key: PullKey): PullEntry | undefined;
  forgeOf(home: string): Forge | undefined;
  leave(): void;
}

/** The pull requests of all the teams' own repositories. Those with nothing going on take turns to be asked. */
export class TeamPulls {
  readonly #all = new Map<string, SourcePulls>();
  readonly #leaders = new Set<Led>();
  readonly #previews = pLimit(PREVIEWS_AT_ONCE);
  readonly #stopping = new Set<Promise<void>>();
  /** A `Source` may name the platform's own branch, whose pull requests have their rules already. */
  readonly #platformKey: string;
  #hasWebhooks = false;

  constructor(
    private readonly context: SourceContext,
    platform: { url: string; branch: string },
  ) {
    this.#platformKey = branchKeyOf(platform.url, platform.branch);
  }

  /** This process has begun to lead the instance. */
  join(name: string, tools: PreviewTools, onConfirmation: () => void): InstanceTeamPulls {
    let led: Led | undefined;
    const fromEach = <Item>(ask: (pulls: SourcePulls, led: Led) => Item[]): Item[] =>
      [...this.#all.values()].flatMap((pulls) => (led ? ask(pulls, led) : []));
    let hasLeft = false;
    const withdraw = (): void => {
      if (!led) return;
      this.#leaders.delete(led);
      this.#follow(led);
      led = undefined;
    };
    return {
      tipChanged: (tip, held) => {
        if (held || hasLeft) {
          withdraw();
          return;
        }
        led = Object.assign(led ?? { name, tools, onConfirmation }, { tip });
        this.#leaders.add(led);
        this.#follow(led);
      },
      passEnded: (pass) => {
        if (!led) return;
        led.pass = pass;
        for (const pulls of this.#all.values()) pulls.passEnded(led);
      },
      scanned: (commits) => Promise.all(fromEach((pulls, each) => pulls.scannedIn(each, commits))),
      confirmations: () => fromEach((pulls, each) => pulls.confirmationsIn(each)),
      open: () => fromEach((pulls, each) => pulls.openIn(each)),
      find: ({ number, repository }) => {
        const found = fromEach((pulls, each) =>
          pulls.name === repository ? [pulls.find(each, number) ?? []].flat() : [],
        );
        return found.find(({ summary }) => !summary.closed) ?? found[0];
      },
      forgeOf: (home) => {
        const source = led?.tip.catalog.sources.get(home);
        return source && this.#all.get(branchKeyOf(source.repo, led?.tip.checkouts.get(home)?.branch))?.forge;
      },
      leave: () => {
        hasLeft = true;
        withdraw();
      },
    };
  }

  /** For a webhook that names `owner/name`. Tells whether that is a team's repository. */
  hint(name: string): boolean {
    const named = [...this.#all.values()].filter(({ source }) => isNamedBy(source.repo, name));
    for (const pulls of named) pulls.hint();
    this.#hasWebhooks ||= named.length > 0;
    return named.length > 0;
  }

  /** Until the service stops. It never rejects. */
  async run(): Promise<void> {
    const { pollMs, stopping } = this.context;
    let saved = MOST_REQUESTS_SAVED;
    while (!stopping.aborted) {
      const resting = [...this.#all.values()].filter(({ wantsTurns }) => wantsTurns);
      // What has happened before the start has brought no webhook.
      const isAnnounced = this.#hasWebhooks && resting.every(({ visitedAt, isStarted }) => isStarted || visitedAt > 0);
      saved = Math.min(saved + REQUESTS_A_POLL[isAnnounced ? 'withWebhooks' : 'polling'], MOST_REQUESTS_SAVED);
      for (const pulls of resting.sort((left, right) => left.visitedAt - right.visitedAt)) {
        const cost = REQUESTS_OF_TURN[pulls.isStarted || !pulls.forge ? 'later' : 'first'];
        if (saved < cost) break;
        saved -= cost;
        pulls.takeTurn();
      }
      await pause(pollMs, stopping);
    }
    for (const key of [...this.#all.keys()]) this.#stop(key);
    await Promise.all(this.#stopping);
  }

  /** Brings the repositories in line with the instances' tips, of which this one's has changed. */
  #follow(changed: Led): void {
    const followers = [...this.#leaders];
    const checkoutsFor = (key: string): unknown[] =>
      followers.flatMap(({ tip }) =>
        sourcesByBranch(tip)
          .get(key)
          ?.map(({ home }) => tip.checkouts.get(home)?.repository),
      );
    // A new Secret brings a new clone.
    for (const [key, { checkout }] of this.#all) if (!checkoutsFor(key).includes(checkout.repository)) this.#stop(key);

    for (const [key, pulls] of this.#all) {
      if (this.#leaders.has(changed) && sourcesByBranch(changed.tip).has(key)) pulls.tipChanged(changed);
      else pulls.leave(changed);
    }
    for (const { tip } of this.context.stopping.aborted ? [] : followers) {
      for (const [key, [source]] of sourcesByBranch(tip)) {
        const { repository, ...checkout } = tip.checkouts.get(source.home) ?? {};
        if (this.#all.has(key) || key === this.#platformKey || !repository) continue;
        const pulls = new SourcePulls(key, source, { ...checkout, repository }, this.context, this.#previews);
        this.#all.set(key, pulls);
        for (const led of followers) if (sourcesByBranch(led.tip).has(key)) pulls.tipChanged(led);
      }
    }
  }

  #stop(key: string): void {
    const stopped = this.#all.get(key)?.stop();
    this.#all.delete(key);
    if (!stopped) return;
    this.#stopping.add(stopped);
    void stopped.then(() => this.#stopping.delete(stopped));
  }
}

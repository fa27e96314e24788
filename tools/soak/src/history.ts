import assert from 'node:assert';
import { eventually, type WorkingCopy } from '@tenantry/sandbox';
import pLimit from 'p-limit';
import { filesOf, objectsOf, type Platform, unitsOf } from './model.ts';

/** Calls Gitea's API below the repository, and gives the body of a successful answer. */
export type RepositoryApi = <Body>(method: string, path: string, body?: unknown) => Promise<Body>;

export interface Pull {
  number: number;
  head: string;
  adds: Platform['maps'];
  mergedAs?: string;
}

/** The people's side of the repository. They reach Gitea directly, so no fault stops them. */
export class History {
  /** What each commit that was ever on the branch says. */
  readonly said = new Map<string, Platform>();
  readonly pulls: Pull[] = [];
  /** The objects that some commit has stopped wanting, since this was last cleared. */
  readonly dropped = new Set<string>();
  /** Oldest first. */
  readonly branch: string[] = [];
  readonly #inTurn = pLimit(1);
  #platform: Platform;
  #pushed = '';

  constructor(
    private readonly clone: WorkingCopy,
    private readonly api: RepositoryApi,
    first: Platform,
  ) {
    this.#platform = first;
  }

  get platform(): Platform {
    return this.#platform;
  }

  get tip(): string {
    return this.branch.at(-1) ?? '';
  }

  /** Commits that are made at the same time share a push, which is slow. */
  async commit(subject: string, edit: (platform: Platform) => Partial<Platform>): Promise<void> {
    await this.#inTurn(() => this.#commit(subject, { ...this.#platform, ...edit(this.#platform) }));
    await this.#inTurn(() => this.#push());
  }

  /** Gives the bait's new value. */
  async changeBait(bait: string): Promise<number> {
    const value = (this.#platform.baits[bait] ?? 0) + 1;
    await this.commit(`Change the bait ${bait}`, ({ baits }) => ({ baits: { ...baits, [bait]: value } }));
    return value;
  }

  /** Undoes the latest commit that changed more than baits. */
  revert(): Promise<void> {
    return this.commit('Revert', (now) => {
      const { baits } = now;
      const earlier = this.branch.map((commit) => ({ ...now, ...this.said.get(commit), baits }));
      return earlier.findLast((platform) => JSON.stringify(platform) !== JSON.stringify(now)) ?? now;
    });
  }

  /** Force-pushes one commit in the place of the last few, and gives the tip that is no longer on the branch. */
  rewrite(count: number): Promise<string> {
    return this.#inTurn(async () => {
      // It would bring the old commits back.
      await this.#mergeOpenPulls();
      const lost = this.tip;
      this.branch.splice(Math.max(1, this.branch.length - count));
      await this.clone.git('reset', '--quiet', '--soft', this.tip);
      await this.#commit('Rewrite', { ...this.#platform, ...this.said.get(this.tip), baits: this.#platform.baits });
      await this.#push();
      assert.notEqual((await this.clone.git('merge-base', lost, 'origin/main')).trim(), lost, 'no commit was lost');
      return lost;
    });
  }

  /** It adds a manifest in a new directory, so it conflicts with nothing that lands meanwhile. */
  propose(): Promise<void> {
    return this.#inTurn(async () => {
      await this.#push();
      const name = `proposal-${this.pulls.length + 1}`;
      const adds = { [name]: { directory: name, value: 'proposed' } };
      const proposed = { ...this.#platform, maps: { ...this.#platform.maps, ...adds } };
      const head = await this.clone.commit(`Add ${name}`, filesOf(proposed));
      await this.clone.push('origin', `HEAD:refs/heads/${name}`);
      await this.clone.git('reset', '--quiet', '--hard', this.tip);
      const request = { title: `Add ${name}`, base: 'main', head: name };
      const { number } = await eventually(() => this.api<{ number: number }>('POST', '/pulls', request));
      this.pulls.push({ number, head, adds });
    });
  }

  mergeOpenPulls(): Promise<void> {
    return this.#inTurn(() => this.#mergeOpenPulls());
  }

  async #mergeOpenPulls(): Promise<void> {
    await this.#push();
    for (const pull of this.pulls.filter(({ mergedAs }) => mergedAs === undefined)) {
      // Gitea refuses while it checks for conflicts.
      await eventually(() => this.api('POST', `/pulls/${pull.number}/merge`, { Do: 'merge' }));
      await this.clone.git('pull', '--quiet', '--ff-only', 'origin', 'main');
      pull.mergedAs = (await this.clone.git('rev-parse', 'HEAD')).trim();
      this.#land(pull.mergedAs, { ...this.#platform, maps: { ...this.#platform.maps, ...pull.adds } });
      this.#pushed = this.tip;
    }
  }

  async #commit(subject: string, platform: Platform): Promise<void> {
    const removals = Object.fromEntries(Object.keys(filesOf(this.#platform)).map((path) => [path, null]));
    const commit = await this.clone.commit(subject, { ...removals, ...filesOf(platform) });
    this.#land(commit, platform);
  }

  async #push(): Promise<void> {
    if (this.#pushed !== this.tip) await this.clone.push('--force', 'origin', 'main');
    this.#pushed = this.tip;
  }

  #land(commit: string, platform: Platform): void {
    const wanted = objectsOf(unitsOf(platform));
    for (const key of Object.keys(objectsOf(unitsOf(this.#platform)))) if (!(key in wanted)) this.dropped.add(key);
    this.said.set(commit, platform);
    this.branch.push(commit);
    this.#platform = platform;
  }
}

import pLimit from 'p-limit';
import type { Clone } from './clone.ts';
import { descendsFrom, type History } from './history.ts';
import { commonAncestors } from './merge/merge-base.ts';
import type { StoredCommit } from './object-format.ts';
import { type Need, NO_FILES, type Remote, SMALL_FILES, unlessNotOffered } from './remote.ts';

const FIRST_DEPTH = 5;
const GROWTH = 8;
const GREATEST_DEPTH = 10_000;
/** The files of recent commits are often read next, and those of older ones seldom. */
const DEPTH_WITH_FILES = 40;

/** The remote's history, fetched as far as it is walked. Walks that share one share their requests. */
export class RemoteHistory implements History {
  readonly #inTurn = pLimit(1);
  readonly #waiting = new Set<StoredCommit>();
  /** Where the remote's own history ends, if it is a shallow clone. */
  readonly #cut = new Set<string>();
  #depth = FIRST_DEPTH;

  constructor(
    private readonly remote: Remote,
    private readonly clone: Clone,
    private readonly options: Pick<Need, 'maxBytes' | 'via'> = {},
  ) {}

  commit(oid: string): Promise<StoredCommit> {
    this.clone.keepCommit(oid);
    return this.clone.objects.commit(oid);
  }

  async parentsOf(commit: StoredCommit): Promise<readonly string[]> {
    while (!this.#cut.has(commit.oid) && !this.#hasParents(commit)) {
      this.#waiting.add(commit);
      await this.#inTurn(() => this.#deepen());
    }
    return this.#cut.has(commit.oid) ? [] : commit.parents;
  }

  /** Those of the ids that are commits of the remote. */
  async known(ids: readonly string[]): Promise<string[]> {
    const { objects } = this.clone;
    const commits = [];
    for (const oid of ids) {
      const isHere = (): boolean => objects.has(oid);
      if (!isHere()) await this.remote.downloadAny({ wanted: [oid], depth: 1, filter: NO_FILES }, isHere);
      if ((await objects.typeOf(oid)) === 'commit') commits.push(oid);
    }
    return commits;
  }

  /** Asks for this one commit, and does not search for it. */
  async isOffered(oid: string): Promise<boolean> {
    const { objects } = this.clone;
    if (!objects.has(oid))
      await this.remote.download({ wanted: [oid], depth: 1, filter: NO_FILES }).catch(unlessNotOffered);
    this.clone.keepCommit(oid);
    return (await objects.typeOf(oid)) === 'commit';
  }

  /** With both commits at hand, only the history since they parted is needed, whatever its dates. */
  async descendsFrom(tip: string, ancestor: string, time: number): Promise<boolean> {
    if (tip === ancestor || (await this.commit(tip)).parents.includes(ancestor)) return true;
    if (await this.isOffered(ancestor)) {
      if ((await commonAncestors(this, tip, ancestor)).some(({ oid }) => oid === ancestor)) return true;
      if (this.#cut.size === 0) return false;
    }
    return descendsFrom(this, tip, ancestor, time);
  }

  #hasParents({ parents }: StoredCommit): boolean {
    return parents.every((oid) => this.clone.objects.has(oid));
  }

  async #deepen(): Promise<void> {
    const commits = [...this.#waiting].filter((commit) => !this.#hasParents(commit));
    this.#waiting.clear();
    if (commits.length === 0) return;
    const depth = this.#depth;
    const filter = depth > DEPTH_WITH_FILES ? NO_FILES : SMALL_FILES;
    const wanted = [...new Set(commits.map(({ oid }) => oid))];
    const generation = this.clone.objects.generation;
    const isHere = (): boolean => commits.every((commit) => this.#hasParents(commit));
    await this.remote.downloadAny({ ...this.options, wanted, depth, filter }, isHere);
    // What has just been deleted here says nothing of the remote.
    if (generation !== this.clone.objects.generation) return;
    this.#depth = Math.min(depth * GROWTH, GREATEST_DEPTH);
    for (const commit of commits) if (!this.#hasParents(commit)) this.#cut.add(commit.oid);
  }
}

import { rangeOf } from '@tenantry/commands';
import type { PullRequest } from '@tenantry/forge';
import type { Commit } from '@tenantry/git';
import { type Catalog, UsageError } from '@tenantry/model';
import { affectedUnits, scopeOf, type Snapshot, speaksFor } from '@tenantry/pipeline';
import { reasonToHold } from '@tenantry/service';
import type { PullContext } from './context.ts';
import type { PullInstance } from './instances.ts';

/** One step of the branch: a merged pull request, or a commit that was pushed. */
export interface MergedCommit {
  commit: string;
  /** The branch before it. Undefined for the first commit. */
  from: string | undefined;
  pull: PullRequest | undefined;
}

export interface Effect {
  /** On the branch's own line: several if the pull request was rebased. */
  commits: string[];
  affected: string[];
  /** Those of them that it removes. */
  removed: ReadonlySet<string>;
  /** Those of them whose deletions its approvers may confirm. */
  confirmable: string[];
  changedPaths: string[];
  /** As they were before it. */
  teamRoots: readonly string[];
  /** Why nothing of it is applied, if that is so. */
  held: string | undefined;
  /** The instance was in order before it, so there is a state to go back to. */
  revertible: boolean;
}

const COMMITS_OF_A_REBASE = 100;
const LONGEST_LOOK_BACK = 200;

/** Reads the branch's history as merged commits, and what each one changes. */
export class MergedCommits {
  readonly #starts = new Map<string, string | undefined>();
  /** By merged commit, and then by instance. */
  readonly #effects = new Map<string, Map<string, Effect>>();

  constructor(private readonly context: PullContext) {}

  /** Newest first. It goes back further than usual for the `pending` ones, so that they get their results. */
  async upTo(tip: string, merged: readonly PullRequest[], pending: readonly string[]): Promise<MergedCommit[]> {
    const { repository, origin } = this.context;
    let commits = await repository.firstParents(tip, origin.lookBack);
    if (!pending.every((commit) => commits.some(({ oid }) => oid === commit))) {
      const further = await repository.firstParents(tip, LONGEST_LOOK_BACK);
      commits = further.slice(
        0,
        Math.max(commits.length, further.findLastIndex(({ oid }) => pending.includes(oid)) + 1),
      );
    }
    const pulls = new Map(merged.map((pull) => [pull.mergedAs, pull]));
    const mergedCommits: MergedCommit[] = [];
    let next: string | undefined = tip;
    for (const commit of commits) {
      if (commit.oid !== next) continue;
      const mergedCommit = await this.#mergedCommitAt(commit, pulls.get(commit.oid));
      mergedCommits.push(mergedCommit);
      next = mergedCommit.from;
    }
    const recent = new Set(mergedCommits.map(keyOf));
    for (const cache of [this.#starts, this.#effects])
      for (const key of cache.keys()) if (!recent.has(key)) cache.delete(key);
    return mergedCommits;
  }

  /** Its index in `recent`: past the end if it is older than those, and -1 if the branch does not have it yet. */
  async placeOf(commit: string | undefined, recent: readonly MergedCommit[]): Promise<number> {
    const [at, oldest] = [recent.findIndex((each) => each.commit === commit), recent.at(-1)];
    if (at !== -1 || commit === undefined || !oldest) return at;
    const { repository } = this.context;
    const [own, later] = [await repository.identify(commit), await repository.identify(oldest.commit)];
    return own.head && (await later.head?.descendsFrom(commit, own.head.time)) ? recent.length : -1;
  }

  async of(pull: PullRequest, mergedAs: string): Promise<MergedCommit> {
    const [commit] = await this.context.repository.firstParents(mergedAs, 1);
    if (!commit) throw new Error(`commit ${mergedAs} is not in the repository`);
    return this.#mergedCommitAt(commit, pull);
  }

  async effectOf(mergedCommit: MergedCommit, instance: PullInstance): Promise<Effect> {
    const effects = this.#effects.get(keyOf(mergedCommit)) ?? new Map<string, Effect>();
    const key = `${instance.name} ${instance.path}`;
    const effect = effects.get(key) ?? (await this.#compare(mergedCommit, instance));
    this.#effects.set(keyOf(mergedCommit), effects.set(key, effect));
    return effect;
  }

  async #mergedCommitAt(
    { oid: commit, parents: [parent] }: Commit,
    pull: PullRequest | undefined,
  ): Promise<MergedCommit> {
    const key = keyOf({ commit, pull });
    if (pull && !this.#starts.has(key)) {
      const range = await rangeOf({ pull }, { ...this.context, tip: commit }).catch((error: unknown) => {
        if (error instanceof UsageError) return { from: parent };
        throw error;
      });
      this.#starts.set(key, range.from);
    }
    return { commit, pull, from: this.#starts.get(key) ?? parent };
  }

  async #commitsOf(commit: string, from: string | undefined): Promise<string[]> {
    const { repository } = this.context;
    const [own] = await repository.firstParents(commit, 1);
    if (own?.parents[0] === from) return [commit];
    const commits = (await repository.firstParents(commit, COMMITS_OF_A_REBASE)).map(({ oid }) => oid);
    return commits.slice(0, Math.max(commits.indexOf(from ?? ''), 1));
  }

  async #compare({ commit, from }: MergedCommit, { name: instance, path, leader }: PullInstance): Promise<Effect> {
    const { origin } = this.context;
    const read = (at: string): Promise<Snapshot> => origin.at(at, { path, tip: leader?.tip?.snapshot });
    const before = from === undefined ? undefined : await read(from);
    const after = await read(commit);
    const revertible = before !== undefined && reasonToHold(before, instance) === undefined;
    const later = origin.catalogIn(after);
    const earlier: Catalog = revertible ? origin.catalogIn(before) : { ...later, units: new Map() };
    const affected = affectedUnits(earlier, later);
    const [old, now] = [before && origin.treeIn(before), origin.treeIn(after)];
    const paths = new Set([...(old?.files.keys() ?? []), ...now.files.keys()]);
    const scope = before && old && scopeOf(old, now, origin.catalogIn(before));
    const teamOf = (id: string): string | undefined => (later.units.get(id) ?? earlier.units.get(id))?.team;
    return {
      commits: await this.#commitsOf(commit, from),
      affected,
      confirmable: affected.filter((id) => speaksFor(scope, teamOf(id), later)),
      teamRoots: origin.catalogIn(before ?? after).teamRoots,
      removed: new Set(affected.filter((id) => !later.units.has(id))),
      changedPaths: [...paths].filter((file) => old?.files.get(file)?.oid !== now.files.get(file)?.oid),
      held: reasonToHold(after, instance),
      revertible,
    };
  }
}

/** A forge may list a merge later than git shows its commit, which then counts as newly merged. */
export function keyOf({ commit, pull }: Pick<MergedCommit, 'commit' | 'pull'>): string {
  return `${commit}:${pull?.number ?? ''}`;
}

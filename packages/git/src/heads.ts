import { inMebibytes, LIMITS, UnreachableError, UsageError } from '@tenantry/model';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { Clone } from './clone.ts';
import { NotOfferedError, TooLargeError } from './errors.ts';
import { listHistory } from './history.ts';
import { diffTrees } from './merge/tree-diff.ts';
import type { StoredCommit } from './object-format.ts';
import { isObjectId } from './object-id.ts';
import { RemoteHistory } from './remote-history.ts';
import { type Remote, SMALL_FILES } from './remote.ts';

const MAX_BYTES = LIMITS.pullRequestBytes;
const WITHIN_LIMIT = `blob:limit=${MAX_BYTES + 1}`;
const COMMITS_CHECKED = 250;
/** With `max`, the cache would take all its room at once, for each of hundreds of clones. */
const REMEMBERED = { maxSize: 10_000, sizeCalculation: () => 1 };
const LIMIT = `${inMebibytes(MAX_BYTES)}, the limit for a pull request`;

/** Fetches the heads of pull requests, which anyone may have written. */
export class Heads {
  readonly #inTurn = pLimit(1);
  readonly #refused = new LRUCache<string, UsageError>(REMEMBERED);
  /** By head, the commits whose files a preview reads. */
  readonly #taken = new LRUCache<string, readonly string[]>(REMEMBERED);

  constructor(
    private readonly remote: Remote,
    private readonly clone: Clone,
  ) {}

  refusalOf(head: string): UsageError | undefined {
    return this.#refused.get(head);
  }

  fetch(base: string, heads: readonly string[]): Promise<Map<string, Error>> {
    return this.#inTurn(async () => {
      const failures = new Map<string, Error>();
      for (const head of heads) if (!isObjectId(head)) failures.set(head, new UsageError('its head is no commit id'));
      const isTaken = (head: string): boolean => this.#taken.has(head) && this.clone.objects.has(head);
      for (const head of heads) this.clone.keepFiles(this.#taken.get(head) ?? []);
      const fresh = [...new Set(heads)].filter(
        (head) => !failures.has(head) && !this.#refused.has(head) && !isTaken(head),
      );
      if (fresh.length > 0) await this.#takeEach((await this.remote.commit(base)).oid, fresh, failures);
      for (const head of heads) {
        const refusal = this.#refused.get(head);
        if (refusal) failures.set(head, refusal);
      }
      return failures;
    });
  }

  /** A request that fails does not say for which head, so it is halved until that one is alone. */
  async #takeEach(base: string, heads: readonly string[], failures: Map<string, Error>): Promise<void> {
    try {
      await this.#take(base, heads);
    } catch (error) {
      if (!(error instanceof NotOfferedError || error instanceof TooLargeError || error instanceof UsageError))
        throw error;
      const [head = ''] = heads;
      if (heads.length > 1) {
        await this.#takeEach(base, heads.slice(0, heads.length >> 1), failures);
        await this.#takeEach(base, heads.slice(heads.length >> 1), failures);
      } else if (error instanceof TooLargeError) {
        const advice = 'take large files out of all its commits, and rebase it';
        this.#refused.set(head, new UsageError(`its commits bring more than ${LIMIT}; ${advice}`));
      } else if (error instanceof UsageError) failures.set(head, error);
      else failures.set(head, new UnreachableError(`${this.remote.address} does not offer commit ${head}; try again`));
    }
  }

  async #take(base: string, heads: readonly string[]): Promise<void> {
    const { objects } = this.clone;
    const limited = { depth: 1, filter: WITHIN_LIMIT, maxBytes: MAX_BYTES, via: heads };
    this.clone.keepFiles(heads);
    const absent = heads.filter((head) => !objects.has(head));
    if (absent.length > 0) await this.remote.download({ ...limited, wanted: absent });

    const history = new RemoteHistory(this.remote, this.clone, limited);
    const walks = heads.map((head) => listHistory(history, head, { stopAt: [base], limit: COMMITS_CHECKED }));
    await Promise.allSettled(walks);
    const changes = await Promise.all(walks);
    const own = new Set(changes.flat().map(({ oid }) => oid));
    const parents = new Set(changes.flat().flatMap((commit) => commit.parents));
    this.clone.keepFiles([...own, ...parents]);

    const bare = (): Promise<string[]> =>
      this.#without([...own, ...parents], (commit) => objects.hasDirectories(commit.tree));
    const incomplete = (): Promise<string[]> =>
      this.#without(own, async (commit) => !(await this.#missingFile(commit)));
    for (const [lacking, filter] of [
      [bare, SMALL_FILES],
      [incomplete, WITHIN_LIMIT],
    ] as const) {
      const wanted = await lacking();
      if (wanted.length > 0)
        await this.remote.downloadAny({ ...limited, wanted, filter }, async () => (await lacking()).length === 0);
    }

    for (const [index, head] of heads.entries()) {
      const commits = changes[index] ?? [];
      for (const { oid } of commits) {
        const path = await this.#missingFile(await objects.commit(oid));
        if (path === undefined) continue;
        const fault = `${path} in commit ${oid.slice(0, 7)} is larger than ${LIMIT}`;
        this.#refused.set(
          head,
          new UsageError(`${fault}; take it out of that commit, as a later deletion leaves it in history`),
        );
      }
      this.#taken.set(head, [head, ...commits.flatMap((commit) => commit.parents)]);
    }
  }

  async #without(ids: Iterable<string>, has: (commit: StoredCommit) => Promise<boolean>): Promise<string[]> {
    const lacking = [];
    for (const oid of new Set(ids)) if (!(await has(await this.clone.objects.commit(oid)))) lacking.push(oid);
    return lacking;
  }

  /** A file that the commit brings, and that the server's filter has left out. A merge does not bring its parents'. */
  async #missingFile({ tree, parents }: StoredCommit): Promise<string | undefined> {
    const { objects } = this.clone;
    let missing: string[] | undefined;
    for (const parent of parents.filter((oid) => objects.has(oid))) {
      const { files } = await diffTrees(objects, (await objects.commit(parent)).tree, tree);
      missing = (missing ?? [...files.keys()]).filter((path) => {
        const file = files.get(path)?.after;
        return file && file.type !== 'submodule' && !objects.has(file.oid);
      });
    }
    return missing?.[0];
  }
}

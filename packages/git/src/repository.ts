import { resolve } from 'node:path';
import { inMebibytes, LIMITS, type Tree, UnreachableError, UsageError } from '@tenantry/model';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { Clone } from './clone.ts';
import { NotOfferedError, TooLargeError } from './errors.ts';
import { Heads } from './heads.ts';
import { listFirstParents, listHistory } from './history.ts';
import { createHttpTransport } from './http-transport.ts';
import { identifyRemote } from './identity.ts';
import { mergeBase } from './merge/merge-base.ts';
import { mergeTrees } from './merge/merge-trees.ts';
import { readerOf } from './merge/tree-reader.ts';
import { isObjectId } from './object-id.ts';
import { publish } from './publish.ts';
import { RemoteHistory } from './remote-history.ts';
import { parseRemoteUrl } from './remote-url.ts';
import { Remote } from './remote.ts';
import { pushRevert } from './revert.ts';
import { TrustedKeys } from './signatures/trusted-keys.ts';
import { createSystemTransport } from './system-transport.ts';
import type { MergeResult, Repository, RepositoryOptions } from './types.ts';

const OWN = { deadlineMs: 15 * 60_000, maxBytes: undefined, repackAfter: undefined };
/** Repacking sooner bounds the disk that its pushes can take. */
const OF_TEAM = { deadlineMs: LIMITS.sourceSeconds * 1000, maxBytes: LIMITS.sourceBytes, repackAfter: 10 };

export function createRepository(options: RepositoryOptions): Repository {
  const url = parseRemoteUrl(options.url);
  const closing = new AbortController();
  const { repackAfter, ...limits } = options.forTeam ? OF_TEAM : OWN;
  const paths = options.forTeam ? LIMITS.sourcePaths : LIMITS.repositoryPaths;
  const settings = {
    ...limits,
    gitdir: resolve(options.directory),
    stallTimeoutMs: options.stallTimeoutMs ?? 60_000,
    signal: closing.signal,
  };
  const clone = new Clone(settings.gitdir, url.address, repackAfter);
  const { objects } = clone;
  const transport =
    url.transport === 'http'
      ? createHttpTransport(url, options, settings, objects)
      : createSystemTransport(url.address, options.env ?? process.env, settings);
  const remote = new Remote(url.address, transport, clone);
  const heads = new Heads(remote, clone);
  const keys = options.verify === undefined ? undefined : new TrustedKeys(options.verify, settings.gitdir);
  // A publication that is retried must not land after a later one.
  const inOrder = pLimit(1);
  const readSizes = new LRUCache<string, number>({ maxSize: LIMITS.sourcePaths, sizeCalculation: () => 1 });
  const underWay = new Set<Promise<unknown>>();

  function run<T>(work: (history: RemoteHistory) => Promise<T>): Promise<T> {
    const running = clone.repairing(() => work(new RemoteHistory(remote, clone))).catch(explain);
    underWay.add(running);
    return running.finally(() => underWay.delete(running));
  }

  /** `sources` are the commits that hold the blobs, other than those in `merged`. */
  function treeOf(
    { revision, files }: Pick<Tree, 'revision' | 'files'>,
    sources: readonly string[],
    merged?: ReadonlyMap<string, Uint8Array>,
  ): Tree {
    clone.keepFiles(sources, files);
    return {
      revision,
      files,
      async size(path) {
        const oid = files.get(path)?.oid ?? '';
        // Its host may call anything a file. Each file that is used is measured first, where only that team fails.
        if (options.forTeam) readSizes.set(oid, readSizes.get(oid) ?? (await this.read(path)).length);
        return readSizes.get(oid) ?? merged?.get(oid)?.length ?? objects.size(oid) ?? (await this.read(path)).length;
      },
      async read(path) {
        const file = files.get(path);
        if (!file) throw new Error(`${path} is not in commit ${revision}`);
        if (file.type === 'submodule') throw new Error(`${path} is a submodule, and submodules are not fetched`);
        return merged?.get(file.oid) ?? objects.blob(file.oid).catch(() => run(() => remote.blob(file.oid, sources)));
      },
    };
  }

  async function merge(history: RemoteHistory, baseName: string, headName: string): Promise<MergeResult> {
    const refusal = heads.refusalOf(headName);
    if (refusal) throw refusal;
    const [base, head] = [await remote.snapshot(baseName), await remote.snapshot(headName)];
    const ancestor = await remote.snapshot((await mergeBase(history, base.oid, head.oid)).oid);
    const reader = readerOf(remote, objects, [ancestor.oid, base.oid, head.oid]);
    const trees = { ancestor: ancestor.tree, ours: base.tree, theirs: head.tree };
    const { changes, blobs, conflicts, changedPaths } = await mergeTrees(reader, trees);
    if (conflicts.length > 0) return { tree: undefined, conflicts, changedPaths };
    const files = await objects.files(base.tree, paths);
    for (const [path, file] of changes) {
      if (file) files.set(path, file);
      else files.delete(path);
    }
    if (files.size > paths) throw new UsageError(`the merge would hold more than ${paths} paths`);
    return { tree: treeOf({ revision: head.oid, files }, [base.oid, head.oid], blobs), conflicts: [], changedPaths };
  }

  /** A ref that was listed and then cannot be had has moved meanwhile. */
  function explain(error: unknown): never {
    if (error instanceof TooLargeError && limits.maxBytes)
      throw new UsageError(
        `${url.address} sends more than ${inMebibytes(limits.maxBytes)} at once; take its large files out`,
      );
    if (!(error instanceof NotOfferedError)) throw error;
    throw new UnreachableError(`${url.address} changed during the fetch: ${error.message}; try again`);
  }

  return {
    defaultBranch: () => remote.defaultBranch(),
    remoteTip: async (branch) => (await remote.branch(branch))?.oid,
    resolve: (ref) => remote.resolve(ref).catch(explain),
    fetch: (ref) => run(async () => (await remote.fetch(ref)).oid),
    fetchHeads: (base, ids) => run(() => heads.fetch(base, ids)),
    tree: (commit) =>
      run(async () => {
        const { oid, tree } = await remote.snapshot(commit);
        return treeOf({ revision: oid, files: await objects.files(tree, paths) }, [oid]);
      }),
    whyUntrusted: async (commit) =>
      keys &&
      run(async () => {
        const { oid } = await remote.commit(commit);
        return keys.check(oid, (await objects.object(oid)).content);
      }),
    async identify(commit) {
      const { oid, time } = await run(() => remote.commit(commit));
      const descendsFrom = (ancestor: string, committedBy: number): Promise<boolean> =>
        run(async (history) => history.descendsFrom((await remote.commit(oid)).oid, ancestor, committedBy));
      return { ...(await identifyRemote(url.address)), head: { oid, time, descendsFrom } };
    },
    async summaryOf(commit) {
      if (!isObjectId(commit) || !(await run((history) => history.isOffered(commit)))) return undefined;
      const { message, author, time } = await objects.commit(commit);
      return { subject: message.split('\n', 1)[0] ?? '', author, committedAt: new Date(time * 1000) };
    },
    history: (commit, { stopAt = [], limit }) =>
      run(async (history) => {
        const { oid } = await remote.commit(commit);
        return listHistory(history, oid, { stopAt: await history.known(stopAt.filter(isObjectId)), limit });
      }),
    firstParents: (commit, limit) =>
      run(async (history) => listFirstParents(history, (await remote.commit(commit)).oid, limit)),
    merge: (base, head) => run((history) => merge(history, base, head)),
    pushRevert: (revert) =>
      inOrder(() => clone.change(() => pushRevert(remote, clone, revert, options.committer))).catch(explain),
    publish: (publication) => inOrder(() => publish(remote, clone, publication, options.committer)).catch(explain),
    checkPush: () => transport.checkPush(),
    async close() {
      closing.abort(new UnreachableError(`the connection to ${url.address} was closed`));
      await Promise.allSettled(underWay);
      await inOrder(() => clone.close());
    },
  };
}

import { resolve } from 'node:path';
import { type Tree, UnreachableError } from '@tenantry/model';
import pLimit from 'p-limit';
import { Clone } from './clone.ts';
import { DamagedCloneError, NotOfferedError } from './errors.ts';
import { listHistory } from './history.ts';
import { createHttpTransport } from './http-transport.ts';
import type { StoredCommit } from './object-format.ts';
import { isObjectId } from './object-id.ts';
import type { ObjectReader } from './object-reader.ts';
import { publish } from './publish.ts';
import { parseRemoteUrl } from './remote-url.ts';
import { Remote } from './remote.ts';
import { createSystemTransport } from './system-transport.ts';
import type { Repository, RepositoryOptions } from './types.ts';

export async function createRepository(options: RepositoryOptions): Promise<Repository> {
  const url = parseRemoteUrl(options.url);
  const closing = new AbortController();
  const settings = {
    gitdir: resolve(options.directory),
    stallTimeoutMs: options.stallTimeoutMs ?? 60_000,
    signal: closing.signal,
  };
  const clone = await Clone.open(settings.gitdir, url.address);
  const transport =
    url.transport === 'http'
      ? createHttpTransport(url, options, settings)
      : createSystemTransport(url.address, options.env ?? process.env, settings);
  const remote = new Remote(url.address, transport, clone);
  // A publication that is retried must not land after a later one.
  const inOrder = pLimit(1);

  /** What the clone holds is read at once, even while a fetch is under way. */
  async function read<T>(ref: string, work: (objects: ObjectReader, commit: StoredCommit) => Promise<T>): Promise<T> {
    try {
      const { objects } = clone;
      if (isObjectId(ref)) return await work(objects, await objects.peel(ref));
    } catch (error) {
      if (!(error instanceof DamagedCloneError)) throw error;
    }
    return clone.change(async () => {
      const commit = await remote.fetch(ref);
      return work(clone.objects, commit);
    });
  }

  async function treeOf(objects: ObjectReader, commit: StoredCommit): Promise<Tree> {
    const files = await objects.files(commit.tree);
    return {
      revision: commit.oid,
      files,
      async read(path) {
        const file = files.get(path);
        if (!file) throw new Error(`${path} is not in commit ${commit.oid}`);
        if (file.type === 'submodule') throw new Error(`${path} is a submodule, and submodules are not fetched`);
        // The second try is for a read that met the objects while they were being moved aside.
        return objects
          .blob(file.oid)
          .catch(() => clone.change(() => objects.blob(file.oid).catch(() => undefined)))
          .then((content) => content ?? read(commit.oid, (current) => current.blob(file.oid)));
      },
    };
  }

  /** A ref that was listed and then cannot be had has moved meanwhile. */
  function explain(error: unknown): never {
    if (!(error instanceof NotOfferedError)) throw error;
    throw new UnreachableError(`${url.address} changed during the fetch: ${error.message}; try again`);
  }

  return {
    defaultBranch: () => remote.defaultBranch(),
    remoteTip: async (branch) => (await remote.branch(branch))?.oid,
    fetch: async (ref) => (await clone.change(() => remote.fetch(ref)).catch(explain)).oid,
    tree: (commit) => read(commit, treeOf).catch(explain),
    history: (commit, range) => read(commit, (objects, { oid }) => listHistory(objects, oid, range)).catch(explain),
    publish: (publication) => inOrder(() => publish(remote, clone, publication)).catch(explain),
    async close() {
      closing.abort(new UnreachableError(`the connection to ${url.address} was closed`));
      await inOrder(() => clone.close());
    },
  };
}

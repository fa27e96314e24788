import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMs, type TreeFile, UnreachableError } from '@tenantry/model';
import pLimit from 'p-limit';
import type { Clone } from './clone.ts';
import { PushRefusedError } from './errors.ts';
import { branchRef } from './names.ts';
import type { StoredCommit } from './object-format.ts';
import { objectIdOf } from './object-id.ts';
import type { ObjectReader } from './object-reader.ts';
import { writeBlob, writeCommit, writeTree } from './object-writer.ts';
import type { Remote } from './remote.ts';
import type { Committer, Publication } from './types.ts';

const ATTEMPTS = 10;
const OVERTAKEN = Symbol('someone else pushed first');

export async function publish(
  remote: Remote,
  clone: Clone,
  publication: Publication,
  committer?: Committer,
): Promise<string | undefined> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    if (attempt > 0) await sleep(backoffMs(attempt, 50, 2000, 1));
    const outcome = await clone.change(() => publishOnce(remote, clone, publication, committer));
    if (outcome !== OVERTAKEN) return outcome;
  }
  throw new UnreachableError(
    `${publication.branch} of ${remote.address} moved or was locked during each of ${ATTEMPTS} pushes; ` +
      'check what else writes to it',
  );
}

async function publishOnce(
  remote: Remote,
  clone: Clone,
  publication: Publication,
  committer: Committer | undefined,
): Promise<string | undefined | typeof OVERTAKEN> {
  const { branch, onlyAt } = publication;
  const tip = await remote.branch(branch);
  if (onlyAt !== undefined && tip?.oid !== onlyAt) return undefined;
  const parent = tip && (await remote.fetch(tip.oid));
  const commit = await commitChanges(clone.objects, parent, publication, committer);
  if (commit === undefined) return undefined;
  clone.grew();
  await publication.confirm?.();

  try {
    await remote.transport.push({ ref: branchRef(branch), from: parent?.oid, to: commit });
  } catch (cause) {
    if (!(cause instanceof PushRefusedError)) throw cause;
    // Each server words a lost race in its own way, but the branch shows it, unless the winner still holds the lock.
    const moved = (await remote.branch(branch))?.oid !== parent?.oid;
    if (moved || /\.lock'|failed to (update|lock)|incorrect old value/.test(cause.message)) return OVERTAKEN;
    const advice =
      'let these credentials push to that branch, and meet its rules with --git-author and TENANTRY_SIGNING_KEY';
    throw new UnreachableError(`${remote.address} refused the push to ${branch}: ${cause.message}; ${advice}`);
  }
  clone.hold(commit);
  return commit;
}

async function commitChanges(
  objects: ObjectReader,
  parent: StoredCommit | undefined,
  { files, owns = () => true, message }: Publication,
  committer: Committer | undefined,
): Promise<string | undefined> {
  const existing = parent ? await objects.files(parent.tree) : new Map<string, TreeFile>();
  const changes = new Map<string, TreeFile | undefined>();
  for (const path of existing.keys()) {
    if (!files.has(path) && owns(path)) changes.set(path, undefined);
  }
  const limit = pLimit(16);
  const store = async (path: string, text: string): Promise<void> => {
    const content = Buffer.from(text);
    const before = existing.get(path);
    if (before?.type === 'file' && before.oid === objectIdOf('blob', content)) return;
    changes.set(path, await writeBlob(objects, content));
  };
  await Promise.all([...files].map(([path, text]) => limit(store, path, text)));
  if (changes.size === 0) return undefined;

  return writeCommit(
    objects,
    {
      tree: await writeTree(objects, parent?.tree, changes),
      parents: parent ? [parent.oid] : [],
      message: message([...changes.keys()].sort()),
    },
    committer,
  );
}

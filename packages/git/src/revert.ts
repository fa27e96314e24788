import { UnreachableError } from '@tenantry/model';
import type { Clone } from './clone.ts';
import { PushRefusedError } from './errors.ts';
import { mergeTrees } from './merge/merge-trees.ts';
import { readerOf } from './merge/tree-reader.ts';
import { branchRef } from './names.ts';
import { writeBlob, writeCommit, writeTree } from './object-writer.ts';
import type { Remote } from './remote.ts';
import type { Committer, Revert, RevertResult } from './types.ts';

/** Belongs inside `Clone.change`. */
export async function pushRevert(
  remote: Remote,
  clone: Clone,
  revert: Revert,
  committer?: Committer,
): Promise<RevertResult> {
  const { branch, message } = revert;
  const existing = await remote.branch(branch);
  if (existing) return { commit: existing.oid };

  const to = await remote.snapshot(revert.to);
  const from = await remote.fetch(revert.from);
  const tip = await remote.fetch(revert.tip);
  const { objects } = clone;
  const reader = readerOf(remote, objects, [to.oid]);
  const merged = await mergeTrees(reader, { ancestor: to.tree, ours: tip.tree, theirs: from.tree });
  if (merged.conflicts.length > 0) return { conflicts: merged.conflicts };
  if (merged.changes.size === 0) return { empty: true };

  for (const content of merged.blobs.values()) await writeBlob(objects, content);
  const tree = await writeTree(objects, tip.tree, merged.changes);
  const commit = await writeCommit(objects, { tree, parents: [tip.oid], message }, committer);
  try {
    await remote.transport.push({ ref: branchRef(branch), from: undefined, to: commit });
  } catch (cause) {
    if (!(cause instanceof PushRefusedError)) throw cause;
    const winner = await remote.branch(branch);
    if (winner) return { commit: winner.oid };
    const advice = 'allow these credentials to create that branch';
    throw new UnreachableError(`${remote.address} refused the push to ${branch}: ${cause.message}; ${advice}`);
  }
  return { commit };
}

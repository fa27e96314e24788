import { posix } from 'node:path';
import { createCatalogReader, type FoundInstance } from '@tenantry/catalog';
import { type Diagnostic, errorAt, startOf, type Tree, UsageError } from '@tenantry/model';
import { readDirectory } from '@tenantry/git';
import type { Merge, Snapshot } from '@tenantry/pipeline';
import { KINDS } from '../kinds.ts';
import { type Open, openChanges, openSnapshots, type SourceOptions } from './open-source.ts';

/** One of the instances that `--all` takes. */
export interface Member extends FoundInstance {
  /** Set if another has its name, and so its cluster. */
  clash: Diagnostic | undefined;
}

export interface ChangedMember extends Member {
  isNew: boolean;
  change: { base: Snapshot; merge: Merge };
}

export function openFleet(options: SourceOptions): Promise<Open<{ members: (Member & { snapshot: Snapshot })[] }>> {
  return openSnapshots(options, async (snapshotAt) => {
    const { tree, path } = await snapshotAt(options.path);
    const members = [];
    for (const member of required(await membersOf(tree, path), path))
      members.push({ ...member, snapshot: await snapshotAt(member.path) });
    return { members };
  });
}

/** The instances that there are after the merge, and those that it removes. */
export function openFleetChange(
  options: SourceOptions & { base: string },
): Promise<Open<{ members: ChangedMember[]; removed: Member[] }>> {
  return openChanges(options, async (changeAt) => {
    const { base, merge } = await changeAt(options.path);
    const before = await membersOf(base.tree, base.path);
    const after = merge.snapshot ? await membersOf(merge.snapshot.tree, base.path) : before;
    required([...before, ...after], base.path);
    const lacks = (all: readonly Member[], { name, path }: Member): boolean =>
      !all.some((other) => (name && other.name ? other.name === name : other.path === path));
    const members: ChangedMember[] = [];
    for (const member of after)
      members.push({ ...member, isNew: lacks(before, member), change: await changeAt(member.path) });
    return { members, removed: before.filter((member) => lacks(after, member)) };
  });
}

/** It reads nothing but the settings files. */
export async function listFleet(directory: string): Promise<Member[]> {
  const members = required(await membersOf(await readDirectory(directory), '.'), directory);
  return withClashes(members.map(({ name, path }) => ({ name, path: posix.join(directory, path) })));
}

export function withClashes<Each extends FoundInstance>(found: readonly Each[]): (Each & Member)[] {
  const fileOf = ({ path }: FoundInstance): string => posix.join(path, 'tenantry.yaml');
  return found.map((each) => {
    const other = found.find(({ name, path }) => name !== undefined && name === each.name && path !== each.path);
    const message = `the name "${each.name ?? ''}" is also that of ${other ? fileOf(other) : ''}, and --all finds a cluster by its instance's name; rename one`;
    return { ...each, clash: other && errorAt(startOf(fileOf(each)), 'duplicate-instance', message) };
  });
}

async function membersOf(tree: Tree, path: string): Promise<Member[]> {
  return withClashes(await createCatalogReader({ kinds: KINDS }).instances(tree, path));
}

function required(members: Member[], path: string): Member[] {
  if (members.length === 0) throw new UsageError(`--all finds no tenantry.yaml at or below "${path}"`);
  return members;
}

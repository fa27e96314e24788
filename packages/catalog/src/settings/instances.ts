import { posix } from 'node:path';
import { type Catalog, sizeError, textAt, type Tree } from '@tenantry/model';
import { dnsLabel } from '../schema/fields.ts';
import type { Layout } from '../tree/layout.ts';
import { parseSettings, SETTINGS_FILE, type SettingsDocument } from './document.ts';
import { readTeamBounds } from './team-bounds.ts';

type Bounds = Pick<Catalog, 'teamRoots'>;

export interface FoundInstance {
  /** The directory that holds its `tenantry.yaml`. */
  path: string;
  /** Undefined if that file gives no valid one. Two directories may claim the same. */
  name: string | undefined;
}

/** Those at and below `path`, less those in hidden directories and in the teams'. It reads only settings files. */
export async function findInstances(
  layout: Layout,
  path: string,
  load: (file: string) => Promise<SettingsDocument>,
): Promise<FoundInstance[]> {
  const root = await layout.resolve('.', path);
  if (root.type !== 'directory') return [];
  const { all: teamRoots } = await readTeamBounds(layout, root.path, load);
  const found: FoundInstance[] = [];
  for (const home of instancePathsIn(layout.tree, { teamRoots })) {
    if (/^\.|\/\./.test(posix.relative(root.path, home))) continue;
    const file = await layout.resolve(home, SETTINGS_FILE);
    const settings = file.type === 'file' ? await load(file.path) : undefined;
    found.push({ path: home, name: dnsLabel.safeParse(textAt(settings?.document?.value, 'name')).data });
  }
  return found;
}

/** The directory of each `tenantry.yaml` in the tree. One in a team's directory is no instance. */
export function instancePathsIn(tree: Tree, { teamRoots }: Bounds): string[] {
  return [...tree.files.keys()]
    .filter((file) => posix.basename(file) === SETTINGS_FILE && !teamRoots.some((root) => file.startsWith(`${root}/`)))
    .map((file) => posix.dirname(file))
    .sort();
}

export async function instanceNamesIn(tree: Tree, bounds: Bounds): Promise<string[]> {
  const names: string[] = [];
  for (const path of instancePathsIn(tree, bounds)) {
    const file = posix.join(path, SETTINGS_FILE);
    if (await sizeError(tree, file)) continue;
    names.push(textAt(parseSettings(await tree.read(file), file).document?.value, 'name') ?? '');
  }
  return names;
}

import { posix } from 'node:path';
import {
  type Diagnostic,
  digestOf,
  errorAt,
  inMebibytes,
  type Kind,
  kindOf,
  LIMITS,
  type TeamSource,
  type Tree,
  type Unit,
  type UnreadableFile,
  UsageError,
  warningAt,
} from '@tenantry/model';
import { packagedIn } from '../files/packaged.ts';
import { describePlace, isWithin, type Layout } from '../tree/layout.ts';
import { below, sizeIn } from '../tree/mount.ts';

/** What could be had of a team's own repository. With no tree and no fault, it is left unread. */
export interface Fetched {
  /** With a fault, that of the last good commit. */
  tree?: Tree | undefined;
  fault?: string | undefined;
  /** Why it is left unread, where users would not expect that. */
  remark?: string | undefined;
}

/** Never rejects. */
export type FetchSource = (source: TeamSource) => Promise<Fetched>;

export interface MountedSource extends Omit<Fetched, 'tree'> {
  source: TeamSource;
  unit: Unit;
  /** The platform's files with the repository's, if those can be had. */
  layout?: Layout | undefined;
}

/** Fetches the repositories that the platform's units name. `unclear` are definitions that do not say whose they are. */
export async function mountSources(
  kinds: readonly Kind[],
  platform: readonly Unit[],
  whole: Layout,
  fetch: FetchSource,
): Promise<{ mounted: MountedSource[]; unclear: UnreadableFile[] }> {
  async function mount(source: TeamSource, unit: Unit): Promise<MountedSource> {
    if (unit.errors.length > 0) return { source, unit };
    const top = posix.dirname(source.home);
    if (whole.tree.files.has(top) || whole.namesIn(top).length > 0)
      return { source, unit, fault: `its files would appear in "${top}", which this repository has too; rename that` };
    const { tree, fault, remark } = await fetch(source);
    return { source, unit, fault, remark, layout: tree && whole.joinedBy(below(tree, source.home)) };
  }

  const mounting: Promise<MountedSource>[] = [];
  const unclear: UnreadableFile[] = [];
  for (const unit of platform) {
    const kind = kindOf({ kinds }, unit);
    const source = kind.teamSourceOf?.(unit);
    if (source) mounting.push(mount(source, unit));
    else if (kind.teamSourceOf) unclear.push({ file: unit.source.file, names: [], mayMention: () => true });
  }
  return { mounted: await Promise.all(mounting), unclear };
}

/** The real directory to read. Git has no empty ones, so a slip in `path` must not read as a removal. */
export async function startOfSource({ home, path }: TeamSource, view: Layout): Promise<string> {
  const place = await view.resolve(home, path);
  const refusal = (fault: string, advice = ''): UsageError =>
    new UsageError(`its path "${path}" ${fault} at commit ${view.tree.revision.slice(0, 7)}${advice}`);
  if (place.type !== 'directory' || !isWithin(place.path, home))
    throw refusal(
      describePlace(place.type === 'directory' || place.type === 'not-shared' ? { type: 'outside' } : place),
    );
  const packaged = packagedIn(view, place.path);
  if (!packaged) return place.path;
  throw refusal(
    `is ${packaged.what}`,
    `; put a Release whose "${packaged.field}" names it into another directory, and make that the path`,
  );
}

/** Counts the files that are parsed, and throws once they are too much. All teams wait while one is read. */
export function parseBudgetOf(tree: Tree): (file: string) => Promise<void> {
  const counted = new Set<string>();
  let bytes = 0;
  return async (file) => {
    if (counted.has(file)) return;
    counted.add(file);
    const size = await sizeIn(tree, file);
    if (size > LIMITS.fileBytes || (bytes += size) <= LIMITS.sourceDefinitionBytes) return;
    const limit = inMebibytes(LIMITS.sourceDefinitionBytes);
    throw new UsageError(`it has more than ${limit} of YAML and JSON to read; name a narrower path`);
  };
}

/** The `Source`'s unit, which shows what has kept its repository from being read. */
export function withFault({ unit, fault }: MountedSource): Unit {
  if (fault === undefined) return unit;
  const errors = [...unit.errors, errorAt(unit.source, 'source-unreadable', fault)];
  return { ...unit, digest: digestOf([unit.digest, fault]), errors };
}

export function remarksOn({ unit, remark }: MountedSource): Diagnostic[] {
  return remark === undefined ? [] : [warningAt(unit.source, 'source-not-read', `${unit.id} is not read: ${remark}`)];
}

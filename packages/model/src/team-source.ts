import type { Tree } from './tree.ts';
import type { Unit } from './unit.ts';

/** A team's own repository, as a `Source` defines it. */
export interface TeamSource {
  /** That of the `Source`'s own unit. */
  id: string;
  /** Where its files appear beside the platform's: `@<team>/<name>`. */
  home: string;
  team: string;
  repo: string;
  /** With none of the three, the remote's default branch. */
  branch?: string;
  tag?: string;
  commit?: string;
  /** The directory that is read. */
  path: string;
  /** In the tenant's admin namespace. */
  secretName?: string;
}

export interface ReadSource extends TeamSource {
  /** The platform's files and, at `home`, its own, under its own commit. Undefined while it cannot be had. */
  tree: Tree | undefined;
}

interface HasSources {
  sources: ReadonlyMap<string, ReadSource>;
  units: ReadonlyMap<string, Unit>;
}

export function sourceHomeOf(team: string, name: string): string {
  return `@${team}/${name}`;
}

export function isInSource(path: string | undefined): path is `@${string}` {
  return path?.startsWith('@') === true;
}

export function sourceIdOf(home: string): string {
  return `source/${home.slice(1)}`;
}

/** For a file of a team's own repository: which one, and the path there. */
export function placeInSource(
  { sources }: Pick<HasSources, 'sources'>,
  file: string,
): { source: ReadSource; path: string } | undefined {
  const source = isInSource(file) ? sources.get(file.split('/', 2).join('/')) : undefined;
  return source && { source, path: file.slice(source.home.length + 1) };
}

/** The team's repository that defines a unit. For one that has left it, only the record tells. */
export function sourceOfUnit(
  catalog: HasSources,
  id: string,
  record?: { teamDirectory?: string | undefined },
): ReadSource | undefined {
  return placeInSource(catalog, catalog.units.get(id)?.source.file ?? record?.teamDirectory ?? '')?.source;
}

/** Nobody has tried to fetch it yet, so nothing can be said of it or its units. */
export function isLeftUnread(catalog: HasSources, source: ReadSource | undefined): boolean {
  return unreadDefinitionOf(catalog, source)?.errors.length === 0;
}

/** The unit of a `Source` whose repository is not read. Its errors tell why. */
export function unreadDefinitionOf({ units }: HasSources, source: ReadSource | undefined): Unit | undefined {
  return source && !source.tree ? units.get(source.id) : undefined;
}

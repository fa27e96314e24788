import { posix } from 'node:path';
import type { UnitRecord } from '@tenantry/apply';
import { isWithin } from '@tenantry/catalog';
import { isInSource, memoized, placeInSource } from '@tenantry/model';
import type { Snapshot } from '../source/snapshot.ts';

const MANIFESTS = 'manifests/';

const unusedIn = memoized(({ catalog }: Snapshot): string[] =>
  catalog.diagnostics.flatMap(({ code, file }) => (code === 'kustomization-not-applied' ? file : [])),
);

/** A kustomization that no Release uses hides the files below it. They are still in git, so that is no removal. */
export function kustomizationHoldOn({ id, teamDirectory }: UnitRecord, snapshot: Snapshot): string | undefined {
  const own = id.startsWith(MANIFESTS) ? id.slice(MANIFESTS.length) : teamDirectory;
  if (own === undefined) return undefined;
  const directory = isInSource(own) ? own : posix.join(snapshot.path, own);
  const file = unusedIn(snapshot).find((each) => isWithin(directory, posix.dirname(each)));
  if (file === undefined) return undefined;
  const tree = placeInSource(snapshot.catalog, file)?.source.tree ?? snapshot.tree;
  return [...tree.files.keys()].some((path) => path !== file && isWithin(path, directory))
    ? `${file} keeps its files from being read; give that kustomization a Release, or remove it`
    : undefined;
}

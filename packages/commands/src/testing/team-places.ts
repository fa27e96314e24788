import { join } from 'node:path';
import { createCatalogReader } from '@tenantry/catalog';
import { readDirectory } from '@tenantry/git';
import { digestOf, type Tree } from '@tenantry/model';
import { type SourceFetcher, snapshotOfFiles } from '@tenantry/pipeline';
import { KINDS } from '../kinds.ts';
import { textOf } from './bench.ts';

const OF_TEAM = /^teams\/([^/]+)\//;

/** A test writes a team's files to `teams/NAME`, and each of these reads them its own way. */
export const TEAM_PLACES = [
  { place: 'directory', homeOf: (team: string) => `teams/${team}`, open: undefined },
  { place: 'repository', homeOf: (team: string) => `@${team}/app`, open: openWithSources },
];

/** Each team's directory leaves the platform's files, and a `Source` that fetches it takes its place. */
async function openWithSources(directory: string) {
  const whole = await readDirectory(directory);
  const teams = new Set([...whole.files.keys()].flatMap((path) => OF_TEAM.exec(path)?.[1] ?? []));
  const added = new Map([...teams].map((team) => [`sources/${team}.yaml`, textOf(sourceOf(team))]));
  added.set('teams/OWNERS', '');
  const files = new Map([...whole.files].filter(([path]) => !OF_TEAM.test(path)));
  for (const [path, text] of added) files.set(path, { type: 'file', oid: digestOf(text) });
  const platform: Tree = {
    revision: `local-${digestOf([...files]).slice(0, 12)}`,
    files,
    read: async (path) => (added.has(path) ? Buffer.from(added.get(path) ?? '') : whole.read(path)),
  };
  const fetcher: SourceFetcher = {
    platform: undefined,
    promptly: (work) => work,
    fetch: async ({ team }) => ({ tree: await readDirectory(join(directory, 'teams', team)) }),
  };
  return snapshotOfFiles(directory, platform, createCatalogReader({ kinds: KINDS }), '.', fetcher);
}

function sourceOf(team: string) {
  const spec = { repo: `https://git.example.org/${team}/app.git` };
  return { apiVersion: 'tenantry.dev/v1alpha1', kind: 'Source', metadata: { name: 'app', namespace: team }, spec };
}

import { createHash } from 'node:crypto';
import { createCatalogReader, describePlace, OWN_VERSION } from '@tenantry/catalog';
import {
  type Diagnostic,
  DNS_LABEL_RULE,
  isDnsLabel,
  isError,
  type Result,
  sourceHomeOf,
  stringifyJson,
  TENANT_TYPE,
  type Tree,
  UsageError,
  warningAt,
} from '@tenantry/model';
import { type Snapshot, snapshotOfFiles } from '@tenantry/pipeline';
import { type CheckOptions, checkSnapshot } from '../check.ts';
import { KINDS } from '../kinds.ts';

const SOURCE_NAME = 'repository';

/**
 * Checks a team's own repository by the team's rules. A platform with a default tenant stands in for the real one, and
 * what only that could answer is a warning. The files are named as that repository has them.
 */
export async function checkAsTeam(
  tree: Tree,
  options: CheckOptions & { team: string; path?: string },
): Promise<Result> {
  const { team, path = '.' } = options;
  if (!isDnsLabel(team)) throw new UsageError(`--team takes the name of a tenant: ${DNS_LABEL_RULE}`);
  const home = `${sourceHomeOf(team, SOURCE_NAME)}/`;
  const shown = (text: string): string =>
    text.replaceAll(home, '').replaceAll(`manifests/${home.slice(0, -1)}`, 'manifests/.');
  const snapshot = await standInFor(tree, team, path);
  const { units, sources, diagnostics } = snapshot.catalog;
  if (![...sources.values()].some((source) => source.tree)) {
    const cause = diagnostics.find(isError)?.message.replace(/^.*?: its path|^spec\.path/, '--path');
    throw new UsageError(cause?.replace(/ at commit [^\s;]+/, '') ?? 'this repository cannot be read');
  }

  const own = [...units.values()].filter((unit) => unit.team !== undefined).map(({ id }) => id);
  const unknown = options.units?.find((id) => !own.map(shown).includes(id));
  if (unknown !== undefined) throw new UsageError(`there is no unit "${unknown}" in this repository`);
  const chosen = own.filter((id) => options.units?.includes(shown(id)) ?? true);
  const { result } = await checkSnapshot(snapshot, { ...options, units: chosen });
  const isUnchecked = (id: string): boolean => {
    const errors = units.get(id)?.errors ?? [];
    return errors.length > 0 && errors.every(needsPlatform);
  };
  return {
    revision: tree.revision,
    units: result.units
      .filter(({ id }) => chosen.includes(id) && !isUnchecked(id))
      .map((unit) => ({ ...unit, id: shown(unit.id), message: shown(unit.message) })),
    diagnostics: result.diagnostics
      .filter(({ file }) => file.startsWith(home))
      .map((found) => (needsPlatform(found) ? asWarning(found) : found))
      .map((found) => ({ ...found, file: shown(found.file), message: shown(found.message) })),
  };
}

async function standInFor(own: Tree, team: string, path: string): Promise<Snapshot> {
  const source = { apiVersion: OWN_VERSION, kind: 'Source', metadata: { name: SOURCE_NAME, namespace: team } };
  const texts = new Map([
    ['tenantry.yaml', 'name: platform'],
    ['tenant.json', stringifyJson({ ...TENANT_TYPE, metadata: { name: team }, spec: {} })],
    ['source.json', stringifyJson({ ...source, spec: { repo: `https://example.invalid/${team}`, path } })],
  ]);
  const oidOf = (text: string): string => createHash('sha1').update(text).digest('hex');
  const platform: Tree = {
    revision: own.revision,
    files: new Map(Array.from(texts, ([file, text]) => [file, { type: 'file', oid: oidOf(text) }])),
    read: (file) => Promise.resolve(Buffer.from(texts.get(file) ?? '')),
  };
  const snapshot = await snapshotOfFiles('.', platform, createCatalogReader({ kinds: KINDS }), '.', {
    platform: undefined,
    fetch: () => Promise.resolve({ tree: own }),
    promptly: (work) => work,
  });
  const chartAccess = { ...snapshot.catalog.chartAccess, allowHosts: ['*'] };
  return { ...snapshot, catalog: { ...snapshot.catalog, chartAccess } };
}

/** It may name one of the platform's charts, vars or units, or a unit of the team's other repositories. */
function needsPlatform({ code, message }: Diagnostic): boolean {
  if (code === 'invalid-chart') return message.includes(describePlace({ type: 'not-shared' }));
  return code === 'unknown-var' || code === 'unknown-dependency';
}

function asWarning(error: Diagnostic): Diagnostic {
  const subject = /^.*?"[^"]*"/.exec(error.message)?.[0] ?? error.message;
  const cause =
    error.code === 'unknown-var' ? `the var ${subject.replace(/^[^"]*/, '')}` : subject.replace(/^depends on /, '');
  return warningAt(
    error,
    'needs-platform',
    `${cause} is not in this repository, so only a preview can check this unit`,
  );
}

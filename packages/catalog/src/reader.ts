import { type Catalog, type Diagnostic, errorAt, type Tree } from '@tenantry/model';
import type { Analyser } from '@tenantry/playbook';
import { Contents } from './ansible/contents.ts';
import { draftAnsibleUnits } from './ansible/units.ts';
import { autoscaledWarnings } from './autoscaled.ts';
import { BlobCache } from './blob-cache.ts';
import { chartAccessOf, ChartReader, parseChartFile } from './chart/reader.ts';
import { linkUnits } from './dependencies.ts';
import { Discovery } from './discover.ts';
import { describePlace, Layout, startOf } from './layout.ts';
import { draftManifestUnits } from './manifest-units.ts';
import { parseFile } from './parse-file.ts';
import { draftReleaseUnits } from './release/units.ts';
import { noInstance, parseSettings, readSettings } from './settings.ts';
import { draftTenantUnits } from './tenant-units.ts';
import type { Environment } from './watch/environment.ts';

export interface CatalogReader {
  /**
   * `path` is the directory that holds `tenantry.yaml`. Rejects only when the tree does. The objects of a catalog are
   * shared with later ones, so they must not be changed.
   */
  read(tree: Tree, path?: string): Promise<Catalog>;
}

/**
 * A reader remembers the files of its last few reads, and parses only those that are new to it. `env` has the
 * variables that a `watches.yaml` may use.
 */
export function createCatalogReader({ env = {} }: { env?: Environment } = {}): CatalogReader {
  let analyser: Promise<Analyser> | undefined;
  const loadAnalyser = (): Promise<Analyser> =>
    (analyser ??= import('@tenantry/playbook').then(({ createAnalyser }) => createAnalyser()));
  const caches = {
    links: new BlobCache((bytes) => new TextDecoder().decode(bytes)),
    settings: new BlobCache(parseSettings),
    charts: new BlobCache(parseChartFile),
    files: new BlobCache((bytes, file) => parseFile(bytes, file, env)),
  };

  async function read(tree: Tree, path: string): Promise<Catalog> {
    const layout = new Layout(tree, (file) => caches.links.load(tree, file));
    const root = await layout.resolve('.', path);
    if (root.type !== 'directory') {
      const error = errorAt(startOf(path), 'invalid-path', `--path "${path}" ${describePlace(root)}`);
      const diagnostics = [error, noInstance(layout, path.replace(/\/+$/, ''))];
      const chartAccess = { references: [], allowHosts: [] };
      return {
        revision: tree.revision,
        instance: undefined,
        units: new Map(),
        diagnostics,
        unreadable: [],
        chartAccess,
      };
    }
    const charts = new ChartReader(layout, (file) => caches.charts.load(tree, file));
    const settings = await readSettings(layout, root.path, (file) => caches.settings.load(tree, file), charts);
    const discovery = new Discovery(layout, root.path, settings, (file) => caches.files.load(tree, file));
    const { files: found, warnings } = await discovery.run();
    const contents = new Contents(layout, found, loadAnalyser);
    const ansible = await draftAnsibleUnits(found, contents);
    const releases = await draftReleaseUnits(await contents.others(), layout, charts);
    const files = releases.others;

    const definitions = files.flatMap((file) => file.definitions);
    const tenants = draftTenantUnits(definitions, settings.chart);
    const units = linkUnits([...draftManifestUnits(files), ...tenants.drafts, ...releases.drafts, ...ansible]);
    units.sort((left, right) => compare(left.id, right.id));
    const diagnostics = withoutRepeats([
      ...settings.diagnostics,
      ...settings.chart.errors,
      ...warnings.filter(({ file }) => !releases.used.has(file)),
      ...files.flatMap((file) => file.warnings),
      ...tenants.diagnostics,
      ...[...releases.drafts, ...ansible].flatMap((draft) => draft.warnings ?? []),
      ...units.flatMap((unit) => unit.errors),
      ...autoscaledWarnings(definitions.filter(({ role }) => role === 'object')),
    ]);
    return {
      revision: tree.revision,
      instance: settings.instance,
      units: new Map(units.map((unit) => [unit.id, unit])),
      diagnostics: diagnostics.sort(byPlace),
      unreadable: files.flatMap((file) => file.unreadable ?? []),
      chartAccess: chartAccessOf(settings, units),
    };
  }

  return {
    async read(tree, path = '.') {
      try {
        return await read(tree, path);
      } finally {
        for (const cache of Object.values(caches)) cache.endRead();
      }
    },
  };
}

/** Units that share a flavor or a role share its problems. */
function withoutRepeats(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const keyOf = ({ file, line, column, message }: Diagnostic): string => `${file}:${line}:${column} ${message}`;
  return [...new Map(diagnostics.map((diagnostic) => [keyOf(diagnostic), diagnostic])).values()];
}

function byPlace(left: Diagnostic, right: Diagnostic): number {
  return compare(left.file, right.file) || left.line - right.line || left.column - right.column;
}

function compare(left: string, right: string): number {
  return Number(left > right) - Number(left < right);
}

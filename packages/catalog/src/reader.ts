import {
  type Catalog,
  compareText,
  type Diagnostic,
  type Environment,
  errorAt,
  startOf,
  type Tree,
} from '@tenantry/model';
import { YamlParser } from '@tenantry/parser';
import type { Analyser } from '@tenantry/playbook';
import type { LoadDocument } from './chart/dependencies.ts';
import { chartAccessOf, ChartReader } from './chart/reader.ts';
import { Discovery } from './discover.ts';
import { describePlace, Layout } from './layout.ts';
import { linkUnits } from './link-units.ts';
import { Memory } from './memory.ts';
import { draftPart } from './part.ts';
import type { LoadValues } from './release/values-files.ts';
import { noInstance, readSettings, type SettingsDocument } from './settings.ts';
import { readTeamBounds } from './team/bounds.ts';
import { listTeams } from './team/directories.ts';
import { readTeams } from './team/read.ts';
import { platformView } from './team/views.ts';
import { draftTenantUnits } from './tenant-units.ts';

export interface CatalogReader {
  /**
   * `path` is the directory that holds `tenantry.yaml`. Rejects only when the tree does. The objects of a catalog are
   * shared with later ones, so they must not be changed.
   */
  read(tree: Tree, path?: string): Promise<Catalog>;
  /** A reader for other revisions, such as pull requests. It uses what this one remembers, and makes it forget nothing. */
  beside(): CatalogReader;
}

/**
 * A reader remembers the files of its last few reads, and parses only those that are new to it. `env` has the
 * variables that a `watches.yaml` may use.
 */
export function createCatalogReader({ env = {} }: { env?: Environment } = {}): CatalogReader {
  let loaded: Promise<Analyser> | undefined;
  const analyser = (): Promise<Analyser> =>
    (loaded ??= import('@tenantry/playbook').then(({ createAnalyser }) => createAnalyser()));
  const parser = new YamlParser();

  async function read(tree: Tree, path: string, memory: Memory): Promise<Catalog> {
    const whole = new Layout(tree, (file) => memory.links.load(tree, file));
    const root = await whole.resolve('.', path);
    if (root.type !== 'directory') {
      const error = errorAt(startOf(path), 'invalid-path', `--path "${path}" ${describePlace(root)}`);
      const diagnostics = [error, noInstance(whole, path.replace(/\/+$/, ''))];
      const chartAccess = { references: [], allowHosts: [] };
      return {
        revision: tree.revision,
        instance: undefined,
        units: new Map(),
        diagnostics,
        unreadable: [],
        chartAccess,
        teamRoots: [],
      };
    }
    const loadSettings = (file: string): Promise<SettingsDocument> => memory.settings.load(tree, file);
    const loadChartFile: LoadDocument = (file) => memory.chartFiles.load(tree, file);
    const loadValues: LoadValues = (file) => memory.values.load(tree, file);
    const bounds = await readTeamBounds(whole, root.path, loadSettings);
    const layout = platformView(whole, bounds);
    const charts = new ChartReader(layout, loadChartFile);
    const settings = await readSettings(layout, root.path, loadSettings, charts, bounds);
    const discovery = (view: Layout): Discovery =>
      new Discovery(view, root.path, settings, (file) => memory.files.load(tree, file));

    const walk = discovery(layout);
    const found = await walk.run([root.path, ...settings.include]);
    const { directories, strays } = bounds.own
      ? listTeams(whole, { root: root.path, teams: bounds.own, isExcluded: (file) => walk.isExcluded(file) })
      : { directories: [], strays: [] };
    const part = await draftPart(
      { ...found, files: [...found.files, ...strays] },
      { layout, charts, loadValues, analyser, parser },
    );
    const tenants = draftTenantUnits(part.definitions, {
      ...settings.chart,
      source: memory.chart(settings.chart.source),
    });
    const platform = linkUnits([...part.drafts, ...tenants.drafts], { hasTeams: bounds.own !== undefined });
    const chartAccess = chartAccessOf(settings, platform);
    const teams = await readTeams(directories, {
      whole,
      bounds,
      platform,
      discovery,
      loadChartFile,
      loadValues,
      analyser,
      parser,
    });

    const units = [...platform, ...teams.flatMap((team) => team.units)];
    units.sort((left, right) => compareText(left.id, right.id));
    const diagnostics = withoutRepeats([
      ...settings.diagnostics,
      ...settings.chart.errors,
      ...part.warnings,
      ...tenants.diagnostics,
      ...units.flatMap((unit) => unit.errors),
      ...teams.flatMap((team) => team.diagnostics),
    ]);
    return {
      revision: tree.revision,
      instance: settings.instance,
      units: new Map(units.map((unit) => [unit.id, unit])),
      diagnostics: diagnostics.sort(byPlace),
      unreadable: [part, ...teams].flatMap(({ unreadable }) => unreadable),
      chartAccess,
      teamRoots: bounds.all,
    };
  }

  function readerWith(memory: Memory): CatalogReader {
    return {
      read: (tree, path = '.') => read(tree, path, memory).finally(() => memory.endRead()),
      beside: () => readerWith(new Memory(env, parser, memory)),
    };
  }

  return readerWith(new Memory(env, parser));
}

/** Units that share a flavor or a role share its problems. */
function withoutRepeats(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const keyOf = ({ file, line, column, message }: Diagnostic): string => `${file}:${line}:${column} ${message}`;
  return [...new Map(diagnostics.map((diagnostic) => [keyOf(diagnostic), diagnostic])).values()];
}

function byPlace(left: Diagnostic, right: Diagnostic): number {
  return compareText(left.file, right.file) || left.line - right.line || left.column - right.column;
}

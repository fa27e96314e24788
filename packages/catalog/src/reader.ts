import {
  type Catalog,
  compareText,
  type Diagnostic,
  type Environment,
  errorAt,
  type HiddenUnits,
  startOf,
  type Tree,
} from '@tenantry/model';
import { YamlParser } from '@tenantry/parser';
import { CHART_FILE_PARSER, ChartReader, referencesOf } from './chart/reader.ts';
import { Discovery } from './files/discover.ts';
import { OperatorDirectories, WATCHES_FORMAT } from './files/operators.ts';
import { formatParser, objectFileParser, type ParsedFile } from './files/parse-file.ts';
import { SkippedDirectories } from './files/skipped.ts';
import { unknownOverrides, withOverrides } from './overrides/apply.ts';
import { SETTINGS_PARSER, type SettingsDocument } from './settings/document.ts';
import { findInstances, type FoundInstance } from './settings/instances.ts';
import { noInstance, readSettings } from './settings/settings.ts';
import { readTeamBounds } from './settings/team-bounds.ts';
import { varsIn } from './settings/vars.ts';
import { listTeams } from './team/directories.ts';
import { type Budget, readTeams } from './team/read.ts';
import { type Fetched, type FetchSource, mountSources } from './team/sources.ts';
import { platformView } from './team/views.ts';
import { describePlace, Layout } from './tree/layout.ts';
import { type FileParser, Memory } from './tree/memory.ts';
import type { KindReader, ReadContext } from './units/kind-reader.ts';
import { linkUnits } from './units/link.ts';
import { draftPart } from './units/part.ts';

export interface CatalogReader {
  /**
   * `path` is the directory that holds `tenantry.yaml`. Rejects only when the tree does. The objects of a catalog are
   * shared with later ones, so they must not be changed. Without `fetch`, the teams' own repositories are left unread.
   */
  read(tree: Tree, path?: string, fetch?: FetchSource): Promise<Catalog>;
  /** The instances at and below `path`, in the order of their directories. */
  instances(tree: Tree, path?: string): Promise<FoundInstance[]>;
  /** A reader for other revisions, such as pull requests. It uses what this one remembers, and makes it forget nothing. */
  beside(): CatalogReader;
}

export interface ReaderOptions {
  kinds: readonly KindReader[];
  /** The variables that a kind's own files may use. */
  env?: Environment;
}

const LINK_PARSER: FileParser<string> = { parse: (bytes) => new TextDecoder().decode(bytes), tooLarge: () => '/' };

/** A reader remembers the files of its last few reads, and parses only those that are new to it. */
export function createCatalogReader({ kinds, env = {} }: ReaderOptions): CatalogReader {
  const objectParser = objectFileParser(kinds);
  const watchesParser = formatParser(kinds, WATCHES_FORMAT);
  const tools = { env, parser: new YamlParser() };

  async function read(
    tree: Tree,
    path: string,
    memory: Memory,
    fetch: FetchSource,
    skipped = new SkippedDirectories(false),
  ): Promise<Catalog> {
    const whole = new Layout(tree, (file, holder) => memory.load(LINK_PARSER, holder, file));
    const root = await whole.resolve('.', path);
    if (root.type !== 'directory') {
      const error = errorAt(startOf(path), 'invalid-path', `--path "${path}" ${describePlace(root)}`);
      const diagnostics = [error, noInstance(whole, path.replace(/\/+$/, ''))];
      const chartAccess = { references: [], ofTeams: [], allowHosts: [] };
      return {
        revision: tree.revision,
        kinds,
        instance: undefined,
        units: new Map(),
        diagnostics,
        unreadable: [],
        readHidden: undefined,
        chartAccess,
        teamRoots: [],
        sources: new Map(),
      };
    }
    const loadSettings = (file: string): Promise<SettingsDocument> => memory.load(SETTINGS_PARSER, tree, file);
    const chartsIn = (view: Layout): ChartReader =>
      new ChartReader(view, (file) => memory.load(CHART_FILE_PARSER, view.tree, file));
    const bounds = await readTeamBounds(whole, root.path, loadSettings);
    const layout = platformView(whole, bounds);
    const charts = chartsIn(layout);
    const settings = await readSettings(layout, root.path, loadSettings, charts, bounds);
    const load = (file: string, holder = tree): Promise<ParsedFile> =>
      memory.load(settings.watches.includes(file) ? watchesParser : objectParser, holder, file);
    // What a team's skipped directories hold must not make its repository too large to read.
    function overBudget(error: unknown): ParsedFile {
      if (!skipped.areRead) throw error;
      return { definitions: [], errors: [], warnings: [] };
    }
    const discovery = (view: Layout, budget?: Budget, exclude = settings.exclude): Discovery =>
      new Discovery(
        view,
        root.path,
        { ...settings, exclude },
        (file) => (budget ? budget(file).then(() => load(file, view.tree), overBudget) : load(file)),
        skipped,
      );

    const walk = new Discovery(
      layout,
      root.path,
      settings,
      load,
      skipped,
      new OperatorDirectories(root.path, settings.watches),
    );
    const found = await walk.run([root.path, ...settings.include]);
    const { directories, strays } = bounds.own
      ? listTeams(whole, { root: root.path, teams: bounds.own, isExcluded: (file) => walk.isExcluded(file) })
      : { directories: [], strays: [] };
    const tenantChart = { ...settings.chart, source: memory.chart(settings.chart.source) };
    const contextOf = (view: Layout, budget?: Budget): ReadContext => ({
      layout: view,
      charts: view === layout ? charts : chartsIn(view),
      tenantChart,
      vars: varsIn(settings.document),
      memory,
      discover: (directory) => discovery(view, budget, walk.excludesWithin(directory)).run([directory]),
    });
    const files = [...withOverrides(found.files, settings.document), ...strays];
    const part = await draftPart(kinds, { ...found, files }, contextOf(layout));
    const platform = linkUnits(part.drafts, { kinds, hasTeams: bounds.own !== undefined });
    const fetched = new Map<string, Promise<Fetched>>();
    const { mounted, unclear } = await mountSources(kinds, platform, whole, (source) => {
      const fetching = fetch(source);
      fetched.set(source.home, fetching);
      return fetching;
    });
    const surroundings = { kinds, whole, root: root.path, bounds, platform, discovery, contextOf };
    const teams = await readTeams(directories, mounted, surroundings);

    const replaced = new Set(mounted.map(({ unit }) => unit));
    const units = [...platform.filter((unit) => !replaced.has(unit)), ...teams.units];
    units.sort((left, right) => compareText(left.id, right.id));
    const byId = new Map(units.map((unit) => [unit.id, unit]));
    const diagnostics = withoutRepeats([
      ...settings.diagnostics,
      ...settings.checkAgainst(byId),
      ...unknownOverrides(found.files, settings.document, byId),
      ...settings.chart.errors,
      ...part.diagnostics,
      ...units.flatMap((unit) => unit.errors),
      ...teams.diagnostics,
    ]);
    return {
      revision: tree.revision,
      kinds,
      instance: settings.instance,
      units: byId,
      diagnostics: diagnostics.sort(byPlace),
      unreadable: [...part.unreadable, ...unclear, ...teams.unreadable],
      readHidden: skipped.isEmpty ? undefined : hiddenReader(tree, path, memory, fetched),
      chartAccess: {
        references: referencesOf([settings.chart.source, ...part.charts]),
        ofTeams: referencesOf(teams.charts),
        allowHosts: settings.allowHosts,
      },
      teamRoots: bounds.all,
      sources: teams.sources,
    };
  }

  /** Reads the same trees again, with the skipped directories. A `Source` that lies in one is not fetched. */
  function hiddenReader(
    tree: Tree,
    path: string,
    memory: Memory,
    fetched: ReadonlyMap<string, Promise<Fetched>>,
  ): () => Promise<HiddenUnits> {
    let hidden: HiddenUnits | undefined;
    return async () => {
      if (hidden) return hidden;
      const skipped = new SkippedDirectories(true);
      const { units } = await read(tree, path, memory, ({ home }) => fetched.get(home) ?? Promise.resolve({}), skipped);
      return (hidden = skipped.partsOf(units.values()));
    };
  }

  function readerWith(memory: Memory): CatalogReader {
    return {
      read: (tree, path = '.', fetch = () => Promise.resolve({})) =>
        read(tree, path, memory, fetch).finally(() => memory.endRead(path)),
      instances(tree, path = '.') {
        const layout = new Layout(tree, (file) => memory.load(LINK_PARSER, tree, file));
        return findInstances(layout, path, (file) => memory.load(SETTINGS_PARSER, tree, file));
      },
      beside: () => readerWith(new Memory(tools, memory)),
    };
  }

  return readerWith(new Memory(tools));
}

/** Units that share a flavor or a role share its problems. */
function withoutRepeats(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const keyOf = ({ file, line, column, message }: Diagnostic): string => `${file}:${line}:${column} ${message}`;
  return [...new Map(diagnostics.map((diagnostic) => [keyOf(diagnostic), diagnostic])).values()];
}

function byPlace(left: Diagnostic, right: Diagnostic): number {
  return compareText(left.file, right.file) || left.line - right.line || left.column - right.column;
}

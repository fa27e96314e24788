import { posix } from 'node:path';
import {
  type Diagnostic,
  errorAt,
  type Instance,
  isError,
  startOf,
  type Unit,
  valueAt,
  warningAt,
  type YamlDocument,
} from '@tenantry/model';
import type { ChartReader, ChartReading } from '../chart/reader.ts';
import { validate } from '../schema/validate.ts';
import { childOf, describePlace, isWithin, type Layout } from '../tree/layout.ts';
import { SETTINGS_FILE, type SettingsDocument } from './document.ts';
import { healthCheckErrors } from './health-checks.ts';
import { freezeErrors, readSiblings, referenceDiagnostics, rolloutSettingsOf } from './rollout.ts';
import { SettingsFile } from './schema.ts';
import type { TeamBounds } from './team-bounds.ts';

const DEFAULT_GRACE_MS = 24 * 3_600_000;
const DEFAULT_CONFIRM_ABOVE = 10;
const DEFAULT_ROLLBACK_AFTER_MS = 10 * 60_000;

export interface Settings {
  instance: Instance | undefined;
  /** As it is written. It stays the same object while the file does not change. */
  document: YamlDocument | undefined;
  /** Real directories. */
  include: string[];
  exclude: string[];
  /** Real files. */
  watches: string[];
  chart: ChartReading;
  allowHosts: string[];
  diagnostics: Diagnostic[];
  /** What can be told only once the units are known. */
  checkAgainst(units: ReadonlyMap<string, Unit>): Diagnostic[];
}

/** What is valid still counts beside what is not, so that one mistake does not set off errors in other files. */
export async function readSettings(
  layout: Layout,
  root: string,
  load: (file: string) => Promise<SettingsDocument>,
  charts: ChartReader,
  teams: TeamBounds,
): Promise<Settings> {
  const { document, diagnostics } = await loadDocument(layout, root, load);
  const chart: ChartReading = { source: { type: 'builtin' }, errors: [] };
  const settings: Settings = {
    instance: undefined,
    document,
    include: [],
    exclude: [],
    watches: [],
    chart,
    allowHosts: [],
    diagnostics: [...diagnostics, ...teams.errors],
    checkAgainst: () => [],
  };
  if (!document) return settings;

  const { value, diagnostics: invalid } = validate(SettingsFile, document, 'invalid-settings');
  settings.diagnostics.push(...invalid);
  const { include, exclude, watches, tenants } = SettingsFile.shape;
  settings.exclude = exclude.safeParse(valueAt(document.value, 'exclude')).data ?? [];
  settings.allowHosts = SettingsFile.shape.charts.safeParse(valueAt(document.value, 'charts')).data?.allowHosts ?? [];

  for (const [index, path] of (include.safeParse(valueAt(document.value, 'include')).data ?? []).entries()) {
    // The teams' directories are read in any case, and only as theirs.
    if (teams.own && isWithin(posix.join(root, path), teams.own)) continue;
    const place = await layout.resolve(root, path);
    const foreign = place.type === 'directory' && place.path !== root && layout.has(place.path, SETTINGS_FILE);
    if (place.type === 'directory' && !foreign) {
      settings.include.push(place.path);
      continue;
    }
    const fault = foreign ? `has its own ${SETTINGS_FILE}, and so belongs to another instance` : describePlace(place);
    // As with `tenantry check clusters/prod`, where that directory is taken for the whole repository.
    const isPart = place.type === 'outside' && root === '.' && path.startsWith('../');
    const advice = isPart ? "; if this is one directory of it, run from the repository's root with --path" : '';
    settings.diagnostics.push(
      errorAt(document.locate(['include', index]), 'invalid-path', `include "${path}" ${fault}${advice}`),
    );
  }

  for (const [index, path] of (watches.safeParse(valueAt(document.value, 'watches')).data ?? []).entries()) {
    const place = await layout.resolve(root, path);
    if (place.type === 'file') settings.watches.push(place.path);
    else {
      const message = `watches "${path}" ${describePlace(place)}`;
      settings.diagnostics.push(errorAt(document.locate(['watches', index]), 'invalid-path', message));
    }
  }

  const written = tenants.safeParse(valueAt(document.value, 'tenants')).data?.chart;
  if (written !== undefined) {
    settings.chart = await charts.read(written, root, document.locate(['tenants', 'chart']));
    const isOutside = typeof written === 'string' && (await layout.resolve(root, written)).type === 'outside';
    if (isOutside) settings.diagnostics.push(...settings.chart.errors);
  }

  const health = SettingsFile.shape.health.safeParse(valueAt(document.value, 'health')).data ?? [];
  settings.diagnostics.push(...(await healthCheckErrors(health, document)), ...(await freezeErrors(document)));

  if (value && !settings.diagnostics.some(isError)) {
    const { grace = DEFAULT_GRACE_MS, confirmAbove = DEFAULT_CONFIRM_ABOVE } = value.prune ?? {};
    const { autoMerge = false, mergeMethod = 'merge' } = value.pullRequests ?? {};
    const { onFailure = 'none', after = DEFAULT_ROLLBACK_AFTER_MS } = value.rollback ?? {};
    const siblings = await readSiblings(layout, { root, teamRoots: teams.all }, load);
    settings.checkAgainst = (units) => referenceDiagnostics(document, value, siblings, units);
    settings.instance = {
      name: value.name,
      ...(teams.own && { teams: teams.own }),
      prune: { graceMs: grace, confirmAbove },
      ...(health.length > 0 && { health }),
      pullRequests: { autoMerge, mergeMethod },
      plays: { lint: value.plays?.lint ?? false },
      drift: value.drift ?? 'heal',
      rollback: { onFailure, afterMs: after },
      ...rolloutSettingsOf(value, siblings),
    };
  }
  return settings;
}

async function loadDocument(
  layout: Layout,
  root: string,
  load: (file: string) => Promise<SettingsDocument>,
): Promise<SettingsDocument> {
  if (!layout.has(root, SETTINGS_FILE)) return { document: undefined, diagnostics: [noInstance(layout, root)] };
  const place = await layout.resolve(root, SETTINGS_FILE);
  if (place.type === 'file') return load(place.path);
  const message = `the target of ${SETTINGS_FILE} ${describePlace(place)}`;
  return {
    document: undefined,
    diagnostics: [errorAt(startOf(childOf(root, SETTINGS_FILE)), 'invalid-path', message)],
  };
}

export function noInstance(layout: Layout, root: string): Diagnostic {
  const others = [...layout.tree.files.keys()].filter((file) => posix.basename(file) === SETTINGS_FILE).sort();
  const choices = others.slice(0, 5).map((file) => `--path ${posix.dirname(file)}`);
  const misnamed = layout.namesIn(root).find((name) => /^\.?tenantry\.ya?ml$/i.test(name));
  let advice = 'go to its directory or name that with --path; in a new repository, create it with "name: platform"';
  if (choices.length > 0) advice = `found ${others.slice(0, 5).join(', ')}; use ${choices.join(' or ')}`;
  if (misnamed) advice = `rename ${misnamed}`;
  const message = `there is no ${SETTINGS_FILE} here, so nothing can be applied; ${advice}`;
  return warningAt(startOf(childOf(root, SETTINGS_FILE)), 'no-instance', message);
}

import type { Dependency, Diagnostic as ShownDiagnostic, PlayRun, UnitDetail } from '@tenantry/api';
import type { UnitRecord } from '@tenantry/apply';
import { KINDS } from '@tenantry/commands';
import type { Repository } from '@tenantry/git';
import {
  type Catalog,
  type Diagnostic,
  errorsFirst,
  errorsHiding,
  isError,
  kindOf,
  secretValuesOf,
  type SourceLocation,
  sourceOfUnit,
  type Unit,
  unreadDefinitionOf,
  writtenObjectsOf,
} from '@tenantry/model';
import { type Snapshot, tidy, treeOf } from '@tenantry/pipeline';
import { excerptAt } from './excerpt.ts';
import { summaryOf } from './fleet.ts';
import type { Links } from './links.ts';
import type { LiveObjects } from './live-objects.ts';
import { commitOfFile, type KnownUnit, type Visible } from './overview.ts';
import { Refusal } from './refusal.ts';
import { A_FEW, rolloutsOf } from './rollouts.ts';
import { objectsOf } from './unit-objects.ts';

const MOST_DIAGNOSTICS = 100;
const MOST_EXCERPTS = 10;
const AROUND_DIAGNOSTIC = { before: 3, after: 3 };
const AFTER_SOURCE = { before: 0, after: 199 };

export interface UnitSources {
  overview: Visible;
  links: Links;
  live: Pick<LiveObjects, 'of' | 'podsOf'>;
  repository: Pick<Repository, 'tree'>;
}

export async function unitDetailOf(id: string, sources: UnitSources): Promise<UnitDetail> {
  const { overview, links, live } = sources;
  const unit = overview.unit(id);
  if (!unit)
    throw new Refusal('not-found', 'there is no such unit; it may have been removed, or be of another instance');
  const { definition, record } = unit;
  const secrets = secretsOf(unit, overview);
  const snapshot = overview.followed;

  const summary = summaryOf(unit, overview.suspensions);
  const kept = summary.state === 'Waiting' && record?.digest ? summary.commit : undefined;

  const [follows, keeps, rollouts, written, seen, history] = await Promise.all([
    snapshot && followedBy(id, snapshot, links),
    kept === undefined ? undefined : links.revision(kept, record?.teamDirectory),
    rolloutsReaching(id, sources),
    snapshot && (definition ? writtenOf(definition, snapshot, secrets, sources) : brokenOf(unit, snapshot, sources)),
    record && live.of(record),
    Promise.all(
      (record?.history ?? []).map(async ({ revision, state, at, message }) => {
        return { revision: await links.revision(revision, record?.teamDirectory), state, time: at, message };
      }),
    ),
  ]);
  return {
    ...summary,
    follows,
    keeps,
    rollouts,
    ...(written ?? { diagnostics: [] }),
    ...(record && seen ? objectsOf(record, seen, knownSecretsOf(unit, overview)) : { objects: [], quotas: [] }),
    history,
    run: record && runOf(record, links),
    dependsOn: dependenciesOf(unit).map((other) => dependencyOn(other, overview)),
    neededBy: overview
      .units()
      .filter((other) => dependenciesOf(other).includes(id))
      .map((other) => dependencyOn(other.id, overview)),
  };
}

async function followedBy(id: string, { catalog, checkouts }: Snapshot, links: Links): Promise<UnitDetail['follows']> {
  const source = [...catalog.sources.values()].find((each) => each.id === id);
  // A definition with errors names none.
  if (!source?.repo) return undefined;
  const { repo, home, path, tree } = source;
  return {
    repository: repo,
    ref: source.commit ?? source.tag ?? source.branch ?? checkouts.get(home)?.branch,
    path,
    revision: tree && (await links.revision(tree.revision, home)),
  };
}

async function rolloutsReaching(id: string, { overview, links }: UnitSources): Promise<UnitDetail['rollouts']> {
  const waves = overview.rollouts.map((rollout) => rollout.waves.findIndex((ids) => ids.includes(id)) + 1);
  const all = await rolloutsOf(overview.rollouts, links, A_FEW);
  return all.map((rollout, index) => ({ ...rollout, wave: waves[index] ?? 0 })).filter(({ wave }) => wave > 0);
}

/** Notes are taken when a pass ends. Until then, and while the unit is held back, the cluster has another version. */
export function knownSecretsOf(unit: KnownUnit, overview: Visible): string[] | undefined {
  const notes = overview.notesOf(unit.id);
  return notes?.secrets && notes.digest === unit.record?.digest ? secretsOf(unit, overview) : undefined;
}

function secretsOf({ id, definition }: KnownUnit, overview: Visible): string[] {
  return [...(overview.notesOf(id)?.secrets ?? []), ...secretsWrittenIn(definition)];
}

function secretsWrittenIn(unit: Unit | undefined): readonly string[] {
  if (!unit) return [];
  const kind = kindOf({ kinds: KINDS }, unit);
  const inSecrets = (kind.objectsOf?.(unit) ?? []).flatMap(({ object }) => secretValuesOf(object));
  return [...(kind.hiddenValuesOf?.(unit) ?? []), ...inSecrets];
}

async function writtenOf(
  unit: Unit,
  snapshot: Snapshot,
  secrets: readonly string[],
  { overview, links, repository }: UnitSources,
): Promise<Pick<UnitDetail, 'source' | 'diagnostics'>> {
  const [{ catalog }, tree] = [snapshot, treeOf(snapshot, unit)];
  const notes = overview.notesOf(unit.id);
  const all = tidy([...unit.errors, ...warningsOf(unit, catalog), ...(notes?.diagnostics ?? [])]);
  const found = errorsFirst(all).slice(0, MOST_DIAGNOSTICS);
  const noted = new Set(notes?.diagnostics);
  const earlier = notes && noted.size > 0 && notes.revision !== tree.revision ? notes.revision : undefined;
  const isOfSource = !links.isOfPlatform(unit.source.file);
  // The earlier commit of a team's own repository is linked to, and not fetched for an excerpt.
  const notedTree = earlier === undefined ? tree : isOfSource ? undefined : await repository.tree(earlier);

  const diagnostics: ShownDiagnostic[] = [];
  for (const diagnostic of found) {
    const its = noted.has(diagnostic) ? notedTree : tree;
    const hasRoom = diagnostics.length < MOST_EXCERPTS && overview.showsTextOf(diagnostic.file);
    const excerpt = hasRoom && its ? await excerptAt(its, diagnostic, AROUND_DIAGNOSTIC, secrets) : undefined;
    const isBeside = links.isOfPlatform(diagnostic.file) === isOfSource;
    const commit = isBeside ? commitOfFile(catalog, diagnostic.file) : (its?.revision ?? earlier);
    diagnostics.push({ ...links.diagnostic(diagnostic, commit), excerpt });
  }
  const isShown = overview.showsTextOf(unit.source.file);
  const excerpt = isShown ? await excerptAt(tree, unit.source, AFTER_SOURCE, secrets) : undefined;
  return { source: { ...links.place(unit.source, tree.revision), excerpt }, diagnostics };
}

/** A unit whose file or repository cannot be read has not left it. */
function brokenOf(
  { id, record }: KnownUnit,
  { catalog }: Snapshot,
  { overview, links }: UnitSources,
): Pick<UnitDetail, 'source' | 'diagnostics'> {
  const unread = unreadDefinitionOf(catalog, sourceOfUnit(catalog, id, record));
  if (unread && overview.unit(unread.id)) {
    const diagnostics = unread.errors.map((error) => links.diagnostic(error, catalog.revision));
    return { source: links.place(unread.source, catalog.revision), diagnostics };
  }
  const errors = errorsHiding(catalog, id, record?.team)
    .filter(({ file }) => overview.showsTextOf(file))
    .slice(0, MOST_DIAGNOSTICS);
  return {
    source: errors[0] && links.place(errors[0], commitOfFile(catalog, errors[0].file)),
    diagnostics: errors.map((error) => links.diagnostic(error, commitOfFile(catalog, error.file))),
  };
}

/** The catalog does not say whose a warning is. It goes to the last definition above it in its file. */
function warningsOf(unit: Unit, { diagnostics, units }: Catalog): Diagnostic[] {
  const own = placesOf(unit);
  const files = new Set(own.map(({ file }) => file));
  const warnings = diagnostics.filter((found) => !isError(found) && files.has(found.file));
  if (warnings.length === 0) return [];
  const places = [...units.values()]
    .flatMap(placesOf)
    .filter(({ file }) => files.has(file))
    .sort((left, right) => left.line - right.line);
  return warnings.filter((warning) => {
    const above = places.findLast(({ file, line }) => file === warning.file && line <= warning.line);
    return above !== undefined && own.includes(above);
  });
}

function placesOf(unit: Unit): SourceLocation[] {
  return [unit.source, ...writtenObjectsOf({ kinds: KINDS }, unit).map(({ source }) => source)];
}

function runOf({ play, revision }: UnitRecord, links: Links): PlayRun | undefined {
  if (!play?.last) return undefined;
  const { startedAt, endedAt, attempt, summary, output = [] } = play.last;
  const { succeeded, counts, error } = summary;
  const failures = summary.failures.map(({ task, host, message, source }) => {
    return { task, host, message, source: source && links.place(source, revision) };
  });
  return { succeeded, startedAt, endedAt, attempt, counts, failures, error, output };
}

/** Those that it names, and one that a namespace or CRD implies while it waits for that. */
function dependenciesOf({ definition, record }: KnownUnit): readonly string[] {
  const [named = [], awaited] = [definition?.dependsOn, record?.outcome.dependency];
  return awaited === undefined || named.includes(awaited) ? named : [...named, awaited];
}

function dependencyOn(id: string, overview: Visible): Dependency {
  if (overview.hides(id)) return { id, hidden: true };
  const unit = overview.unit(id);
  return { id, state: unit && summaryOf(unit, overview.suspensions).state };
}

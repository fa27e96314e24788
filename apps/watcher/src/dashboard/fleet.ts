import type { Diagnostic, Fleet, UnitSummary, UnitType } from '@tenantry/api';
import type { UnitRecord } from '@tenantry/apply';
import { KINDS } from '@tenantry/commands';
import { parseRemoteUrl } from '@tenantry/git';
import { clip, errorsFirst, isNamespace, kindOf, kindOfId, type Suspension, type Unit } from '@tenantry/model';
import { resultOfRecord } from '@tenantry/pipeline';
import type { Links } from './links.ts';
import type { KnownUnit, Visible } from './overview.ts';
import { rolloutsOf } from './rollouts.ts';

const MOST_DIAGNOSTICS = 200;
const MOST_KEYWORDS = 200;
const LONGEST_MESSAGE = 300;

export async function fleetOf(overview: Visible, links: Links, problems: string[]): Promise<Fleet> {
  const {
    options: { instance },
    suspensions,
  } = overview;
  const units = overview.units().map((unit) => summaryOf(unit, suspensions));
  for (const unit of units) unit.message = clip(unit.message, LONGEST_MESSAGE);
  const diagnostics = diagnosticsOf(overview, links);
  const pulls = overview.pulls().map(({ summary }) => summary);
  const [revisions, rollouts] = await Promise.all([revisionsOf(overview, links), rolloutsOf(overview.rollouts, links)]);
  const counts = countsOf(units);
  return { instance, ...originOf(overview), ...revisions, problems, diagnostics, counts, rollouts, units, pulls };
}

export function originOf({ options: { branch, repo } }: Visible): Pick<Fleet, 'branch' | 'repository'> {
  return { branch, repository: parseRemoteUrl(repo).address };
}

export async function revisionsOf(overview: Visible, links: Links): Promise<Pick<Fleet, 'revision' | 'pending'>> {
  const [synced, tip] = [overview.synced, overview.tip?.catalog.revision];
  return {
    revision: synced === undefined ? undefined : await links.revision(synced),
    pending: tip === undefined || tip === synced ? undefined : await links.revision(tip),
  };
}

export function countsOf(units: readonly Pick<UnitSummary, 'state'>[]): Fleet['counts'] {
  const counts = { Ready: 0, Progressing: 0, Waiting: 0, Blocked: 0, Failed: 0, Retiring: 0 };
  for (const { state } of units) counts[state]++;
  return counts;
}

export function summaryOf({ id, definition, record }: KnownUnit, suspensions: readonly Suspension[]): UnitSummary {
  const type = kindOfId({ kinds: KINDS }, id)?.type as UnitType;
  const team = definition?.team ?? record?.team;
  const keywords = keywordsOf(definition, record);
  if (!record)
    return { id, type, state: 'Progressing', message: 'waiting for its turn', objectCount: 0, team, keywords };
  const { state, message, objects = [], suspension } = resultOfRecord(record, suspensions);
  return {
    id,
    type,
    state,
    message,
    commit: record.revision || undefined,
    changedAt: record.history?.[0]?.at ?? record.conditions?.[0]?.lastTransitionTime,
    objectCount: objects.length,
    team,
    keywords,
    suspended: suspension !== undefined || definition?.suspended === true || undefined,
    deleteAt: record.removal?.deleteAt,
  };
}

function keywordsOf(unit: Unit | undefined, record: UnitRecord | undefined): string[] {
  const namespaces = record?.inventory.flatMap((entry) => (isNamespace(entry) ? entry.name : (entry.namespace ?? [])));
  const ofKind = unit && kindOf({ kinds: KINDS }, unit).keywordsOf?.(unit);
  return [...new Set([namespaces, ofKind, unit?.keywords].flatMap((words) => words ?? []))].slice(0, MOST_KEYWORDS);
}

export function diagnosticsOf(overview: Visible, links: Links): Diagnostic[] {
  const revisions = overview.diagnostics();
  return errorsFirst([...revisions.keys()])
    .slice(0, MOST_DIAGNOSTICS)
    .map((diagnostic) => links.diagnostic(diagnostic, revisions.get(diagnostic) ?? ''));
}

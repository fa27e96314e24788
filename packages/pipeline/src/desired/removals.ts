import { hookStateOf, type InventoryEntry, stageOf, type UnitRecord, type UnitTraits, withKeys } from '@tenantry/apply';
import {
  errorsHiding,
  kindOfId,
  groupBy,
  type Instance,
  isCrd,
  isNamespace,
  objectKey,
  summarize,
} from '@tenantry/model';
import { installOf, traitsOf } from '../resolved/kind.ts';
import type { ResolvedUnit } from '../resolved/resolved-unit.ts';
import { awaitedSourceHoldOn, teamHoldOn, tenantProgressOf, unreadableFor } from '../teams/removals.ts';
import type { DesiredState } from './desired-state.ts';
import { hiddenObjectHoldOn, hiddenUnitHoldOn } from './hidden-files.ts';
import { lostNamespaceHoldOn, namespacesToCreate } from './namespaces.ts';
import { markOccupied } from './occupied.ts';
import { droppedBy, type PruneCandidate } from './prune-candidate.ts';

/** What may be deleted: only what no unit of the commit wants, and nothing that an unreadable file may still define. */
export function pruneCandidatesOf(
  desiredState: DesiredState,
  instance: Instance,
  records: readonly UnitRecord[],
): PruneCandidate[] {
  const byId = new Map(records.map((record) => [record.id, record]));
  // A preview with no cluster imagines its records after the units are resolved.
  const isApplied = ({ unit, record = byId.get(unit.id) }: ResolvedUnit): boolean => record?.applied === true;
  const unrendered = unrenderedByNamespace(desiredState, isApplied);
  const candidates = records.flatMap((record): PruneCandidate[] => {
    const resolved = desiredState.units.get(record.id);
    if (resolved && (!isCertain(resolved) || claimsAllOf(record, resolved))) return [];
    const leaving = withKeys(record.inventory).filter(
      ({ key }) => !desiredState.claims.get(key)?.some(({ by }) => by.unit.id === record.id),
    );
    if (resolved && leaving.length === 0) return [];

    const removal = {
      instance: instance.name,
      unit: record.id,
      traits: traitsOf(desiredState.snapshot.catalog, record.id),
      team: record.team,
      removed: !resolved,
      graceMs: instance.prune.graceMs,
      healthChecks: instance.health,
      occupied: {},
      ...(hookStateOf(record)?.savedHooks?.some((key) => desiredState.claims.has(key)) && { hooksMove: true }),
    };
    const mayHaveMoved = !resolved && !removal.traits.retiresWhole;
    const hasNewOwners = leaving.length > 0 && leaving.every(({ key }) => desiredState.claims.has(key));
    const held =
      teamHoldOn(record, desiredState, isApplied) ??
      (resolved || hasNewOwners
        ? undefined
        : hiddenUnitHoldOn(record, desiredState.hidden, desiredState.snapshot.catalog)) ??
      lostNamespaceHoldOn(record, leaving, desiredState) ??
      (mayHaveMoved ? awaitedSourceHoldOn(record, desiredState, records) : undefined);
    if (held) return [{ record, removal: { ...removal, drop: [], release: [] }, fresh: [], doubt: held }];
    const [unreadable] = unreadableFor(record, desiredState);
    const hasMoreToLose = hookStateOf(record) ?? kindOfId(desiredState.snapshot.catalog, record.id)?.runner;
    if (!resolved && unreadable && (leaving.length > 0 || hasMoreToLose)) {
      const [error] = errorsHiding(desiredState.snapshot.catalog, record.id, record.team);
      return [
        {
          record,
          removal: { ...removal, drop: [], release: [] },
          fresh: [],
          doubt: error
            ? `its definition cannot be read: ${summarize([error])}`
            : `${unreadable.file} cannot be read, and may define it`,
        },
      ];
    }

    const tenant = tenantProgressOf(record, desiredState, byId);
    if (tenant) return [{ record, removal: { ...removal, drop: [], release: [], tenant }, fresh: [] }];

    const [drop, release]: [InventoryEntry[], string[]] = [[], []];
    let doubt: string | undefined;
    for (const { key, entry } of leaving) {
      const newOwners = desiredState.claims.get(key);
      if (!newOwners && isLeftInPlace(entry, removal.traits, resolved, desiredState)) {
        release.push(key);
        continue;
      }
      const reason = newOwners ? undefined : doubtAbout(entry, record, desiredState, unrendered);
      doubt ??= reason;
      if (!newOwners && !reason) drop.push(entry);
      else if (newOwners?.some(({ by }) => hasTaken(byId.get(by.unit.id), key))) release.push(key);
    }
    const fresh = drop.filter(({ retiredAt }) => !retiredAt);
    return [{ record, removal: { ...removal, drop: drop.map(objectKey), release }, fresh, doubt }];
  });
  markOccupied(candidates, desiredState.claims, records);
  markNeighbours(candidates);
  return candidates;
}

/** One unit may drop the policy or account of what another leaves running for its grace period. */
function markNeighbours(candidates: readonly PruneCandidate[]): void {
  const placeOfEntry = ({ record }: PruneCandidate, entry: InventoryEntry): string =>
    `${record.team ?? ''}/${entry.namespace ?? ''}`;
  // All of a removed tenant waits anyway.
  const units = candidates.filter(({ removal }) => !removal.removed || !removal.traits.retiresWhole);
  const running = groupBy(
    candidates.flatMap((candidate) =>
      droppedBy(candidate)
        .filter(
          (entry) =>
            entry.kind === 'StatefulSet' ||
            stageOf(entry) === 'custom' ||
            (entry.adopted && stageOf(entry) === 'workload'),
        )
        .map((entry) => ({ candidate, entry })),
    ),
    ({ candidate, entry }) => placeOfEntry(candidate, entry),
  );
  for (const candidate of units) {
    const neighbours = [...new Set(droppedBy(candidate).map((entry) => placeOfEntry(candidate, entry)))]
      .flatMap((place) => running.get(place) ?? [])
      .filter((other) => other.candidate !== candidate)
      .map(({ candidate: { removal }, entry }) => ({ traits: removal.traits, removed: removal.removed, entry }));
    if (neighbours.length > 0) candidate.removal.neighbours = neighbours;
  }
}

function isCertain({ blockingReason, complete, unit, due, record }: ResolvedUnit): boolean {
  return !blockingReason && complete && !unit.suspended && (due || record?.applied === true);
}

/** As nearly every chart does in a pass: it was not rendered, so its claims were made from this very record. */
function claimsAllOf(record: UnitRecord, resolved: ResolvedUnit): boolean {
  if (resolved.manifests || resolved.record !== record || resolved.unit.team !== undefined) return false;
  return !record.inventory.some(({ unwanted }) => unwanted);
}

/** What git still counts on, though no unit has it: a CRD under `crds: skip`, and a namespace that is to be created. */
function isLeftInPlace(
  entry: InventoryEntry,
  { retiresWhole }: UnitTraits,
  resolved: ResolvedUnit | undefined,
  { snapshot }: DesiredState,
): boolean {
  if (isCrd(entry)) return resolved !== undefined && installOf(resolved)?.skipsCrds === true;
  return isNamespace(entry) && !retiresWhole && namespacesToCreate(snapshot.catalog).has(entry.name);
}

function hasTaken(record: UnitRecord | undefined, key: string): boolean {
  const taken = record?.inventory.filter(({ uid, unwanted }) => uid && !unwanted) ?? [];
  return [...taken, ...(hookStateOf(record)?.hookObjects ?? [])].some((entry) => objectKey(entry) === key);
}

/** Charts of which we do not know what they want, by their team, if any, and the namespaces that they fill. */
function unrenderedByNamespace(
  { units }: DesiredState,
  isApplied: (resolved: ResolvedUnit) => boolean,
): Map<string, ResolvedUnit> {
  const unknown = [...units.values()].filter(
    (resolved) => !resolved.manifests && (resolved.blockingReason ?? !isApplied(resolved)),
  );
  const fillers = unknown.flatMap((resolved) => {
    const namespaces = resolved.kind.namespacesOf?.(resolved.unit);
    return namespaces ? { resolved, ...namespaces } : [];
  });
  // A unit in another's namespace could want anything, so it counts before the one that makes the namespace.
  fillers.sort((left, right) => Number(left.made.length === 0) - Number(right.made.length === 0));
  return new Map(
    fillers.flatMap(({ resolved, made, default: own }) =>
      [...made, own].map((name) => [`${resolved.unit.team ?? ''}/${name}`, resolved] as const),
    ),
  );
}

/** The object may have moved to something that cannot be read or rendered. */
function doubtAbout(
  entry: InventoryEntry,
  record: UnitRecord,
  desiredState: DesiredState,
  unrendered: ReadonlyMap<string, ResolvedUnit>,
): string | undefined {
  const file = unreadableFor(record, desiredState).find((unreadable) => unreadable.mayMention(entry.name))?.file;
  if (file) return `${file} cannot be read, and may define ${entry.kind} ${entry.name}`;
  const hidden = hiddenObjectHoldOn(entry, record, desiredState.hidden);
  if (hidden) return hidden;

  const namespace = isNamespace(entry) ? entry.name : (entry.namespace ?? '');
  const filler = unrendered.get(`${record.team ?? ''}/${namespace}`) ?? unrendered.get(`/${namespace}`);
  const stage = stageOf(entry);
  // Taking someone's access away must not wait on a guess.
  if (!filler || stage === 'binding') return undefined;
  const isBuiltin = installOf(filler)?.chart.type === 'builtin';
  return !isBuiltin || stage === 'foundation' || stage === 'policy'
    ? `${filler.unit.id} is not applied, and may want ${entry.kind} ${entry.name}`
    : undefined;
}

import { type ClusterView, confine, grantOf, isOfGrant, teamRulesWith, type UnitRecord } from '@tenantry/apply';
import type { Cluster } from '@tenantry/kube';
import {
  type Catalog,
  digestOf,
  errorAt,
  isJsonObject,
  type Json,
  type Kind,
  kindOf,
  memoized,
  objectKey,
  placeInSource,
  refOf,
  type SourceLocation,
  tenantIdOf,
  type Unit,
} from '@tenantry/model';
import { type ResolvedUnit, withDiagnostics } from '../resolved/resolved-unit.ts';
import type { Snapshot } from '../source/snapshot.ts';
import { describeFormer, directoryOf, FormerDirectories } from './places.ts';

/** The part of a kind that gives a team its rights. Tenants have it. */
export interface TeamHostKind<U extends Unit = Unit> extends Kind<U> {
  /** The RBAC rules that the unit adds to its team's, as they are written. */
  teamRulesOf?(unit: U): { value: Json; source: SourceLocation };
}

function teamsIn({ units }: Catalog): Set<string> {
  return new Set([...units.values()].flatMap(({ team }) => team ?? []));
}

/** The tenants that gain or lose a grant between two revisions, and the units that change hands. */
export function affectedByTeams(before: Catalog, after: Catalog): (id: string) => boolean {
  const tenantsIn = (catalog: Catalog): Set<string> => new Set([...teamsIn(catalog)].map(tenantIdOf));
  const [old, next] = [tenantsIn(before), tenantsIn(after)];
  return (id) => old.has(id) !== next.has(id) || before.units.get(id)?.team !== after.units.get(id)?.team;
}

/** What one desired state knows of the teams: who has rights, who is to get them, and what is held. */
export class Teams {
  readonly former: FormerDirectories;
  /** By the id of their tenant. A team keeps its rights until its last unit has been pruned with them. */
  readonly #present: Map<string, string>;

  constructor(
    private readonly snapshot: Snapshot,
    private readonly view: ClusterView | undefined,
    base: Snapshot | undefined,
  ) {
    const records = view?.records.values() ?? [];
    const ofBase = base
      ? [...teamsIn(base.catalog)].map((team) => ({ team, teamDirectory: directoryOf(base, team) }))
      : [];
    this.former = new FormerDirectories(snapshot, [...records, ...ofBase]);
    const teams = [...teamsIn(snapshot.catalog), ...records.flatMap(({ team }) => team ?? [])];
    this.#present = new Map(teams.map((team) => [tenantIdOf(team), team]));
  }

  /** The platform has the record of this id, and may still define it in a file that cannot be read. */
  mayBeOfPlatform({ id, team }: Unit): boolean {
    const record = team === undefined ? undefined : this.view?.records.get(id);
    if (!record || record.team !== undefined || record.inventory.length === 0) return false;
    return this.snapshot.catalog.unreadable.some((file) => file.team === undefined);
  }

  /** The unit as it is to be resolved. A tenant then has a digest of its grant, and what is held has an error. */
  admit(unit: Unit): Unit {
    const former = this.former.holding(unit.source.file);
    if (former) {
      const error = errorAt(unit.source, 'team-held', describeFormer(former));
      return { ...unit, team: former.team, errors: [error, ...unit.errors] };
    }
    const kind = kindOf(this.snapshot.catalog, unit);
    if (unit.team !== undefined && !kind.allowedInTeams) {
      const message = `a ${unit.type} needs Tenantry's own rights, so a team's directory cannot hold one`;
      return { ...unit, errors: [...unit.errors, errorAt(unit.source, 'team-held', message)] };
    }
    return this.#present.has(unit.id) ? withGrant(kind, unit) : unit;
  }

  /** Its record must learn of its new directory, though nothing else has changed. */
  hasMoved(unit: Unit, record: UnitRecord | undefined): boolean {
    return record?.applied === true && record.teamDirectory !== this.#directoryOf(unit);
  }

  /** The cluster that the unit's inputs are read from. A team that has no rights yet is resolved as if offline. */
  clusterOf({ team }: Unit): Cluster | undefined {
    return this.view && !this.#lacksGrant(team) ? confine(this.view.cluster, team) : undefined;
  }

  /** `written` is the unit as the catalog has it. What is made without reading the cluster must not be applied. */
  annotate(resolved: ResolvedUnit, written: Unit, isApplying: boolean): ResolvedUnit {
    const { unit } = resolved;
    const noted = withDiagnostics(
      resolved,
      unit.errors.filter((error) => !written.errors.includes(error)),
    );
    if (unit.team === undefined) return noted;
    const placed = { ...noted, teamDirectory: this.#directoryOf(unit) };
    if (!isApplying || unit.errors.length > 0 || !this.#lacksGrant(unit.team)) return placed;
    const message = `waiting for ${tenantIdOf(unit.team)} to grant the team its rights`;
    return { ...placed, blockingReason: { state: 'Progressing', message, lasting: false }, diagnostics: [] };
  }

  /** Adds each grant to its tenant's objects, outside Helm's record. A preview is told of rights that are to come. */
  withGrants(units: readonly ResolvedUnit[], isApplying: boolean): readonly ResolvedUnit[] {
    const byId = new Map(isApplying ? [] : units.map((resolved) => [resolved.unit.id, resolved]));
    return units.map((resolved) => {
      const granted = this.#withGrantObjects(resolved);
      const { team } = resolved.unit;
      const tenant = team === undefined ? undefined : byId.get(tenantIdOf(team));
      return tenant && (tenant.due || this.#lacksGrant(team))
        ? { ...granted, upcomingRules: rulesOf(tenant.kind, tenant.unit) }
        : granted;
    });
  }

  #withGrantObjects(resolved: ResolvedUnit): ResolvedUnit {
    const { unit, kind, manifests, helm } = resolved;
    const team = this.#present.get(unit.id);
    if (team === undefined || !manifests || !helm) return resolved;
    const objects = grantOf(team, rulesOf(kind, unit));
    const { source } = extraRulesOf(kind, unit);
    return {
      ...resolved,
      manifests: [...manifests, ...objects.map((object) => ({ object, source }))],
      helm: { ...helm, outside: [...helm.outside, ...objects.map(refOf).map(objectKey)] },
    };
  }

  #directoryOf({ team, source }: Unit): string | undefined {
    if (team === undefined) return undefined;
    const home = placeInSource(this.snapshot.catalog, source.file)?.source.home;
    return home ?? this.former.holding(source.file)?.teamDirectory ?? directoryOf(this.snapshot, team);
  }

  #lacksGrant(team: string | undefined): boolean {
    return team !== undefined && this.view !== undefined && !hasGrant(this.view.records.get(tenantIdOf(team)));
  }
}

export function hasGrant(tenant: UnitRecord | undefined): boolean {
  const binding = tenant?.inventory.find((entry) => entry.kind === 'RoleBinding' && isOfGrant(entry));
  return binding?.uid !== undefined && !binding.unwanted;
}

/** Records used to have the grant in their `sourceDigest`, so that no commit seemed to have their version. */
export function withoutGrantInVersion(record: UnitRecord, catalog: Catalog): Partial<UnitRecord> | undefined {
  const unit = catalog.units.get(record.id);
  if (!unit || unit.digest === record.sourceDigest || !hasGrant(record)) return undefined;
  if (withGrant(kindOf(catalog, unit), unit).grantDigest !== record.sourceDigest) return undefined;
  const chart = record.chart?.sourceDigest === record.sourceDigest && { ...record.chart, sourceDigest: unit.digest };
  return { sourceDigest: unit.digest, ...(chart && { chart }) };
}

const withGrant = memoized((kind: Kind, unit: Unit): Unit => {
  const { value, source } = extraRulesOf(kind, unit);
  if (Array.isArray(value) && value.every(isJsonObject))
    return { ...unit, grantDigest: digestOf([unit.digest, rulesOf(kind, unit)]) };
  const message = 'teamRules must be a list of RBAC rules, each with apiGroups, resources and verbs';
  return { ...unit, errors: [...unit.errors, errorAt(source, 'invalid-team-rules', message)] };
});

function rulesOf(kind: Kind, tenant: Unit): Json[] {
  const { value } = extraRulesOf(kind, tenant);
  return teamRulesWith(Array.isArray(value) ? value : []);
}

function extraRulesOf(kind: TeamHostKind, tenant: Unit): { value: Json; source: SourceLocation } {
  return kind.teamRulesOf?.(tenant) ?? { value: [], source: tenant.source };
}

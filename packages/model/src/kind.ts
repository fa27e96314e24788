import type { Manifest, ObjectRef } from './object.ts';
import type { UnitResult } from './result.ts';
import type { TeamSource } from './team-source.ts';
import type { Unit } from './unit.ts';

/**
 * What every stage may ask of a kind of unit. Each later stage extends this with optional members of its own, and
 * `UnitKind` in the pipeline joins them all.
 */
export interface Kind<U extends Unit = Unit> {
  /** The `type` of its units, and the start of their ids. */
  type: string;
  /** What follows `type/` in an id, for messages: `<namespace>/<name>`. */
  idForm: string;
  /** Whether a team's directory may hold one. */
  allowedInTeams?: boolean;
  /** Its objects may hold values from Secrets, in any field. Plans then show less of them. */
  readsSecrets?: boolean;
  /** For a kind whose units have no objects, and run something instead. */
  runner?: { everyPass: boolean };
  /** Its objects, if they stand in git. They are applied unless `resolve` gives others, and are claimed while it cannot. */
  objectsOf?(unit: U): readonly Manifest[] | undefined;
  /** The Secrets, ConfigMaps and ServiceAccounts that it takes values or rights from. No team may define those. */
  objectsReadBy?(unit: U): Omit<ObjectRef, 'apiVersion'>[];
  /** For a kind whose units are tenants: the name of the one with this id. */
  tenantNameOf?(id: string): string;
  /** For a kind whose namespace a team works in: the Pod Security level of that. */
  podSecurityOf?(unit: U): string;
  /** For a kind whose units name a team's own repository. Undefined if the definition does not tell whose. */
  teamSourceOf?(unit: U): TeamSource | undefined;
  /** For a kind whose units are tenants: the groups of people that may read its namespace. */
  groupsOf?(unit: U): readonly string[];
  /** Values in the unit that did not come from git, and that no message may show. */
  hiddenValuesOf?(unit: U): readonly string[];
  /** What else people may search for it by. */
  keywordsOf?(unit: U): readonly string[];
  /** The optional programs that it needs, for `tenantry doctor`. */
  programsOf?(unit: U): ('kustomize' | 'sops')[];
}

interface HasKinds {
  kinds: readonly Kind[];
}

export function kindOf({ kinds }: HasKinds, unit: Unit): Kind {
  const kind = kinds.find(({ type }) => type === unit.type);
  if (!kind) throw new Error(`${unit.id} has the type "${unit.type}", which is not in the table of kinds`);
  return kind;
}

/** For a record, which has only an id. Undefined if no kind has such ids. */
export function kindOfId({ kinds }: HasKinds, id: string): Kind | undefined {
  return kinds.find(({ type }) => id.startsWith(`${type}/`));
}

export function areOfOneKind(id: string, otherId = ''): boolean {
  return otherId.startsWith(id.slice(0, id.indexOf('/') + 1));
}

/** Comments fold the changes that are equal but for a tenant's name. */
export function withTenant(table: HasKinds, result: UnitResult): UnitResult {
  const tenant = kindOfId(table, result.id)?.tenantNameOf?.(result.id);
  return tenant === undefined ? result : { ...result, tenant };
}

/** The objects of a unit that stand in git as they are applied. */
export function writtenObjectsOf(table: HasKinds, unit: Unit): readonly Manifest[] {
  return kindOf(table, unit).objectsOf?.(unit) ?? [];
}

import { reservedBy, teamFault } from '@tenantry/catalog';
import {
  accountsOf,
  bindingFault,
  describeRef,
  errorAt,
  foreignBindingsOf,
  hostFault,
  hostsOf,
  isBinding,
  keyOfObject,
  type KubeObject,
  listAt,
  type Manifest,
  objectKey,
  refOf,
  tenantIdOf,
} from '@tenantry/model';
import { type ResolvedUnit, withFindings } from '../resolved/resolved-unit.ts';
import type { Scopes } from './scopes.ts';

/**
 * Holds what a team's charts, hooks, Templates and kustomizations render to the rules for its plain manifests, and all
 * of it to the hosts and bindings of the commit. What is refused is taken away, so that no other unit meets it as a
 * conflicting owner, a provider or a Subscription.
 */
export function confineTeamObjects(units: readonly ResolvedUnit[], scopes: Scopes): readonly ResolvedUnit[] {
  if (!units.some(({ unit }) => unit.team)) return units;
  const byId = new Map(units.map(({ unit }) => [unit.id, unit]));
  const reserved = reservedBy(scopes.kinds, byId.values());
  const conflictOf = conflictsIn(units);
  return units.map((resolved) => {
    const { unit, kind, manifests = [], helm, secondRender } = resolved;
    const { team } = unit;
    if (!team) return resolved;
    const tenant = byId.get(tenantIdOf(team));
    const faultOf = ({ object }: Manifest): string | undefined =>
      teamFault(object, { kinds: scopes.kinds, team, reserved, tenant, clusterScoped: scopes.isClusterScoped(object) })
        ?.message ?? conflictOf(object, team);
    const rendered = [
      ...manifests,
      ...(helm?.hooks ?? []),
      ...(secondRender?.manifests ?? []),
      ...(secondRender?.hooks ?? []),
    ];
    const refused = new Map(rendered.map((manifest) => [faultOf(manifest), manifest.source]));
    // Several releases may share one Template or base.
    const errors = [...refused].flatMap(([message, source]) => {
      if (!message) return [];
      return errorAt(source, 'team-refused', kind.objectsOf?.(unit) ? message : `${unit.id}: ${message}`);
    });
    if (errors.length === 0) return resolved;
    return {
      // The refusal also depends on the platform's units and the cluster's kinds.
      ...withFindings(resolved, errors, { lasting: false }),
      manifests: resolved.manifests?.filter((manifest) => !faultOf(manifest)),
      helm: undefined,
      secondRender: undefined,
    };
  });
}

/** Asks of the commit's objects what is asked of the cluster's when a team's object is written. */
function conflictsIn(units: readonly ResolvedUnit[]): (object: KubeObject, team: string) => string | undefined {
  const objectsOf = ({ manifests = [] }: ResolvedUnit): KubeObject[] => manifests.map(({ object }) => object);
  const ofPlatform = units.filter(({ unit }) => !unit.team).flatMap(objectsOf);
  const bindings = ofPlatform.filter(isBinding);
  const roles = new Map(
    ofPlatform.filter(({ kind }) => kind.endsWith('Role')).map((role) => [keyOfObject(role), role]),
  );
  const routes = units.flatMap(objectsOf).filter((object) => hostsOf(object).length > 0);
  // The cluster tells who had a host first, so a route that is already in it is left to that check.
  const unwritten = new Set(
    units.flatMap((resolved) => {
      const own = resolved.unit.team ? objectsOf(resolved).filter((object) => hostsOf(object).length > 0) : [];
      const written = own.length > 0 ? resolved.record?.inventory.filter(({ uid }) => uid).map(objectKey) : [];
      return own.filter((route) => !written?.includes(keyOfObject(route)));
    }),
  );

  return (object, team) => {
    const others = unwritten.has(object)
      ? routes.filter((route) => route.metadata.namespace !== team || !unwritten.has(route))
      : [];
    const fault =
      foreignBindingsOf(accountsOf(object), team, bindings)
        .map((found) => bindingFault(found, team, listAt(roles.get(objectKey(found.role)), 'rules')))
        .find(Boolean) ?? hostFault(object, team, others);
    return fault && `${describeRef(refOf(object))}: ${fault}`;
  };
}

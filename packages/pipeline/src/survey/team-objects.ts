import { reservedBy, teamFault } from '@tenantry/catalog';
import { errorAt, type Manifest, summarize } from '@tenantry/model';
import type { Scopes } from './scopes.ts';
import type { SurveyedUnit } from './surveyed-unit.ts';

/**
 * Holds what a team's charts, hooks, Templates and kustomizations render to the rules for its plain manifests. What is
 * refused is taken away, so that no other unit meets it as a rival, a provider or a Subscription.
 */
export function confineTeamObjects(units: readonly SurveyedUnit[], scopes: Scopes): void {
  const reserved = reservedBy(units.map(({ unit }) => unit));
  for (const surveyed of units) {
    const { unit, manifests = [], helm, twin } = surveyed;
    const { team } = unit;
    if (!team) continue;
    const faultOf = ({ object }: Manifest): string | undefined =>
      teamFault(object, { team, reserved, clusterScoped: scopes.isClusterScoped(object) })?.message;
    const all = [...manifests, ...(helm?.hooks ?? []), ...(twin?.manifests ?? []), ...(twin?.hooks ?? [])];
    const refused = new Map(all.map((manifest) => [faultOf(manifest), manifest.source]));
    // Several releases may share one Template or base.
    const errors = [...refused].flatMap(([message, source]) => {
      if (!message) return [];
      return errorAt(source, 'team-refused', unit.type === 'release' ? `${unit.id}: ${message}` : message);
    });
    if (errors.length === 0) continue;
    surveyed.diagnostics.push(...errors);
    // The verdict also depends on the platform's units and the cluster's kinds.
    surveyed.obstacle ??= { state: 'Blocked', message: summarize(errors), lasting: false };
    surveyed.manifests = surveyed.manifests?.filter((manifest) => !faultOf(manifest));
    surveyed.helm = surveyed.twin = undefined;
  }
}

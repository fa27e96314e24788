import { describeLocation, type Diagnostic, errorAt, type Kind, tenantIdOf, type Unit } from '@tenantry/model';
import { distinct, type Draft } from '../units/draft.ts';
import { linkUnits } from '../units/link.ts';

/** A team's units, beside the platform's. They can wait for those, and never change them. */
export function linkTeamUnits(
  kinds: readonly Kind[],
  team: string,
  drafts: readonly Draft[],
  platform: ReadonlyMap<string, Unit>,
): { units: Unit[]; diagnostics: Diagnostic[] } {
  const tenant = platform.get(tenantIdOf(team));
  const diagnostics: Diagnostic[] = [];
  // Its directory and its repositories are read apart, and may each define the same unit.
  const own = distinct(drafts, 'duplicate-release').flatMap((draft): Draft[] => {
    const { id, body } = draft;
    const conflicting = platform.get(id);
    if (conflicting) {
      const message = `${id} is the platform's, defined at ${describeLocation(conflicting.source)}; give this one another name`;
      diagnostics.push(errorAt(body.source, 'team-refused', message));
      return [];
    }
    const fault = tenantFault(team, tenant);
    const errors = fault ? [...draft.errors, errorAt(body.source, 'team-without-tenant', fault)] : draft.errors;
    return [{ ...draft, body: { ...body, team }, inputs: [...draft.inputs, `team ${team}`], errors }];
  });
  const units = linkUnits(own, { kinds, hasTeams: true, linked: platform }).map((unit) =>
    tenant ? { ...unit, dependsOn: [...new Set([tenant.id, ...unit.dependsOn])].sort() } : unit,
  );
  return { units, diagnostics };
}

function tenantFault(team: string, tenant: Unit | undefined): string | undefined {
  if (!tenant) {
    return `there is no tenant "${team}", so its directory is held; define the TenantNamespace outside the teams' directories, or remove this one`;
  }
  const [error] = tenant.errors;
  return error && `tenant "${team}" has errors, so its directory is held; fix ${describeLocation(error)}`;
}

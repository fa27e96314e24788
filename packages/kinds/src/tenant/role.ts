import { ApiError } from '@tenantry/kube';
import { errorAt, TENANT_ROLE } from '@tenantry/model';
import { blockedBy, type DesiredState, type Pass, withDiagnostics } from '@tenantry/pipeline';
import { isTenant } from './read.ts';
import { writeTenantRole } from './write-role.ts';

/**
 * Comes before any tenant is applied: a binding to a role that is missing would lock the tenant's admins out. If the
 * role cannot be written, the tenants that need it are blocked in the state that this gives.
 */
export async function ensureTenantRole(pass: Pass, desiredState: DesiredState): Promise<DesiredState> {
  const { cluster, view } = pass.engine;
  const tenants = [...desiredState.units.values()].filter(
    ({ unit }) => isTenant(unit) && pass.options.isSelected(unit.id),
  );
  if (tenants.length === 0) return desiredState;
  try {
    await writeTenantRole(cluster, view, { verify: pass.options.verify || pass.options.share !== undefined });
    return desiredState;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const message = `the ClusterRole ${TENANT_ROLE} cannot be written: ${error.message}; give Tenantry the rights in manifests/rbac/watcher.yaml`;
    const units = new Map(desiredState.units);
    for (const resolved of tenants) {
      const { unit, due } = resolved;
      if (!due || !isTenant(unit) || unit.chart.type !== 'builtin') continue;
      const refused = withDiagnostics(resolved, [errorAt(unit.source, 'refused', message)]);
      units.set(unit.id, blockedBy(refused, { state: 'Failed', message, lasting: true }));
    }
    return { ...desiredState, units };
  }
}

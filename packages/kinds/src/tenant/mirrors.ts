import { installRecordKinds, type UnitTraits } from '@tenantry/apply';
import { ApiError, hasStatus, TENANTS } from '@tenantry/kube';
import { adminNamespaceOf, isDnsLabel, type KubeObject, tenantIdOf, warningAt } from '@tenantry/model';
import { type DesiredState, forEachLimited, type Pass, type ResolvedUnit } from '@tenantry/pipeline';
import { deleteMirror, ensureMirror, isMirrorCurrent, isMirrorOf } from './mirror-object.ts';
import { isTenant } from './read.ts';

/** Brings every tenant's TenantNamespace in line with its record, and removes those of tenants that have gone. */
export async function mirrorTenants(pass: Pass, desiredState: DesiredState): Promise<void> {
  const { view } = pass.engine;
  const mirrored = view.mirrors.values().filter((mirror) => isMirrorOf(pass.options.instance.name, mirror));
  const ids = new Set([...desiredState.units.keys(), ...mirrored.map(({ metadata }) => tenantIdOf(metadata.name))]);
  const stale = [...ids].filter((id) => pass.options.isSelected(id) && mayBeStale(pass, desiredState, id));
  await forEachLimited(stale, pass.limits, (id) => mirrorTenant(pass, desiredState, id));
}

function mayBeStale({ engine: { view } }: Pass, { units }: DesiredState, id: string): boolean {
  const name = tenantNameOf(id);
  if (id !== tenantIdOf(name)) return false;
  const [live, record, resolved] = [view.mirrors.get(name), view.records.get(id), units.get(id)];
  return !live || !record || !isMirrorCurrent(live, record, definitionOf(resolved), resolved?.addressToSave);
}

function definitionOf(resolved: ResolvedUnit | undefined): KubeObject | undefined {
  const unit = resolved?.unit;
  return isTenant(unit) && !unit.suspended ? unit.definition : undefined;
}

export async function mirrorTenant(pass: Pass, desiredState: DesiredState, id: string): Promise<void> {
  const resolved = desiredState.units.get(id);
  const name = tenantNameOf(id);
  if (!isDnsLabel(name)) return;
  try {
    await writeMirror(pass, desiredState, id, name).catch(async (error: unknown) => {
      if (!hasStatus(error, 404)) throw error;
      // Someone has deleted the mirror, or deleted or changed its CRD.
      const { cluster, view } = pass.engine;
      cluster.discovery.invalidate();
      await installRecordKinds(cluster);
      const live = await cluster.client.get({ resource: TENANTS, name });
      if (live) view.mirrors.observe(live);
      else view.mirrors.delete(name);
      await writeMirror(pass, desiredState, id, name);
    });
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (!resolved || resolved.blockingReason) return;
    pass.report(
      id,
      warningAt(
        resolved.unit.source,
        'mirror-failed',
        `the TenantNamespace in the cluster is out of date: ${error.message}`,
      ),
    );
  }
}

async function writeMirror(pass: Pass, { units, oldOperator }: DesiredState, id: string, name: string): Promise<void> {
  const { cluster, view } = pass.engine;
  const resolved = units.get(id);
  async function mayWrite(): Promise<boolean> {
    const operator = await oldOperator.findIfLikely();
    const message = `the TenantNamespace in the cluster is not written: ${operator ?? ''}`;
    if (operator && resolved && view.records.get(id)?.applied)
      pass.report(id, warningAt(resolved.unit.source, 'mirror-held', message));
    return operator === undefined;
  }

  const live = view.mirrors.get(name);
  const record = view.records.get(id);
  if (record) {
    const mirror = await ensureMirror(cluster.client, {
      record,
      definition: definitionOf(resolved),
      live,
      traits: tenantTraitsOf(id),
      addressToSave: resolved?.addressToSave,
      hasStatusSubresource: (await cluster.discovery.current()).hasStatus(TENANTS),
      mayWrite,
    });
    if (mirror) view.mirrors.observe(mirror);
  } else if (live && !resolved && !live.metadata.deletionTimestamp && (await mayWrite())) {
    await deleteMirror(cluster.client, live);
    view.mirrors.delete(name);
  }
}

export function tenantNameOf(id: string): string {
  return id.slice(tenantIdOf('').length);
}

export function tenantTraitsOf(id: string): UnitTraits {
  const name = tenantNameOf(id);
  return {
    exclusiveNamespaces: true,
    operatorRelease: { name, namespace: adminNamespaceOf(name) },
    // Any program on Kubernetes' Python client has these names, so they count only on a tenant's objects.
    formerManagers: ['OpenAPI-Generator', 'Swagger-Codegen'],
    retiresWhole: true,
  };
}

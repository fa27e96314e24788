import { isChartRelease, objectKey, type ObjectRef, type Unit } from '@tenantry/model';

/** By `objectKey`, the objects that the platform's units take values or rights from, each with such a unit's id. */
export type Reserved = ReadonlyMap<string, string>;

export function reservedBy(units: Iterable<Unit>): Reserved {
  const reserved = new Map<string, string>();
  for (const unit of units) {
    if (unit.team) continue;
    for (const ref of inputsOf(unit)) reserved.set(objectKey({ ...ref, apiVersion: 'v1' }), unit.id);
  }
  return reserved;
}

function inputsOf(unit: Unit): Omit<ObjectRef, 'apiVersion'>[] {
  if (isChartRelease(unit))
    return unit.from.valuesFrom.map(({ kind, name }) => ({ kind, name, namespace: unit.namespace }));
  if (unit.type !== 'play' || !unit.definition) return [];
  const { varsFrom, sshKey, vaultPassword, inventory, serviceAccount } = unit.definition.spec;
  const secrets = [
    ...varsFrom,
    sshKey,
    vaultPassword,
    inventory && 'secret' in inventory ? inventory.secret : undefined,
  ];
  return [
    ...secrets.flatMap((secret) => (secret ? { ...secret, kind: 'Secret' } : [])),
    ...(serviceAccount ? [{ ...serviceAccount, kind: 'ServiceAccount' }] : []),
  ];
}

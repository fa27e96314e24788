import type { Cluster } from '@tenantry/kube';
import { groupKindOf, isJsonObject, type JsonObject, stringifyJson } from '@tenantry/model';
import { isSetBy } from './deployer.ts';
import { type Owner, tracesOn } from './owners.ts';

/** A change to one of the other tool's resources. */
export interface Stop {
  owner: Owner;
  patch: JsonObject;
  /** Without it, something would happen that nobody has asked for. */
  isActive: boolean;
}

/**
 * What must be changed so that `owner` is stopped and stays so. Whatever would undo a change comes before it. `below`
 * are those on the way here, as a tool often deploys its own first resource.
 */
export async function stopsFor(cluster: Cluster, owner: Owner, below: readonly Owner[] = []): Promise<Stop[]> {
  const { deployer, resource } = owner;
  const isStopped = deployer.isStopped(resource);
  const path = [...below, owner];
  const parents = (await tracesOn(cluster, resource))
    .flatMap(({ owners }) => owners)
    .filter((parent) => !path.some((each) => each.resource.metadata.uid === parent.resource.metadata.uid));

  const earlier: Stop[] = [];
  const annotations: JsonObject = {};
  for (const parent of parents) {
    const { exemption, managers } = parent.deployer;
    const isFromGit = isStopped && isSetBy(resource, deployer.stopField, managers);
    const isExempt = exemption && resource.metadata.annotations?.[exemption[0]] === exemption[1];
    if (isFromGit || isExempt) continue;
    const stops = await stopsFor(cluster, parent, path);
    // An exemption lets the parent go on with its other objects.
    if (exemption && stops.length > 0) annotations[exemption[0]] = exemption[1];
    else earlier.push(...stops);
  }

  const needsExemption = Object.keys(annotations).length > 0;
  if (isStopped && !needsExemption) return earlier;
  const patch = deployer.stopping(resource);
  const metadata = isJsonObject(patch.metadata) ? patch.metadata : {};
  const merged = {
    ...metadata,
    annotations: { ...(isJsonObject(metadata.annotations) && metadata.annotations), ...annotations },
  };
  const isActive = needsExemption || !deployer.isIdle(resource);
  return [...earlier, { owner, isActive, patch: needsExemption ? { ...patch, metadata: merged } : patch }];
}

export function commandFor({ owner: { deployer, resource }, patch }: Stop): string {
  const { namespace = '', name } = resource.metadata;
  const quoted = stringifyJson(patch).replaceAll("'", String.raw`'\''`);
  return `kubectl -n ${namespace} patch ${groupKindOf(deployer.type).toLowerCase()} ${name} --type merge -p '${quoted}'`;
}

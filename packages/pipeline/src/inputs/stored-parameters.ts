import { ApiError, type Cluster, type InventoryEntry, SECRETS } from '@tenantry/kube';
import {
  Annotation,
  describeRef,
  type Diagnostic,
  errorAt,
  INSTANCE_LABEL,
  isJsonObject,
  isParametersSecret,
  type KubeObject,
  type Manifest,
  objectKey,
  PARAMETERS_SECRET_TYPE,
  type ReleaseUnit,
  textAt,
  UNIT_ANNOTATION,
} from '@tenantry/model';
import type { InputContext } from './inputs.ts';

type Stored = ReadonlyMap<string, Buffer>;

export interface StoredParameters {
  /** By name. Absent when the release has no Secret. */
  stored?: Stored;
  version?: string;
  /** Why no value may be generated. */
  refusal?: Diagnostic;
  /** Why it is not known what is stored. */
  failure?: string;
}

export function parametersSecretName({ name }: ReleaseUnit): string {
  return `tenantry-parameters.${name}`;
}

/** It keeps every stored key, so a parameter that leaves and comes back has its old value. */
export function parametersSecretOf(
  unit: ReleaseUnit,
  stored: Stored | undefined,
  fresh: ReadonlyMap<string, string>,
): Manifest {
  const entries = [...(stored ?? []), ...fresh].map(
    ([name, value]) => [name, Buffer.from(value).toString('base64')] as const,
  );
  const annotations = { [Annotation.generated]: 'true' };
  const metadata = { name: parametersSecretName(unit), namespace: unit.namespace, annotations };
  const data = Object.fromEntries(entries);
  return {
    object: { apiVersion: 'v1', kind: 'Secret', metadata, type: PARAMETERS_SECRET_TYPE, data },
    source: unit.source,
  };
}

export async function readStoredParameters(unit: ReleaseUnit, context: InputContext): Promise<StoredParameters> {
  if (!context.cluster) return {};
  try {
    return await read(unit, context.cluster, context);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return { failure: `reading the generated parameters of ${unit.id}: ${error.message}` };
  }
}

async function read(
  unit: ReleaseUnit,
  cluster: Cluster,
  { snapshot, record }: InputContext,
): Promise<StoredParameters> {
  const ref = { apiVersion: 'v1', kind: 'Secret', namespace: unit.namespace, name: parametersSecretName(unit) };
  const refuse = (code: string, cause: string): StoredParameters => ({
    refusal: errorAt(unit.source, code, `${describeRef(ref)} ${cause}`),
  });
  const inventory = record?.inventory ?? [];
  const recordedUid = inventory.find((entry) => objectKey(entry) === objectKey(ref))?.uid;
  const isOurs = ({ metadata: { uid, labels, annotations } }: KubeObject): boolean => {
    const instance = labels?.[INSTANCE_LABEL];
    if (instance === undefined) return uid === recordedUid;
    return instance === snapshot.catalog.instance?.name && annotations?.[UNIT_ANNOTATION] === unit.id;
  };

  const target = { resource: SECRETS, namespace: ref.namespace, name: ref.name };
  const outline = await cluster.client.get(target, { metadataOnly: true });
  const secret = outline && isOurs(outline) ? await cluster.client.get(target) : outline;
  if (!secret) {
    const user = recordedUid && (await firstStillThere(cluster, inventory));
    if (!user) return {};
    return refuse(
      'parameters-lost',
      `held the generated parameters and has been deleted, while ${describeRef(user)} is still there; ` +
        'restore the Secret, or give those parameters values',
    );
  }
  if (!isOurs(secret) || !isParametersSecret(secret)) {
    const cause = "would keep the generated parameters, but is not this release's; delete it, or rename the release";
    return refuse('not-owned', cause);
  }
  const names = Object.keys(isJsonObject(secret.data) ? secret.data : {});
  return {
    stored: new Map(names.map((name) => [name, Buffer.from(textAt(secret, 'data', name) ?? '', 'base64')])),
    version: secret.metadata.resourceVersion,
  };
}

/** With none left, as after the namespace was deleted, nothing depends on the old values. */
async function firstStillThere(
  { client, discovery }: Cluster,
  inventory: readonly InventoryEntry[],
): Promise<InventoryEntry | undefined> {
  const apis = await discovery.current();
  for (const entry of inventory) {
    const lookup = apis.lookupAnyVersion(entry);
    if (lookup.status === 'unknown') return entry;
    if (lookup.status !== 'served') continue;
    const { namespace, name } = entry;
    if (await client.get({ resource: lookup.resource, namespace, name }, { metadataOnly: true })) return entry;
  }
  return undefined;
}

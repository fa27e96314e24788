import { ApiError, type Cluster, SECRETS, SERVICE_ACCOUNTS } from '@tenantry/kube';
import {
  didYouMean,
  digestOf,
  isError,
  isJsonObject,
  type Json,
  type JsonObject,
  type KubeObject,
  leavesOf,
  type PlaySpec,
  readYaml,
  type SecretRef,
  secretsAmong,
  textAt,
  valueAt,
} from '@tenantry/model';
import type { SecretVersions } from './input.ts';

export interface PlaySecrets {
  versions: SecretVersions;
  vars: JsonObject;
  inventory?: string;
  sshKey?: string;
  vaultPassword?: string;
  /** To keep out of every message. */
  values: string[];
}

/** Something that the play needs from the cluster is absent or unusable. The message holds no value. */
export class MissingInputError extends Error {
  override readonly name = 'MissingInputError';
}

/** In an inventory, as INI or as YAML. */
const PASSWORD = /(?:pass|secret|token|key)\w*["']?\s*[=:]\s*(?:"([^"]*)"|'([^']*)'|(\S+))/gi;
/** Under `[group:vars]`, a value is the rest of its line. */
const PASSWORD_LINE = /^[ \t]*\w*(?:pass|secret|token|key)\w*[ \t]*=(.+)$/gim;

/** The Secrets whose change runs the play again. */
export function varsSecretsOf({ varsFrom, inventory }: PlaySpec): SecretRef[] {
  return [...varsFrom, ...(inventory && 'secret' in inventory ? [inventory.secret] : [])];
}

export function credentialSecretsOf({ sshKey, vaultPassword }: PlaySpec): SecretRef[] {
  return [sshKey, vaultPassword].filter((ref) => ref !== undefined);
}

/** Also makes sure that the service account exists. */
export async function readPlaySecrets(cluster: Cluster, spec: PlaySpec): Promise<PlaySecrets> {
  if (spec.serviceAccount) await mustGet(cluster, SERVICE_ACCOUNTS, spec.serviceAccount);
  const secrets = new Map<string, KubeObject>();
  for (const ref of [...varsSecretsOf(spec), ...credentialSecretsOf(spec)]) {
    if (!secrets.has(nameOf(ref))) secrets.set(nameOf(ref), await mustGet(cluster, SECRETS, ref));
  }
  const dataOf = (ref: SecretRef): Map<string, string> => decoded(secrets.get(nameOf(ref)));
  const textOf = (ref: SecretRef | undefined): string | undefined => ref && keyOf(ref, dataOf(ref));
  const versionsOf = (refs: SecretRef[]): string =>
    digestOf(refs.map((ref) => secrets.get(nameOf(ref))?.metadata).map((meta) => [meta?.uid, meta?.resourceVersion]));

  const entries = spec.varsFrom.flatMap((ref): [string, Json | undefined][] =>
    ref.key === undefined ? [...dataOf(ref)] : Object.entries(varsIn(ref, keyOf(ref, dataOf(ref)))),
  );
  const inventory = textOf(spec.inventory && 'secret' in spec.inventory ? spec.inventory.secret : undefined);
  const hosts = inventory ?? textAt(spec.inventory, 'text') ?? '';
  return {
    versions: { secrets: versionsOf(varsSecretsOf(spec)), credentials: versionsOf(credentialSecretsOf(spec)) },
    vars: Object.fromEntries(entries),
    inventory,
    sshKey: textOf(spec.sshKey),
    vaultPassword: textOf(spec.vaultPassword),
    values: [...entries.flatMap(([, value]) => leavesOf(value)), ...passwordsIn(hosts)],
  };
}

/** In YAML, a value can have spaces, or stand on other lines than its key. */
function passwordsIn(inventory: string): string[] {
  const { documents } = readYaml(inventory, { file: '', duplicateKeys: 'last-wins' });
  return [
    ...documents.flatMap(({ value }) => (isJsonObject(value) ? secretsAmong(value) : [])),
    ...Array.from(inventory.matchAll(PASSWORD), (match) => match[1] ?? match[2] ?? match[3] ?? ''),
    ...Array.from(inventory.matchAll(PASSWORD_LINE), ([, value = '']) => value.trim()),
  ];
}

async function mustGet({ client }: Cluster, resource: typeof SECRETS, ref: SecretRef): Promise<KubeObject> {
  const subject = `${resource.kind} ${nameOf(ref)}`;
  const object = await client.get({ resource, namespace: ref.namespace, name: ref.name }).catch((error: unknown) => {
    throw error instanceof ApiError ? new MissingInputError(`reading ${subject}: ${error.message}`) : error;
  });
  if (!object) throw new MissingInputError(`${subject} does not exist`);
  return object;
}

function nameOf({ namespace, name }: SecretRef): string {
  return `${namespace}/${name}`;
}

function decoded(secret: KubeObject | undefined): Map<string, string> {
  const data = valueAt(secret, 'data');
  const entries = Object.entries(isJsonObject(data) ? data : {});
  return new Map(entries.map(([key, value]) => [key, Buffer.from(value as string, 'base64').toString()]));
}

function keyOf(ref: SecretRef, data: ReadonlyMap<string, string>): string {
  const { key = '' } = ref;
  const text = data.get(key);
  if (text !== undefined) return text;
  throw new MissingInputError(`Secret ${nameOf(ref)} has no key "${key}"${didYouMean(key, data.keys())}`);
}

/** The parser's own words could quote a value. */
function varsIn(ref: SecretRef, text: string): JsonObject {
  const { documents, diagnostics } = readYaml(text, { file: '', duplicateKeys: 'last-wins' });
  const vars = documents[0]?.value ?? {};
  if (documents.length <= 1 && isJsonObject(vars) && !diagnostics.some(isError)) return vars;
  throw new MissingInputError(`key "${ref.key ?? ''}" of Secret ${nameOf(ref)} is not a YAML map of variables`);
}

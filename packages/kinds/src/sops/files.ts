import { type Cluster, SECRETS } from '@tenantry/kube';
import {
  ciphertextPaths,
  type Diagnostic,
  errorAt,
  isJsonObject,
  type Json,
  listFirst,
  type SourceLocation,
  startOf,
  summarize,
  textAt,
  type Unit,
  valueAt,
  warningAt,
  type YamlDocument,
} from '@tenantry/model';
import { type InputContext, type Inputs, treeOf } from '@tenantry/pipeline';

const MOST_KEYS_NAMED = 20;
const NO_KEY = 'there is no age key; set TENANTRY_AGE_KEY or TENANTRY_AGE_KEY_FILE';

/** By their paths. Only YAML and JSON have documents. */
export type PlainFiles = ReadonlyMap<string, { content: Buffer; documents: readonly YamlDocument[] }>;

/** `inputs` has the mark, and the reason if there is no `plain`. */
export interface DecryptedFiles<U extends Unit> {
  inputs: Inputs<U>;
  plain?: PlainFiles;
}

/** The one place that asks for decryption, which it never does for a pull request. */
export async function decryptFiles<U extends Unit>(
  inputs: Inputs<U>,
  files: readonly string[],
  { snapshot, renderer, base, cluster }: InputContext,
): Promise<DecryptedFiles<U>> {
  const encrypted = { ...inputs, digestInputs: [...inputs.digestInputs, 'not decrypted'] };
  if (base) return { inputs: encrypted };
  const { team } = inputs.unit;
  const key = team === undefined ? undefined : await readTeamKey(cluster, team);
  const noKey = team === undefined ? NO_KEY : missingTeamKey(team);
  const plain = new Map<string, { content: Buffer; documents: YamlDocument[] }>();
  for (const file of new Set(files)) {
    const result = await renderer.sops.decrypt(treeOf(snapshot, inputs.unit), file, key);
    if (result.status === 'decrypted') {
      plain.set(file, result);
      continue;
    }
    if (result.status === 'no-key' && !cluster) {
      const warnings = [...new Set(files)].map((each) =>
        warningAt(startOf(each), 'not-decrypted', `its values were not decrypted or checked, as ${noKey}`),
      );
      return { inputs: { ...encrypted, diagnostics: [...inputs.diagnostics, ...warnings] } };
    }
    const cause = result.status === 'no-key' ? noKey : result.cause;
    const error = errorAt(startOf(file), 'cannot-decrypt', `cannot decrypt the file: ${cause}`);
    return { inputs: stopped(encrypted, [error], result.status === 'failed' ? 'Failed' : 'Blocked') };
  }
  return { inputs: { ...inputs, digestInputs: [...inputs.digestInputs, 'decrypted'] }, plain };
}

/** Never lasting, as the key is no part of the digest. */
export function stopped<U extends Unit>(
  inputs: Inputs<U>,
  errors: readonly Diagnostic[],
  state: 'Blocked' | 'Failed',
): Inputs<U> {
  const blockingReason = { state, message: summarize(errors), lasting: false };
  return { ...inputs, diagnostics: [...inputs.diagnostics, ...errors], blockingReason };
}

/** Tells a pull request which keys' ciphertext it changes. Nothing if it changes none. */
export function ciphertextWarnings(at: SourceLocation, subject: string, before: Json, after: Json): Diagnostic[] {
  const [old, next] = [ciphertextsOf(before), ciphertextsOf(after)];
  const keys = {
    changed: [...next.keys()].filter((key) => old.has(key) && old.get(key) !== next.get(key)),
    added: [...next.keys()].filter((key) => !old.has(key)),
    removed: [...old.keys()].filter((key) => !next.has(key)),
  };
  const parts = Object.entries(keys).flatMap(([verb, names]) => {
    return names.length > 0 ? `${verb}: ${listFirst(names, MOST_KEYS_NAMED)}` : [];
  });
  const message = `${subject}: values are not decrypted in a preview; ciphertext ${parts.join('; ')}`;
  return parts.length > 0 ? [warningAt(at, 'not-decrypted', message)] : [];
}

function ciphertextsOf(value: Json): Map<string, Json | undefined> {
  return new Map(ciphertextPaths(value).map((path) => [path.join('.'), valueAt(value, ...path)]));
}

const SECRET = 'tenantry-age-key';
/** Nothing else is passed on: an `AGE-PLUGIN-` identity would make sops start a program. */
const IDENTITY = /^AGE-SECRET-KEY-[0-9A-Z-]+$/;

/** The age identities in the team's own Secret, read with its rights. Empty if there are none, or no cluster. */
async function readTeamKey(cluster: Cluster | undefined, team: string): Promise<string> {
  const secret = await cluster?.client.get({ resource: SECRETS, namespace: team, name: SECRET });
  return Object.keys(isJsonObject(secret?.data) ? secret.data : {})
    .flatMap((key) =>
      Buffer.from(textAt(secret, 'data', key) ?? '', 'base64')
        .toString()
        .split('\n'),
    )
    .map((line) => line.trim())
    .filter((line) => IDENTITY.test(line))
    .join('\n');
}

function missingTeamKey(team: string): string {
  return `a team's files are decrypted only with the age key in Secret ${team}/${SECRET}, and none was read`;
}

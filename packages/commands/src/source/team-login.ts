import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isOfHost, parseRemoteUrl, type RepositoryOptions } from '@tenantry/git';
import { type Cluster, SECRETS } from '@tenantry/kube';
import { adminNamespaceOf, decodeText, shellWord, type TeamSource, textAt, UsageError } from '@tenantry/model';
import type { WantedSource } from '@tenantry/pipeline';

/** What Tenantry has for the platform's repository. */
export interface PlatformAccess extends Pick<RepositoryOptions, 'network' | 'token' | 'verify'> {
  /** Undefined for files that have no remote. */
  url: string | undefined;
}

type Login = Pick<RepositoryOptions, 'token' | 'username' | 'env'>;

/** No setting, key or agent of this machine counts. */
const SSH_OPTIONS = [
  'BatchMode=yes',
  'StrictHostKeyChecking=yes',
  'GlobalKnownHostsFile=/dev/null',
  'IdentitiesOnly=yes',
  'IdentityAgent=none',
  'PreferredAuthentications=publickey',
];

/** For a source with no Secret. Tenantry's own credentials go to the host of the platform's repository, and no other. */
export function platformLoginFor({ repo, isAnonymous }: WantedSource, { url, token }: PlatformAccess): Login {
  if (!isAnonymous && url !== undefined && isOfHost(url, repo)) {
    const { username, password } = parseRemoteUrl(url);
    return { username, token: password ?? token };
  }
  if (parseRemoteUrl(repo).transport === 'http') return {};
  throw new UsageError(
    `${repo} is not on the platform's host, so it gets none of Tenantry's SSH keys; add a secretRef, or use https://`,
  );
}

/** An SSH key is written to `directory`, as ssh takes it only from a file. */
export async function secretLoginFor(source: TeamSource, { client }: Cluster, directory: string): Promise<Login> {
  const [namespace, name = ''] = [adminNamespaceOf(source.team), source.secretName];
  const secret = await client.get({ resource: SECRETS, namespace, name });
  const isHttp = parseRemoteUrl(source.repo).transport === 'http';
  const keys = isHttp ? 'username and password' : 'identity and known_hosts';
  if (!secret) throw new UsageError(`there is no Secret ${namespace}/${name}; create it, with the keys ${keys}`);
  const optional = (key: string): string | undefined =>
    decodeText(Buffer.from(textAt(secret, 'data', key) ?? '', 'base64'))
      ?.replaceAll('\r\n', '\n')
      .trim() || undefined;
  function required(key: string): string {
    const value = optional(key);
    if (value === undefined)
      throw new UsageError(`the Secret ${namespace}/${name} has no key "${key}"; give it ${keys}`);
    return value;
  }
  if (isHttp) return { username: optional('username'), token: required('password') };

  await mkdir(directory, { recursive: true, mode: 0o700 });
  const options = [...SSH_OPTIONS];
  for (const [option, key] of Object.entries({ IdentityFile: 'identity', UserKnownHostsFile: 'known_hosts' })) {
    await writeFile(join(directory, key), `${required(key)}\n`, { mode: 0o600 });
    options.push(`${option}="${join(directory, key).replaceAll('%', '%%')}"`);
  }
  const ssh = ['ssh', '-F', '/dev/null', ...options.flatMap((option) => ['-o', option])].map(shellWord).join(' ');
  const unconfigured = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
  return { env: { PATH: process.env.PATH, ...unconfigured, GIT_SSH_COMMAND: ssh } };
}

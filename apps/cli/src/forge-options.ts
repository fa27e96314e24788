import type { ForgeCredentials, ForgeName } from '@tenantry/forge';
import type { Author } from '@tenantry/git';
import { UsageError } from '@tenantry/model';
import { InvalidArgumentError, type Option } from 'commander';
import { flag } from './options.ts';
import { readSecret } from './secrets.ts';

export interface ForgeOptions {
  forge?: ForgeName;
  forgeUrl?: string;
  gitAuthor?: Author;
}

export function forgeOptions(): Option[] {
  // Spelled out, so that --help does not load the forges' clients.
  const names: ForgeName[] = ['gitea', 'github', 'gitlab'];
  return [
    flag('--forge <name>', 'the kind of forge; without it, found from the repository').choices(names),
    flag('--forge-url <url>', "the forge's address; without it, found from the repository"),
  ];
}

export function gitAuthorOption(): Option {
  const description = 'the author of Tenantry\'s commits, as "Name <email>"; without it, the forge\'s account';
  return flag('--git-author <author>', description).argParser((text): Author => {
    const [, name, email] = /^\s*([^<>]*[^<>\s])\s*<([^<>\s]+@[^<>\s]+)>\s*$/.exec(text) ?? [];
    if (!name || !email) throw new InvalidArgumentError('Give a name and an address, such as "Bot <bot@example.org>".');
    return { name, email };
  });
}

export function readSigningKey(env: NodeJS.ProcessEnv): string | undefined {
  const key = readSecret(env, 'TENANTRY_SIGNING_KEY');
  if (key === undefined || /^-----BEGIN [A-Z ]*PRIVATE KEY/.test(key)) return key;
  throw new UsageError('TENANTRY_SIGNING_KEY is neither a private SSH key nor an armored OpenPGP one');
}

/** Undefined when none are set. */
export function forgeCredentials(env: NodeJS.ProcessEnv): ForgeCredentials | undefined {
  const token = readSecret(env, 'TENANTRY_FORGE_TOKEN');
  const appId = env.TENANTRY_GITHUB_APP_ID?.trim();
  const privateKey = readSecret(env, 'TENANTRY_GITHUB_APP_KEY');
  if (!appId && !privateKey) return token === undefined ? undefined : { token };
  if (!appId || !privateKey) {
    throw new UsageError('a GitHub App needs both TENANTRY_GITHUB_APP_ID and TENANTRY_GITHUB_APP_KEY');
  }
  if (token) throw new UsageError('both TENANTRY_FORGE_TOKEN and a GitHub App are set; set only one');
  return { appId, privateKey };
}

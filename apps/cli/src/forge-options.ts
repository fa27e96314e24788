import type { ForgeName } from '@tenantry/forge';
import { UsageError } from '@tenantry/model';
import type { Option } from 'commander';
import { flag } from './options.ts';
import { readSecret } from './secrets.ts';

export interface ForgeOptions {
  forge?: ForgeName;
  forgeUrl?: string;
}

export function forgeOptions(): Option[] {
  // Spelled out, so that --help does not load the forges' clients.
  const names: ForgeName[] = ['gitea', 'github', 'gitlab'];
  return [
    flag('--forge <name>', 'the kind of forge; without it, found from the repository').choices(names),
    flag('--forge-url <url>', "the forge's address; without it, found from the repository"),
  ];
}

/** Undefined when none are set. */
export function forgeCredentials(
  env: NodeJS.ProcessEnv,
): { token: string } | { appId: string; privateKey: string } | undefined {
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

import { spawn } from 'node:child_process';
import { messageOf, textAt, UnreachableError, UsageError } from '@tenantry/model';
import type { Exec } from './kubeconfig-schema.ts';
import type { Access, Environment } from './kubeconfig.ts';

/** Long enough to log in through a browser. */
const PLUGIN_TIMEOUT_MS = 180_000;

export interface PluginCredentials {
  headers: { Authorization?: string };
  cert?: string;
  key?: string;
}

/** Keeps what it obtained until that expires. */
export type AuthPlugin = () => Promise<PluginCredentials>;

/** Imports single modules of the client library, whose `KubeConfig` would load every generated API class. */
export async function loadAuthPlugin(access: Access, env: Environment, ca?: string): Promise<AuthPlugin | undefined> {
  const { exec, 'auth-provider': provider } = access.user;
  if (exec) return execPlugin(exec, { ...env, KUBERNETES_EXEC_INFO: execInfo(exec, access, ca) });
  if (!provider) return undefined;
  if (provider.name === 'oidc') return oidcPlugin(provider.config ?? {});
  throw new UsageError(`the kubeconfig's auth-provider "${provider.name}" is not supported; use an exec plugin`);
}

async function execPlugin(exec: Exec, inherited: Environment): Promise<AuthPlugin> {
  const { ExecAuth } = await import('@kubernetes/client-node/dist/exec_auth.js');
  const env = { ...inherited, ...Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value])) };
  // Left to itself, the library would wait for ever, with an open standard input.
  const execFn = (): unknown =>
    spawn(exec.command, exec.args ?? [], { env, stdio: ['ignore', 'pipe', 'pipe'], timeout: PLUGIN_TIMEOUT_MS });
  const auth = new ExecAuth();
  Object.assign(auth, { execFn });

  return async () => {
    const credentials: PluginCredentials = { headers: {} };
    await auth.applyAuthentication({ name: 'user', exec }, credentials).catch((error: unknown) => {
      throw new UnreachableError(`the kubeconfig's credential plugin ${exec.command} ${execFailure(error, exec)}`);
    });
    return credentials;
  };
}

function execFailure(error: unknown, { installHint = 'install it or add it to PATH' }: Exec): string {
  if (textAt(error, 'code') === 'ENOENT') return `was not found; ${installHint.trim()}`;
  // These messages would quote the plugin's output.
  if (error instanceof SyntaxError || error instanceof TypeError) return 'did not print an ExecCredential';
  return `failed: ${messageOf(error).trim().slice(-500) || 'it gave no reason, or took too long'}`;
}

function execInfo(exec: Exec, { server, cluster }: Access, ca: string | undefined): string {
  const details = {
    server,
    'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
    'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'],
    'tls-server-name': cluster['tls-server-name'],
    'proxy-url': cluster['proxy-url'],
    config: cluster.extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension,
  };
  return JSON.stringify({
    apiVersion: exec.apiVersion ?? 'client.authentication.k8s.io/v1',
    kind: 'ExecCredential',
    spec: { interactive: false, cluster: exec.provideClusterInfo ? details : undefined },
  });
}

async function oidcPlugin(config: Record<string, string>): Promise<AuthPlugin> {
  const { OpenIDConnectAuth } = await import('@kubernetes/client-node/dist/oidc_auth.js');
  const auth = new OpenIDConnectAuth();
  return async () => {
    const credentials: PluginCredentials = { headers: {} };
    const user = { name: 'user', authProvider: { name: 'oidc', config } };
    await auth.applyAuthentication(user, credentials).catch((error: unknown) => {
      const cause = error instanceof SyntaxError ? 'it is malformed' : messageOf(error);
      throw new UnreachableError(`the kubeconfig's OIDC token cannot be renewed: ${cause}; log in again`);
    });
    return credentials;
  };
}

import { spawn } from 'node:child_process';
import { type Environment, messageOf, textAt, UnreachableError } from '@tenantry/model';
import type { Exec } from './kubeconfig-schema.ts';
import type { Access } from './kubeconfig.ts';

/** Long enough to log in through a browser. */
const PLUGIN_TIMEOUT_MS = 180_000;

export interface PluginCredentials {
  headers: { Authorization?: string };
  cert?: string;
  key?: string;
}

/** Keeps what it obtained until that expires. */
export type AuthPlugin = () => Promise<PluginCredentials>;

export async function execPlugin(exec: Exec, access: Access, inherited: Environment, ca?: string): Promise<AuthPlugin> {
  // The library's `KubeConfig` would load every generated API class; this module loads nothing else.
  const { ExecAuth } = await import('@kubernetes/client-node/dist/exec_auth.js');
  const stated = Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value]));
  const env = { ...inherited, ...stated, KUBERNETES_EXEC_INFO: execInfo(exec, access, ca) };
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

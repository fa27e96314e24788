import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import { type Environment, textAt, UnreachableError, valueAt } from '@tenantry/model';
import { parseObject } from './errors.ts';
import type { Exec } from './kubeconfig-schema.ts';
import type { Access } from './kubeconfig.ts';

/** Long enough to log in through a browser. */
const TIMEOUT_MS = 180_000;

export interface PluginCredentials {
  token?: string;
  cert?: string;
  key?: string;
}

/** Keeps what it obtained until that expires. */
export type AuthPlugin = () => Promise<PluginCredentials>;

/** As in kubectl, the plugin writes to our standard error, and reads our standard input if that is a terminal. */
export function execPlugin(exec: Exec, access: Access, inherited: Environment, ca?: string): AuthPlugin {
  const failure = (cause: string): Error =>
    new UnreachableError(`the kubeconfig's credential plugin ${exec.command} ${cause}`);
  let cached: { credentials: PluginCredentials; expires: number } | undefined;

  async function run(): Promise<string> {
    const interactive = exec.interactiveMode !== 'Never' && isatty(0);
    if (exec.interactiveMode === 'Always' && !interactive) throw failure('needs a terminal; log in from one first');
    const stated = Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value]));
    const child = spawn(exec.command, exec.args ?? [], {
      env: { ...inherited, ...stated, KUBERNETES_EXEC_INFO: execInfo(exec, access, ca, interactive) },
      stdio: interactive ? ['inherit', 'pipe', 'inherit'] : ['ignore', 'pipe', 'pipe'],
    });
    const late = new AbortController();
    // A wrapper's own child can keep the pipes open after the wrapper has been killed.
    const timer = interactive
      ? undefined
      : setTimeout(() => {
          late.abort();
          child.kill('SIGKILL');
          for (const pipe of [child.stdout, child.stderr]) pipe?.destroy();
        }, TIMEOUT_MS);
    // A service's status and notifications need the cause too.
    let complaint = '';
    child.stderr?.setEncoding('utf8').on('data', (chunk: string) => {
      process.stderr.write(chunk);
      complaint = (complaint + chunk).slice(-500);
    });
    const [output] = await Promise.all([child.stdout && text(child.stdout), once(child, 'close')])
      .catch((error: unknown) => {
        if (late.signal.aborted) throw failure('took too long');
        const code = textAt(error, 'code') ?? 'unknown cause';
        const hint = exec.installHint?.trim() ?? 'install it or add it to PATH';
        throw failure(code === 'ENOENT' ? `was not found; ${hint}` : `cannot be started (${code})`);
      })
      .finally(() => clearTimeout(timer));
    if (late.signal.aborted) throw failure('took too long');
    if (child.exitCode !== 0) throw failure(`failed: ${complaint.trim() || `exit code ${child.exitCode ?? 'none'}`}`);
    return output ?? '';
  }

  return async () => {
    if (cached && Date.now() < cached.expires) return cached.credentials;
    const status = valueAt(parseObject(await run()), 'status');
    const [token, cert, key] = ['token', 'clientCertificateData', 'clientKeyData'].map((name) => textAt(status, name));
    if (!token && !cert) throw failure('did not print an ExecCredential');
    const expires = Date.parse(textAt(status, 'expirationTimestamp') ?? '') || Infinity;
    cached = { credentials: { token, cert, key }, expires };
    return cached.credentials;
  };
}

function execInfo(exec: Exec, { server, cluster }: Access, ca: string | undefined, interactive: boolean): string {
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
    spec: { interactive, cluster: exec.provideClusterInfo ? details : undefined },
  });
}

import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const BUNDLE = fileURLToPath(new URL('../../../../dist/tenantry.js', import.meta.url));

export interface RunOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
}

export interface Run {
  code: number | null;
  stdout: string;
  stderr: string;
  /** Standard output, parsed. Undefined when it is not one JSON document. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any
  json: any;
}

/** Runs the built bundle to its end. */
export function tenantry(args: readonly string[], options: RunOptions = {}): Promise<Run> {
  return finished(startTenantry(args, options));
}

/** The developer's own settings and cluster are left out, so that no test can reach them. */
export function startTenantry(args: readonly string[], { cwd, env }: RunOptions = {}): ChildProcessWithoutNullStreams {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(TENANTRY_|KUBERNETES_|NODE_EXTRA_CA_CERTS$|FORCE_COLOR$|NO_COLOR$)/.test(name),
  );
  return spawn(process.execPath, [BUNDLE, ...args], {
    cwd,
    env: { ...Object.fromEntries(inherited), KUBECONFIG: '/nonexistent/kubeconfig', ...env },
  });
}

export function finished(child: ChildProcessWithoutNullStreams): Promise<Run> {
  let stdout = '';
  let stderr = '';
  child.stdout.setEncoding('utf8').on('data', (text: string) => (stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr += text));
  return new Promise((resolve, reject) => {
    child.on('error', reject);
    child.on('close', (code) => resolve({ code, stdout, stderr, json: parseIfJson(stdout) }));
  });
}

function parseIfJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

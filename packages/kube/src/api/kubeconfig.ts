import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { isIPv6 } from 'node:net';
import { delimiter, dirname, join, resolve, sep } from 'node:path';
import { didYouMean, type Environment, textAt, UnreachableError, UsageError } from '@tenantry/model';
import { parseDocument } from 'yaml';
import { type Cluster, Kubeconfig, type User } from './kubeconfig-schema.ts';

export const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

export interface ClusterChoice {
  kubeconfig?: string;
  context?: string;
  env: Environment;
}

/** One cluster and the user to be there. File names are absolute. */
export interface Access {
  /** Absent in a pod that uses its service account. */
  context?: string;
  server: string;
  cluster: Cluster;
  user: User;
  /** For credentials that their source rotates. The server stays the same. */
  renew?: () => Promise<Access>;
}

/** Chooses as kubectl does, but never falls back to `localhost:8080`. */
export async function findAccess(choice: ClusterChoice, serviceAccount = SERVICE_ACCOUNT): Promise<Access> {
  const { files, configs } = await readKubeconfigs(choice);
  const context = [choice.context, ...configs.map((config) => config['current-context'])].find(Boolean);
  if (context) return accessOf(context, configs, files);

  const inCluster = choice.kubeconfig ? undefined : inClusterAccess(choice.env, serviceAccount);
  if (inCluster) return inCluster;
  if (files.length > 0) {
    throw new UnreachableError(`no cluster is chosen: ${files.join(', ')} sets no current-context; pass --context`);
  }
  const candidates = candidateFiles(choice);
  const searched = candidates.length > 0 ? ` at ${candidates.join(', ')}` : '';
  throw new UnreachableError(
    `no cluster is configured: there is no kubeconfig${searched}; pass --kubeconfig or set KUBECONFIG`,
  );
}

export async function readKubeconfigs(choice: ClusterChoice): Promise<{ files: string[]; configs: Kubeconfig[] }> {
  const files = candidateFiles(choice).filter((file) => choice.kubeconfig || existsSync(file));
  return { files, configs: await Promise.all(files.map(readKubeconfig)) };
}

export function candidateFiles({ kubeconfig, env }: ClusterChoice): string[] {
  if (kubeconfig) return [kubeconfig];
  if (env.KUBECONFIG) return env.KUBECONFIG.split(delimiter).filter(Boolean);
  const home = env.HOME ?? env.USERPROFILE;
  return home ? [join(home, '.kube', 'config')] : [];
}

export function accessOf(name: string, configs: Kubeconfig[], files: string[]): Access {
  const where = files.length > 0 ? files.join(', ') : 'any kubeconfig, as none was found';
  const contexts = configs.flatMap((config) => config.contexts ?? []);
  const context = named('context', name, contexts, where).context;
  if (!context?.cluster) throw new UsageError(`context "${name}" in ${where} names no cluster`);

  const clusters = configs.flatMap((config) => config.clusters ?? []);
  const users = configs.flatMap((config) => config.users ?? []);
  const cluster: Cluster = named('cluster', context.cluster, clusters, where).cluster ?? {};
  const user = context.user ? named('user', context.user, users, where).user : undefined;
  const server = serverUrl(cluster.server ?? '');
  if (!server) {
    throw new UsageError(`cluster "${context.cluster}" in ${where} needs a server such as https://example.org:6443`);
  }
  return { context: name, server, cluster, user: user ?? {} };
}

function named<Entry extends { name: string }>(what: string, name: string, entries: Entry[], where: string): Entry {
  const entry = entries.find((candidate) => candidate.name === name);
  if (entry) return entry;
  const names = [...new Set(entries.map((candidate) => candidate.name))];
  const hint = didYouMean(name, names) || (names.length > 0 ? `; there are: ${names.slice(0, 10).join(', ')}` : '');
  throw new UsageError(`${what} "${name}" does not exist in ${where}${hint}`);
}

/** Without credentials or a final slash, so that it can be shown and extended. */
export function serverUrl(server: string): string | undefined {
  const text = server.includes('://') ? server : `https://${server}`;
  if (!/^https?:/i.test(text) || !URL.canParse(text)) return undefined;
  const { origin, pathname } = new URL(text);
  return origin + pathname.replace(/\/+$/, '');
}

function inClusterAccess(env: Environment, directory: string): Access | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  const tokenFile = join(directory, 'token');
  if (!host || !port || !existsSync(tokenFile)) return undefined;
  return {
    server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
    cluster: { 'certificate-authority': join(directory, 'ca.crt') },
    user: { tokenFile },
  };
}

export async function readKubeconfig(file: string): Promise<Kubeconfig> {
  const text = await readFile(file, 'utf8').catch((error: unknown) => {
    const code = textAt(error, 'code');
    throw new UsageError(
      `kubeconfig ${file} ${code === 'ENOENT' ? 'does not exist' : `cannot be read (${code ?? 'unknown cause'})`}`,
    );
  });
  const config = parseKubeconfig(text, file);
  resolveFileNames(config, dirname(file));
  return config;
}

/** Errors give a place and never the text there, which may be a credential. */
export function parseKubeconfig(text: string, file: string): Kubeconfig {
  const document = parseDocument(text, { merge: true, uniqueKeys: false, logLevel: 'error' });
  const [syntaxError] = document.errors;
  if (syntaxError) throw new UsageError(`kubeconfig ${file}:${syntaxError.linePos?.[0].line ?? 1} is not valid YAML`);

  let content: unknown;
  try {
    content = document.toJS();
  } catch {
    throw new UsageError(`kubeconfig ${file} is not valid YAML: an alias cannot be resolved`);
  }
  const parsed = Kubeconfig.safeParse(content ?? {});
  if (!parsed.success) {
    const field = parsed.error.issues[0]?.path.join('.');
    const cause = field ? `${field} is missing or has the wrong type` : 'it is not a map';
    throw new UsageError(`${file} is not a valid kubeconfig: ${cause}`);
  }
  return parsed.data;
}

function resolveFileNames({ clusters = [], users = [] }: Kubeconfig, directory: string): void {
  for (const { cluster } of clusters) {
    if (cluster) cluster['certificate-authority'] &&= resolve(directory, cluster['certificate-authority']);
  }
  for (const { user } of users) {
    if (!user) continue;
    for (const key of ['tokenFile', 'client-certificate', 'client-key'] as const) {
      user[key] &&= resolve(directory, user[key]);
    }
    if (user.exec?.command.includes(sep)) user.exec.command = resolve(directory, user.exec.command);
  }
}

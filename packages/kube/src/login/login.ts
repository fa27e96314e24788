import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { rootCertificates } from 'node:tls';
import { UsageError } from '@tenantry/model';
import type { Network } from '@tenantry/net';
import type { Cluster, Kubeconfig } from '../api/kubeconfig-schema.ts';
import { candidateFiles, type ClusterChoice, findAccess, readKubeconfig, serverUrl } from '../api/kubeconfig.ts';
import { KubeconfigFile } from './kubeconfig-file.ts';
import { type OAuthServer, requestToken, revokeToken } from './oauth.ts';

export interface LogoutOptions extends ClusterChoice {
  network: Network;
}

export interface LoginOptions extends LogoutOptions {
  /** Without it, the server of the chosen context. */
  server?: string;
  username: string;
  password: string;
  /** Kept in the kubeconfig for a cluster that is new to it. */
  caFile?: string;
}

/** Gets a token from OpenShift's OAuth server, and makes a context with it the current one. Names follow `oc`'s. */
export async function logIn(options: LoginOptions): Promise<{ context: string; file: string }> {
  const { username, password, caFile, network } = options;
  const server = serverUrl(options.server ?? (await findAccess(options)).server);
  if (!server) throw new UsageError('give the server as a URL, such as https://api.example.org:6443');
  const configs = await readAll(options);
  const path = configs[0]?.path ?? candidateFiles(options)[0];
  if (path === undefined) throw new UsageError('there is no place for a kubeconfig; pass --kubeconfig');

  const clusters = configs.flatMap(({ config }) => config.clusters ?? []);
  const known = clusters.find(({ cluster }) => serverUrl(cluster?.server ?? '') === server);
  const token = await requestToken(await oauthServerOf(server, known?.cluster ?? {}, network), username, password);

  const file = await KubeconfigFile.open(path);
  let cluster = known?.name ?? new URL(server).host.replaceAll('.', '-');
  // Another server may have this name, also in an earlier file, and must not be given the token.
  if (!known || clusters.find(({ name }) => name === cluster) !== known) {
    while (clusters.some(({ name }) => name === cluster)) cluster += '-2';
    const ca = caFile && (await readFile(caFile)).toString('base64');
    file.put('cluster', cluster, known?.cluster ?? { server, 'certificate-authority-data': ca });
  }
  const [user, context] = [`${username}/${cluster}`, `default/${cluster}/${username}`];
  file.put('user', user, { token });
  file.put('context', context, { cluster, user, namespace: 'default' });
  file.use(context);
  await file.save();
  return { context, file: path };
}

/** Revokes the chosen context's token, and then takes it out of every kubeconfig that has it. */
export async function logOut(options: LogoutOptions): Promise<{ server: string }> {
  const { server, cluster, user } = await findAccess(options);
  if (!user.token) throw new UsageError(`the context for ${server} has no token, so there is nothing to log out of`);
  await revokeToken(await oauthServerOf(server, cluster, options.network), user.token);

  for (const { path, config } of await readAll(options)) {
    const holders = config.users?.filter((entry) => entry.user?.token === user.token) ?? [];
    if (holders.length === 0) continue;
    const file = await KubeconfigFile.open(path);
    for (const { name } of holders) file.forgetToken(name);
    await file.save();
  }
  return { server };
}

function readAll(choice: ClusterChoice): Promise<{ path: string; config: Kubeconfig }[]> {
  const paths = candidateFiles(choice).filter((path) => existsSync(path));
  return Promise.all(paths.map(async (path) => ({ path, config: await readKubeconfig(path) })));
}

/** The OAuth server stands behind the router, whose certificate is often from another authority than the API's. */
async function oauthServerOf(server: string, cluster: Cluster, network: Network): Promise<OAuthServer> {
  const { 'certificate-authority': file, 'certificate-authority-data': data } = cluster;
  const own = data ? Buffer.from(data, 'base64').toString() : file && (await readFile(file, 'utf8'));
  const dispatcher = network.dispatcher({
    ca: [...(network.ca ?? rootCertificates), ...(own ? [own] : [])].join('\n'),
    rejectUnauthorized: cluster['insecure-skip-tls-verify'] !== true,
    proxyUrl: cluster['proxy-url'],
  });
  return { server, dispatcher };
}

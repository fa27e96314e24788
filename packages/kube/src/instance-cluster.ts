import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import {
  type KubeObject,
  listAt,
  messageOf,
  SYSTEM_NAMESPACE,
  textAt,
  UnreachableError,
  UsageError,
} from '@tenantry/model';
import { FIELD_MANAGER } from './api/client.ts';
import { connectCluster, type ConnectOptions } from './api/connect.ts';
import {
  type Access,
  accessOf,
  findAccess,
  parseKubeconfig,
  readKubeconfigs,
  SERVICE_ACCOUNT,
} from './api/kubeconfig.ts';
import { type Cluster, openCluster } from './cluster.ts';
import { SECRETS } from './resources.ts';

/** Requests to the instance's cluster wait for this, and among them are the renewals of its Lease. */
const RENEWAL_TIMEOUT_MS = 2000;
const FIRST_READ_TIMEOUT_MS = 15_000;
/** These would run a program or read a file where Tenantry runs, and send the result to the Secret's server. */
const LOCAL_FIELDS = [
  'exec',
  'auth-provider',
  'tokenFile',
  'client-certificate',
  'client-key',
  'certificate-authority',
];

export interface InstanceClusterOptions extends ConnectOptions {
  /** Its Secret is gone, is refused, or names another server. The connection is of no further use. */
  onWithdrawn?: () => void;
}

/**
 * The cluster of an instance: the kubeconfig context of that name, or else the Secret `NAME-kubeconfig`. That lies in
 * the cluster that the options choose, and is read again whenever credentials are.
 */
export async function openInstanceCluster(instance: string, options: InstanceClusterOptions): Promise<Cluster> {
  const { files, configs } = await readKubeconfigs(options);
  if (configs.some(({ contexts }) => contexts?.some(({ name }) => name === instance)))
    return openCluster(options, accessOf(instance, configs, files));

  const name = `${instance}-kubeconfig`;
  const missing = `there is no kubeconfig context "${instance}"`;
  const home = await findAccess(options).catch((error: unknown) => {
    throw new UsageError(`${missing}, and no cluster in which to look for the Secret ${name} (${messageOf(error)})`);
  });
  const namespace = home.context
    ? SYSTEM_NAMESPACE
    : (await readFile(join(SERVICE_ACCOUNT, 'namespace'), 'utf8')).trim();
  const place = `Secret ${namespace}/${name}`;

  async function read(timeoutMs: number): Promise<Access> {
    const client = await connectCluster({ env: options.env, network: options.network, timeoutMs }, home);
    const secret = await client.get({ resource: SECRETS, namespace, name }).finally(() => client.close());
    if (!secret) throw new UsageError(`${missing} and no ${place}; add one of them`);
    return accessIn(secret, place);
  }

  let latest = await read(FIRST_READ_TIMEOUT_MS).catch((error: unknown) => {
    if (error instanceof UsageError) throw error;
    throw new UnreachableError(`${missing}, and the ${place} cannot be read: ${messageOf(error)}`);
  });
  const { server } = latest;
  async function renew(): Promise<Access> {
    try {
      const next = await read(RENEWAL_TIMEOUT_MS);
      if (next.server !== server) throw new UsageError(`the ${place} now names another server`);
      latest = next;
    } catch (error) {
      // An outage of the cluster that holds the Secret is not to become one of this cluster.
      if (!(error instanceof UsageError)) return { ...latest, renew };
      options.onWithdrawn?.();
      throw new UnreachableError(error.message);
    }
    return { ...latest, renew };
  }
  return openCluster(options, { ...latest, renew });
}

function accessIn(secret: KubeObject, place: string): Access {
  if (listAt(secret, 'metadata', 'managedFields').some((entry) => textAt(entry, 'manager') === FIELD_MANAGER)) {
    throw new UsageError(
      `the ${place} was written by Tenantry, and a cluster's credentials never come from git; create it another way`,
    );
  }
  const value = textAt(secret, 'data', 'value');
  if (!value) throw new UsageError(`the ${place} has no key "value"; put the kubeconfig there`);
  const config = parseKubeconfig(Buffer.from(value, 'base64').toString(), place);
  const [only, second] = config.contexts ?? [];
  const context = config['current-context'] ?? (second ? undefined : only?.name);
  if (context === undefined) throw new UsageError(`the kubeconfig in the ${place} sets no current-context`);

  const access = accessOf(context, [config], [`the ${place}`]);
  const settings: Record<string, unknown> = { ...access.cluster, ...access.user };
  const local = LOCAL_FIELDS.find((field) => settings[field] !== undefined);
  if (local) {
    throw new UsageError(
      `the kubeconfig in the ${place} sets "${local}", but may name no program or file; give a token or certificate data, or use a kubeconfig context`,
    );
  }
  if (!access.server.startsWith('https:')) throw new UsageError(`the server in the ${place} must be https`);
  return access;
}

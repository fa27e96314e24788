import assert from 'node:assert';
import { toolPath } from '@tenantry/toolchain';
import { successfulBody } from '../api-response.ts';
import { freePort } from '../ports.ts';
import type { SandboxProcess } from '../process.ts';
import type { ServerHome } from '../server-home.ts';
import type { ClusterFiles } from './files.ts';
import type { ClusterRequest } from './request.ts';

/** No workload controllers: no pod can run here, and they would overwrite the status that a test writes. */
const controllers = [
  'clusterrole-aggregation',
  'garbagecollector',
  'namespace',
  'pv-protection',
  'pvc-protection',
  'resourcequota',
  'root-ca-cert-publisher',
  'serviceaccount',
  'serviceaccount-token',
];

/** The API server is ready before it has made these. */
const madeAtStartUp = ['default/services/kubernetes', 'kube-node-lease', 'kube-public'].map(
  (path) => `/api/v1/namespaces/${path}`,
);

/** Collecting garbage less often trades memory for start-up time. */
const env = { GOGC: '400', GOMEMLIMIT: '1500MiB', GOMAXPROCS: process.env.GOMAXPROCS };

type Flags = Record<string, string | number | boolean>;

export function flags(values: Flags): string[] {
  return Object.entries(values).map(([name, value]) => `--${name}=${String(value)}`);
}

/** Returns the URL for clients. */
export async function startEtcd(home: ServerHome): Promise<string> {
  const url = `http://127.0.0.1:${await freePort()}`;
  const args = flags({
    'data-dir': 'etcd',
    'listen-client-urls': url,
    'advertise-client-urls': url,
    'listen-peer-urls': `http://127.0.0.1:${await freePort()}`,
    'unsafe-no-fsync': true,
    // A lone member still waits for an election.
    'heartbeat-interval': 50,
    'election-timeout': 250,
  });
  const etcd = home.start(toolPath('etcd'), args, { env });
  await etcd.waitUntil(() => assert.match(etcd.output(), /ready to serve client requests/));
  return url;
}

export async function startApiServer(
  home: ServerHome,
  { files, etcdUrl, port, request }: { files: ClusterFiles; etcdUrl: string; port: number; request: ClusterRequest },
  overrides: Flags = {},
): Promise<SandboxProcess> {
  const args = flags({
    'etcd-servers': etcdUrl,
    'cert-dir': home.dir,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'secure-port': port,
    'service-account-key-file': files.signingKey,
    'service-account-signing-key-file': files.signingKey,
    'service-account-issuer': 'https://kubernetes.default.svc',
    'token-auth-file': files.tokenFile,
    'authorization-mode': 'RBAC',
    'service-cluster-ip-range': '10.0.0.0/16',
    'endpoint-reconciler-type': 'none',
    'audit-policy-file': files.auditPolicy,
    'audit-log-path': files.auditLog,
    'audit-log-mode': 'blocking-strict',
    'audit-log-maxsize': 10_000,
    profiling: false,
    ...overrides,
  });
  const apiServer = home.start(toolPath('kube-apiserver'), args, { env });
  await apiServer.waitUntil(async () => {
    for (const path of ['/readyz', ...madeAtStartUp]) successfulBody(await request('GET', path), path);
  });
  return apiServer;
}

export async function startControllers(
  home: ServerHome,
  files: ClusterFiles,
  request: ClusterRequest,
  overrides: Flags = {},
): Promise<SandboxProcess> {
  const args = flags({
    kubeconfig: files.kubeconfig,
    controllers: controllers.join(','),
    'secure-port': 0,
    'leader-elect': false,
    'service-account-private-key-file': files.signingKey,
    'root-ca-file': files.caFile,
    'kube-api-qps': 1000,
    'kube-api-burst': 2000,
    ...overrides,
  });
  const manager = home.start(toolPath('kube-controller-manager'), args, { env });
  await manager.waitUntil(async () => {
    successfulBody(await request('GET', '/api/v1/namespaces/default/serviceaccounts/default'), 'default account');
    const adminRole = await request('GET', '/apis/rbac.authorization.k8s.io/v1/clusterroles/admin');
    assert(adminRole.text.includes('"pods/log"'), 'roles are not aggregated yet');
  });
  return manager;
}

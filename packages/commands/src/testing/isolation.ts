import { textOf, type useBench } from './bench.ts';

export const RBAC = 'rbac.authorization.k8s.io';
export const LEVEL = 'pod-security.kubernetes.io/enforce';
export const NODE_DISK = { volumes: [{ name: 'a', hostPath: { path: '/' } }] };

export const object = (apiVersion, kind, name, rest = {}, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  ...rest,
});

export const podSpec = (spec = {}, container = {}) => ({
  containers: [{ name: 'a', image: 'a', ...container }],
  ...spec,
});

export const pod = (name, spec?, metadata?) => object('v1', 'Pod', name, { spec: podSpec(spec) }, metadata);

export const cronJob = (name, spec, metadata?) => {
  const jobTemplate = { spec: { template: { spec: podSpec({ restartPolicy: 'Never', ...spec }) } } };
  return object('batch/v1', 'CronJob', name, { spec: { schedule: '@daily', jobTemplate } }, metadata);
};

export const binding = (name, role, subject, metadata?) => {
  const rest = { roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: role }, subjects: [subject] };
  return object(`${RBAC}/v1`, metadata?.namespace ? 'RoleBinding' : 'ClusterRoleBinding', name, rest, metadata);
};

/** Reaches the cluster past Tenantry. */
export function asAdminOf(bench: ReturnType<typeof useBench>) {
  const get = (path) => bench.sandbox.get(path);
  const create = (objects, ...flags) =>
    bench.sandbox.kubectl(['create', '-f', '-', ...flags], { input: textOf(objects) });
  const levelOf = async (name) => (await get(`/api/v1/namespaces/${name}`)).metadata.labels[LEVEL];
  return { get, create, levelOf };
}

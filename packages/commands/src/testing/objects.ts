export function namespace(name: string) {
  return { apiVersion: 'v1', kind: 'Namespace', metadata: { name } };
}

export function configMap(name: string, data: object = { a: '1' }, metadata: object = {}) {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace: 'default', ...metadata }, data };
}

export function configMapPath(name: string, inNamespace = 'default') {
  return `/api/v1/namespaces/${inNamespace}/configmaps/${name}`;
}

export function volumeClaim(name: string, metadata: object = {}) {
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  return {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name, namespace: 'default', ...metadata },
    spec,
  };
}

export function volumeClaimPath(name: string, inNamespace = 'default') {
  return `/api/v1/namespaces/${inNamespace}/persistentvolumeclaims/${name}`;
}

export function deployment(name: string, spec: object = {}, container: object = {}, metadata: object = {}) {
  const template = {
    metadata: { labels: { app: name } },
    spec: { containers: [{ name: 'web', image: 'web:1', ...container }] },
  };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace: 'default', ...metadata },
    spec: { selector: { matchLabels: { app: name } }, template, ...spec },
  };
}

export function deploymentPath(name: string) {
  return `/apis/apps/v1/namespaces/default/deployments/${name}`;
}

export function crd(
  kind: string,
  group: string,
  spec: object = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  };
}

export function tenant(name: string, spec: object = {}, annotations?: object) {
  return { apiVersion: 'miscscripts.pnnl.gov/v1beta1', kind: 'TenantNamespace', metadata: { name, annotations }, spec };
}

export function flavor(name: string, spec: object = {}) {
  return { apiVersion: 'miscscripts.pnnl.gov/v1beta1', kind: 'TenantNamespaceFlavor', metadata: { name }, spec };
}

/** Registered, and served by nothing: its group's discovery fails as it does when an extension server is down. */
export function deadApiService(group: string) {
  const spec = {
    group,
    version: 'v1',
    groupPriorityMinimum: 100,
    versionPriority: 100,
    insecureSkipTLSVerify: true,
    service: { namespace: 'default', name: 'absent' },
  };
  return { apiVersion: 'apiregistration.k8s.io/v1', kind: 'APIService', metadata: { name: `v1.${group}` }, spec };
}

export function chart(templates: Record<string, string>) {
  const files = Object.entries(templates).map(([name, text]) => [`chart/templates/${name}`, text]);
  return { 'chart/Chart.yaml': { apiVersion: 'v2', name: 'tenant', version: '1.0.0' }, ...Object.fromEntries(files) };
}

/** As the tenant operator installs it. */
export function operatorsCrd(kind: string) {
  const definition = crd(kind, 'miscscripts.pnnl.gov');
  definition.spec.scope = 'Cluster';
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  Object.assign(definition.spec.versions[0], { name: 'v1beta1', schema, subresources: { status: {} } });
  return definition;
}

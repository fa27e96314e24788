export const configMaps = { apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps', namespaced: true };

export const crds = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  plural: 'customresourcedefinitions',
  namespaced: false,
};

export function at(name: string, resource = configMaps) {
  return { resource, namespace: 'default', name };
}

export function configMap(name: string, data = {}, labels = {}) {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, labels }, data };
}

export function customKind(kind: string, spec: object = { 'x-kubernetes-preserve-unknown-fields': true }) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object', ...spec } } } };
  const crd = {
    apiVersion: crds.apiVersion,
    kind: crds.kind,
    metadata: { name: `${plural}.example.org` },
    spec: {
      group: 'example.org',
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  };
  const resource = { apiVersion: 'example.org/v1', kind, plural, namespaced: true };
  return { crd, target: at(crd.metadata.name, crds), resource };
}

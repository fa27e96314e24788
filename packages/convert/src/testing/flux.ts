const OWN = { kind: 'GitRepository', name: 'flux-system', namespace: 'flux-system' };

export function kustomization(name: string, spec: object = {}) {
  return {
    apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
    kind: 'Kustomization',
    metadata: { name, namespace: 'flux-system' },
    spec: { interval: '10m', prune: true, sourceRef: OWN, path: `./${name}`, ...spec },
  };
}

/** Of the chart in `CHART`, unless `spec` says otherwise. */
export function helmRelease(name: string, spec: object = {}, namespace = 'shop') {
  const chart = 'chartRef' in spec ? undefined : { spec: { chart: './chart', sourceRef: OWN } };
  return {
    apiVersion: 'helm.toolkit.fluxcd.io/v2',
    kind: 'HelmRelease',
    metadata: { name, namespace },
    spec: { chart, ...spec },
  };
}

export function source(kind: string, name: string, spec: object, namespace = 'shop') {
  return { apiVersion: 'source.toolkit.fluxcd.io/v1', kind, metadata: { name, namespace }, spec };
}

export function configMap(name: string, data: object = {}, metadata: object = { namespace: 'shop' }) {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, ...metadata }, data };
}

/** It shows the values that it was given. */
export const CHART = {
  'chart/Chart.yaml': 'apiVersion: v2\nname: echo\nversion: 1.0.0\n',
  'chart/templates/values.yaml': `apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}-values}
data: {values: {{ toJson .Values | quote }}}
`,
};

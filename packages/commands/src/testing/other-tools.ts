import { execFile } from 'node:child_process';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { toolPath } from '@tenantry/toolchain';
import { textOf, type useBench } from './bench.ts';
import { crd } from './objects.ts';

// Flux's and Argo CD's controllers cannot run here. These write objects as their sources do, under their field managers.

type Bench = ReturnType<typeof useBench>;
type Tracking = 'label' | 'annotation' | 'annotation+label';
interface Written {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; labels?: object; annotations?: object };
}

const KINDS = {
  Kustomization: 'kustomize.toolkit.fluxcd.io',
  HelmRelease: 'helm.toolkit.fluxcd.io',
  ResourceSet: 'fluxcd.controlplane.io',
  FluxInstance: 'fluxcd.controlplane.io',
  Application: 'argoproj.io',
  ApplicationSet: 'argoproj.io',
};

/** Their kinds, with no schema and with a status that a plain write sets. */
export async function installOtherTools(bench: Bench) {
  const crds = Object.entries(KINDS).map(([kind, group]) => {
    const { spec, ...rest } = crd(kind, group);
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    return { ...rest, spec: { ...spec, versions: [{ name: 'v1', served: true, storage: true, schema }] } };
  });
  await write(bench, crds);
  await bench.sandbox.kubectl([
    'wait',
    '--for=condition=Established',
    'crd',
    ...crds.map(({ metadata }) => metadata.name),
  ]);
}

export function resource(kind: keyof typeof KINDS, name: string, fields: object = {}, metadata: object = {}) {
  return { apiVersion: `${KINDS[kind]}/v1`, kind, metadata: { name, namespace: 'default', ...metadata }, ...fields };
}

export function write({ sandbox }: Bench, objects: object[], ...flags: string[]) {
  return sandbox.kubectl(['apply', '-f', '-', ...flags], { input: textOf(objects) });
}

/** Gives the status that the Kustomization would then have. */
export async function applyAsFlux(bench: Bench, name: string, objects: Written[]) {
  const labels = { [`${KINDS.Kustomization}/name`]: name, [`${KINDS.Kustomization}/namespace`]: 'default' };
  await write(
    bench,
    objects.map((each) => marked(each, labels)),
    '--server-side',
    '--field-manager=kustomize-controller',
  );
  const entries = objects.map(({ kind, metadata, apiVersion }) => ({
    id: [metadata.namespace, metadata.name, groupIn(apiVersion), kind].join('_'),
  }));
  return { inventory: { entries }, conditions: [{ type: 'Ready', status: 'True' }] };
}

/** Gives the status that the Application would then have. */
export async function applyAsArgo(
  bench: Bench,
  name: string,
  objects: Written[],
  tracking: Tracking = 'annotation',
  ...flags: string[]
) {
  const tracked = objects.map((each) => {
    const { apiVersion, kind, metadata } = each;
    const id = `${name}:${groupIn(apiVersion)}/${kind}:${metadata.namespace ?? 'default'}/${metadata.name}`;
    const labels = tracking.endsWith('label') ? { 'app.kubernetes.io/instance': name } : {};
    const annotations = tracking.startsWith('annotation') ? { 'argocd.argoproj.io/tracking-id': id } : {};
    return kind === 'CustomResourceDefinition' ? each : marked(each, labels, annotations);
  });
  await write(bench, tracked, '--field-manager=argocd-controller', ...flags);
  return {
    resources: objects.map(({ apiVersion, kind, metadata: { name, namespace } }) => ({
      group: groupIn(apiVersion),
      kind,
      name,
      namespace,
    })),
  };
}

/** Runs the commands of a refusal, as someone would who pastes them into a shell. */
export async function follow({ sandbox }: Bench, message = '') {
  const commands = /run: (kubectl .*')/.exec(message)?.[1];
  if (!commands) throw new Error(`no command in: ${message}`);
  const env = { HOME: dirname(sandbox.kubeconfig), PATH: dirname(toolPath('kubectl')), KUBECONFIG: sandbox.kubeconfig };
  await promisify(execFile)('/bin/sh', ['-c', commands], { env });
  return [...commands.matchAll(/patch (\w+)\.\S+ (\S+)/g)].map(([, kind, name]) => `${kind} ${name}`);
}

function marked(object: Written, labels: object, annotations: object = {}) {
  const { metadata } = object;
  return {
    ...object,
    metadata: {
      ...metadata,
      labels: { ...metadata.labels, ...labels },
      annotations: { ...metadata.annotations, ...annotations },
    },
  };
}

function groupIn(apiVersion: string) {
  return apiVersion.includes('/') ? apiVersion.split('/')[0] : '';
}

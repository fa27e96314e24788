import { groupOf, type Json, type KubeObject, listAt, textAt, valueAt } from '@tenantry/model';
import type { Deployer } from './deployer.ts';

/** A controller that was stopped in the middle of a run leaves its condition for ever. */
const LONGEST_RUN_MS = 15 * 60_000;

const KUSTOMIZE = 'kustomize.toolkit.fluxcd.io';
const HELM = 'helm.toolkit.fluxcd.io';

export const helmRelease: Deployer = fluxKind('HelmRelease', `${HELM}/v2`, 'helm-controller');

const labelled = fluxKind('Kustomization', `${KUSTOMIZE}/v1`, 'kustomize-controller');

export const kustomization: Deployer = {
  ...labelled,
  // Labels name only the last of several that apply an object, and stay on what one has let go without pruning.
  ownersOf(live, all) {
    const unfinished = labelled.ownersOf(live, all).filter((owner) => textAt(readyOf(owner), 'status') !== 'True');
    return all.filter(
      (owner) => !valueAt(owner, 'spec', 'kubeConfig') && (unfinished.includes(owner) || has(owner, live)),
    );
  },
  exemption: [`${KUSTOMIZE}/reconcile`, 'disabled'],
};

function fluxKind(kind: string, apiVersion: string, manager: string): Deployer {
  const marks = ['namespace', 'name'].map((key) => `${groupOf(apiVersion)}/${key}`);
  const title = `Flux's ${kind}`;
  const nameIn = ({ metadata: { labels } }: KubeObject): string => marks.map((key) => labels?.[key] ?? '').join('/');
  // A suspended one is deleted without pruning or uninstalling, whatever its `prune` and `deletionPolicy` say.
  const isStopped = (owner: KubeObject): boolean => valueAt(owner, 'spec', 'suspend') === true;
  return {
    type: { apiVersion, kind },
    title,
    managers: [manager],
    marks,
    holderOf: (live) => (nameIn(live).endsWith('/') ? undefined : `${title} ${nameIn(live)}`),
    ownersOf: (live, all) =>
      all.filter(({ metadata }) => `${metadata.namespace ?? ''}/${metadata.name}` === nameIn(live)),
    busyCause(owner, now) {
      const ready = readyOf(owner);
      const isRecent = now - Date.parse(textAt(ready, 'lastTransitionTime') ?? '') < LONGEST_RUN_MS;
      const isRunning = isStopped(owner) && textAt(ready, 'status') === 'Unknown' && isRecent;
      return isRunning ? 'is suspended, and has not ended its last run; wait for that' : undefined;
    },
    isStopped,
    isIdle: isStopped,
    stopping: () => ({ spec: { suspend: true } }),
    stopField: ['f:spec', 'f:suspend'],
  };
}

function readyOf(owner: KubeObject): Json | undefined {
  return listAt(owner, 'status', 'conditions').find((condition) => textAt(condition, 'type') === 'Ready');
}

function has(owner: KubeObject, { apiVersion, kind, metadata: { namespace = '', name } }: KubeObject): boolean {
  // The colons of a role's name are written as two underscores.
  const ids = [name, name.replaceAll(':', '__')].map((each) => `${namespace}_${each}_${groupOf(apiVersion)}_${kind}`);
  return listAt(owner, 'status', 'inventory', 'entries').some((entry) => ids.includes(textAt(entry, 'id') ?? ''));
}

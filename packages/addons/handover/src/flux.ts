import { groupOf, type Json, type KubeObject, listAt, textAt, valueAt } from '@tenantry/model';
import type { Deployer } from './deployer.ts';

/** A controller that was stopped in the middle of a run leaves its condition for ever. */
const LONGEST_RUN_MS = 15 * 60_000;

const KUSTOMIZE = 'kustomize.toolkit.fluxcd.io';
const HELM = 'helm.toolkit.fluxcd.io';
const OPERATOR = 'fluxcd.controlplane.io';
const RECONCILE = `${OPERATOR}/reconcile`;

type Switch = Pick<Deployer, 'isStopped' | 'stopping' | 'stopField'>;

/** A suspended one is deleted without pruning or uninstalling, whatever its `prune` and `deletionPolicy` say. */
const SUSPEND: Switch = {
  isStopped: (owner) => valueAt(owner, 'spec', 'suspend') === true,
  stopping: () => ({ spec: { suspend: true } }),
  stopField: ['f:spec', 'f:suspend'],
};

/** The Flux Operator's counterpart. It exempts no single object from being applied. */
const DISABLE: Switch = {
  isStopped: ({ metadata }) => metadata.annotations?.[RECONCILE]?.toLowerCase() === 'disabled',
  stopping: () => ({ metadata: { annotations: { [RECONCILE]: 'disabled' } } }),
  stopField: ['f:metadata', 'f:annotations', `f:${RECONCILE}`],
};

export const helmRelease = fluxKind('HelmRelease', `${HELM}/v2`, 'helm-controller', SUSPEND);

export const kustomization: Deployer = {
  ...withInventory(fluxKind('Kustomization', `${KUSTOMIZE}/v1`, 'kustomize-controller', SUSPEND)),
  exemption: [`${KUSTOMIZE}/reconcile`, 'disabled'],
};

export const resourceSet = withInventory(
  fluxKind('ResourceSet', `${OPERATOR}/v1`, 'flux-operator', DISABLE, `resourceset.${OPERATOR}`),
);

export const fluxInstance = withInventory(fluxKind('FluxInstance', `${OPERATOR}/v1`, 'flux-operator', DISABLE));

/** Labels name only the last of several that apply an object, and stay on what one has let go without pruning. */
function withInventory(labelled: Deployer): Deployer {
  return {
    ...labelled,
    ownersOf(live, all) {
      const unfinished = labelled.ownersOf(live, all).filter((owner) => textAt(readyOf(owner), 'status') !== 'True');
      return all.filter(
        (owner) => !valueAt(owner, 'spec', 'kubeConfig') && (unfinished.includes(owner) || has(owner, live)),
      );
    },
  };
}

function fluxKind(
  kind: string,
  apiVersion: string,
  manager: string,
  stop: Switch,
  labelPrefix = groupOf(apiVersion),
): Deployer {
  const marks = ['namespace', 'name'].map((key) => `${labelPrefix}/${key}`);
  const title = `Flux's ${kind}`;
  const nameIn = ({ metadata: { labels } }: KubeObject): string => marks.map((key) => labels?.[key] ?? '').join('/');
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
      const isRunning = stop.isStopped(owner) && textAt(ready, 'status') === 'Unknown' && isRecent;
      return isRunning ? 'is suspended, and has not ended its last run; wait for that' : undefined;
    },
    ...stop,
    isIdle: stop.isStopped,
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

import { ARGO_MANAGERS } from '@tenantry/apply';
import { groupOf, hasHookMark, type JsonObject, type KubeObject, listAt, textAt, valueAt } from '@tenantry/model';
import { type Deployer, managersOf } from './deployer.ts';

const TRACKING_ID = 'argocd.argoproj.io/tracking-id';
const OWN_LABEL = 'argocd.argoproj.io/instance';
const DEFAULT_LABEL = 'app.kubernetes.io/instance';
const SKIP = 'argocd.argoproj.io/skip-reconcile';
/** With it, deleting an Application deletes its objects. It may end in a propagation policy. */
const CASCADE = 'resources-finalizer.argocd.argoproj.io';
/** Its other finalizers run delete hooks. */
const FINALIZER = /^[\w-]+-finalizer\.argocd\.argoproj\.io(?:\/|$)/;

export const application: Deployer = {
  type: { apiVersion: 'argoproj.io/v1alpha1', kind: 'Application' },
  title: "Argo CD's Application",
  managers: ARGO_MANAGERS,
  marks: [TRACKING_ID, OWN_LABEL, 'argocd.argoproj.io/installation-id'],
  holderOf(live) {
    const name = trackerOf(live);
    if (name) return `Argo CD's application ${name}`;
    // Before 3.0 it tracks by a label that any chart may set, and it never marks a CRD.
    return managersOf(live).some((manager) => ARGO_MANAGERS.includes(manager)) ? 'Argo CD' : undefined;
  },
  ownersOf(live, all) {
    const name = trackerOf(live) ?? live.metadata.labels?.[DEFAULT_LABEL];
    const named = all.filter(({ metadata }) =>
      [metadata.name, `${metadata.namespace ?? ''}_${metadata.name}`].includes(name ?? ''),
    );
    const listing = all.filter((owner) => lists(owner, live));
    // One that deploys to another cluster lists the objects of that one, which may have the same names.
    const destinations = named.filter((owner) => listing.includes(owner)).map(destinationOf);
    const local = listing.filter((owner) => [...destinations, ...THIS_CLUSTER].includes(destinationOf(owner)));
    if (local.length > 0) return local;
    return trackerOf(live) !== undefined || hasHookMark(live) ? named : [];
  },
  busyCause(owner) {
    if (!owner.operation) return undefined;
    const stalled = isSkipped(owner) ? `, which it cannot while it has the annotation ${SKIP}` : '';
    return `is in the middle of a sync; let that end${stalled}`;
  },
  isStopped: (owner) => isSkipped(owner) && !owner.metadata.finalizers?.some((name) => FINALIZER.test(name)),
  isIdle(owner) {
    const automated = valueAt(owner, 'spec', 'syncPolicy', 'automated');
    const syncsItself = Boolean(automated) && valueAt(automated, 'enabled') !== false && !isSkipped(owner);
    return !syncsItself && !owner.metadata.finalizers?.some((name) => FINALIZER.test(name));
  },
  stopping({ metadata: { finalizers = [] } }) {
    const others = finalizers.filter((name) => !FINALIZER.test(name));
    return {
      metadata: { annotations: { [SKIP]: 'true' }, ...(others.length < finalizers.length && { finalizers: others }) },
    };
  },
  stopField: ['f:metadata', 'f:annotations', `f:${SKIP}`],
};

/** A set puts its Applications' annotations and finalizers back at once. It is "stopped" when it would undo neither. */
export const applicationSet: Deployer = {
  type: { apiVersion: 'argoproj.io/v1alpha1', kind: 'ApplicationSet' },
  title: "Argo CD's ApplicationSet",
  managers: [],
  marks: [],
  holderOf: (live) => setOf(live) && `Argo CD's ApplicationSet ${setOf(live) ?? ''}`,
  ownersOf: (live, all) =>
    all.filter(({ metadata }) => metadata.namespace === live.metadata.namespace && metadata.name === setOf(live)),
  busyCause: () => undefined,
  isStopped: undoesNothing,
  isIdle: undoesNothing,
  stopping: (set): JsonObject => ({
    spec: {
      preservedFields: { annotations: [...new Set([...preservedBy(set), SKIP])] },
      syncPolicy: { preserveResourcesOnDeletion: true },
      ...(finalizersOf(set).length > 0 && { template: { metadata: { finalizers: null } } }),
    },
  }),
  stopField: ['f:spec', 'f:preservedFields', 'f:annotations'],
};

const THIS_CLUSTER = ['https://kubernetes.default.svc', 'in-cluster'];

function trackerOf({ kind, metadata: { name, labels, annotations } }: KubeObject): string | undefined {
  // APPLICATION:GROUP/KIND:NAMESPACE/NAME. Argo CD ignores one that was copied from another object.
  const id = annotations?.[TRACKING_ID] ?? '';
  return id.includes(`/${kind}:`) && id.endsWith(`/${name}`) ? id.split(':')[0] : labels?.[OWN_LABEL];
}

function lists(owner: KubeObject, { apiVersion, kind, metadata }: KubeObject): boolean {
  // It labels its destination without listing it.
  const labelsNamespace = kind === 'Namespace' && valueAt(owner, 'spec', 'syncPolicy', 'managedNamespaceMetadata');
  if (labelsNamespace && textAt(owner, 'spec', 'destination', 'namespace') === metadata.name) return true;
  return listAt(owner, 'status', 'resources').some(
    (entry) =>
      textAt(entry, 'name') === metadata.name &&
      textAt(entry, 'kind') === kind &&
      (textAt(entry, 'group') ?? '') === groupOf(apiVersion) &&
      (metadata.namespace === undefined || textAt(entry, 'namespace') === metadata.namespace),
  );
}

function destinationOf(owner: KubeObject): string {
  const destination = valueAt(owner, 'spec', 'destination');
  return (textAt(destination, 'server') || textAt(destination, 'name') || '').replace(/(?::443)?\/?$/, '');
}

/** As Go reads a boolean. */
function isSkipped({ metadata }: KubeObject): boolean {
  return /^(?:1|t|T|true|True|TRUE)$/.test(metadata.annotations?.[SKIP] ?? '');
}

function setOf(live: KubeObject): string | undefined {
  const reference = listAt(live, 'metadata', 'ownerReferences').find((one) => textAt(one, 'kind') === 'ApplicationSet');
  return textAt(reference, 'name');
}

function undoesNothing(set: KubeObject): boolean {
  const template = valueAt(set, 'spec', 'template', 'metadata');
  const keepsSkip = preservedBy(set).includes(SKIP) || textAt(template, 'annotations', SKIP) !== undefined;
  const keepsObjects = valueAt(set, 'spec', 'syncPolicy', 'preserveResourcesOnDeletion') === true;
  return keepsSkip && keepsObjects && !finalizersOf(set).some((name) => name.startsWith(CASCADE));
}

function preservedBy(set: KubeObject): string[] {
  return listAt(set, 'spec', 'preservedFields', 'annotations').filter((key) => typeof key === 'string');
}

function finalizersOf(set: KubeObject): string[] {
  return listAt(set, 'spec', 'template', 'metadata', 'finalizers').filter((name) => typeof name === 'string');
}

import {
  changesMoreThanMarks,
  type DesiredUnit,
  type HelmState,
  type InventoryEntry,
  isFromOtherTool,
  isInstalledByOtherTool,
  isMember,
  type ObjectPlan,
  withoutMetadata,
} from '@tenantry/apply';
import { hooksOf, planRun, type RunPlan } from '@tenantry/hooks';
import type { Cluster } from '@tenantry/kube';
import { type HelmRelease, isNamespace, type KubeObject } from '@tenantry/model';
import {
  contentDigestOf,
  deleteHooksDigestOf,
  hasSameHooks,
  isRecordedIn,
  type ReleaseContent,
  releaseContentOf,
} from './content.ts';
import { findRevisions } from './flux-storage.ts';
import { History } from './history.ts';
import { hooksIn, listRevisions } from './record.ts';

export type DesiredRelease = DesiredUnit & { helm: HelmRelease };

export interface ReleasePlan extends RunPlan {
  content: ReleaseContent;
  history: History;
  /** The deployed revision says what the chart now gives. */
  isRecorded: boolean;
}

export function isRelease<T extends DesiredUnit>(desired: T): desired is T & DesiredRelease {
  return desired.helm !== undefined;
}

/** Decides whether applying is an install, an upgrade or neither. Writes nothing. */
export async function planRelease(
  cluster: Cluster,
  desired: DesiredRelease,
  state: HelmState | undefined,
  objects: readonly ObjectPlan[],
  inventory: readonly InventoryEntry[],
): Promise<ReleasePlan> {
  const { helm, digest } = desired;
  // To Helm, Argo CD's hooks are objects like any other.
  const content = releaseContentOf(helm, [...desired.manifests, ...(desired.hooks ?? [])]);
  const isNewNamespace = objects.some(
    ({ body, change }) => isNamespace(body) && body.metadata.name === helm.namespace && change?.action === 'create',
  );
  // Flux's records are another release's, unless its objects are being taken over.
  const revisions = (): Promise<KubeObject[]> =>
    objects.some(isFromOtherTool)
      ? findRevisions(cluster, helm)
      : listRevisions(cluster.client, { name: helm.name, namespace: helm.namespace });
  const history = new History(cluster.client, desired, isNewNamespace ? [] : await revisions());
  const { deployed } = history;
  const isSameInput = state?.deployed === digest;
  const says = (compared?: (object: KubeObject) => KubeObject): boolean =>
    deployed !== undefined &&
    // Whether hooks would run must not tell a pull request that it has guessed the values of someone else's release.
    !(desired.isPreview && state?.deployed === undefined) &&
    isRecordedIn(deployed, content, compared) &&
    // A hook may be different each time that it is rendered.
    ((isSameInput && deleteHooksDigestOf(hooksIn(deployed), helm) === state.deleteHooks) ||
      hasSameHooks(deployed, content));
  const isRecorded = says();

  function eventOf(): 'install' | 'upgrade' | undefined {
    const members = objects.filter(({ body }) => isMember(body, helm));
    const isInstalled =
      state?.deployed !== undefined && (state.unrecorded === true || members.some(({ live }) => live));
    const wasDeleted = state?.run?.event === 'delete' && state.run.phase !== 'pre' && !isInstalled;
    // Argo CD leaves no record of a chart that it has installed.
    const isFirst = !deployed && state?.deployed === undefined && state?.run?.event !== 'install';
    const isTakenOver = history.latest?.status !== 'failed' && isInstalledByOtherTool(members, inventory);
    if (isFirst && !wasDeleted && isTakenOver) return members.some(changesMoreThanMarks) ? 'upgrade' : undefined;
    if (wasDeleted || (!deployed && !isInstalled)) return 'install';
    // A change that was left half written is undone by another.
    if (isSameInput) return state.run?.phase === 'sync' ? 'upgrade' : undefined;
    // Flux records its own labels with the objects, so its record never says quite what the chart gives.
    const isFromFlux = state?.deployed === undefined && isTakenOver;
    const changes =
      deployed && !state?.unrecorded && !isFromFlux
        ? !isRecorded && !says(withoutNamespaceMetadata)
        : members.some(isFromFlux ? changesMoreThanMarks : ({ change }) => change);
    return changes ? 'upgrade' : undefined;
  }

  const hooks = hooksOf(desired);
  const identity = { digest, print: hooks.length > 0 ? contentDigestOf(content) : '' };
  return { content, history, isRecorded, ...planRun(hooks, state?.run, identity, eventOf()) };
}

/** A record may hold the labels that Tenantry puts on a tenant's namespace. Correcting it is no upgrade. */
function withoutNamespaceMetadata(object: KubeObject): KubeObject {
  return isNamespace(object) ? withoutMetadata(object, () => true) : object;
}

import {
  type ApplyHooks,
  type ApplyRun,
  type ApplyStep,
  isOfOwnRelease,
  type OwnershipRule,
  unlessUpcoming,
} from '@tenantry/apply';
import { hooksOf, previewHooks, stepsBetween } from '@tenantry/hooks';
import { helmHookOf, keyOfObject, objectKey, refOf } from '@tenantry/model';
import { ReleaseApply } from './apply-release.ts';
import { readHistory } from './history.ts';
import { isRelease, planRelease } from './plan-release.ts';
import { decodeRelease, hooksIn, isWrittenByTenantry, listRevisions } from './record.ts';
import { eraseRelease, teardownOfRelease } from './teardown.ts';

/** Gives a chart's unit what Helm would: its hooks, and a record that the helm command can read. */
export const helmStep: ApplyStep = {
  apply: (run) => (isRelease(run.task) ? new ReleaseApply(run, run.task) : eraseFormerRelease(run)),

  preview: (preview) => ({
    async describe(plans, problems) {
      const { cluster, desired, record } = preview;
      if (!isRelease(desired) || problems.length > 0) return {};
      const planning =
        hooksOf(desired).length > 0
          ? planRelease(cluster, desired, record?.helm, plans, record?.inventory ?? [])
          : undefined;
      const plan = planning && (await unlessUpcoming(desired, planning));
      return previewHooks(preview, plans, plan?.run);
    },
  }),

  teardown: teardownOfRelease,

  readHistory,

  hooksBetween: (before, after, changes) => ((after ?? before)?.helm ? stepsBetween(before, after, changes) : []),
};

/** A chart may change the Secrets and ConfigMaps of its own release. */
export const helmOwnership: OwnershipRule = {
  async wroteData(client, live, owner) {
    const { helm } = owner;
    if (!helm || helmHookOf(live).events.length === 0) return isOfOwnRelease(live, owner);
    // Helm does not mark hooks, so only its record tells whose they are.
    const revisions = (await listRevisions(client, helm)).flatMap((secret) => decodeRelease(secret) ?? []);
    return revisions
      .filter((revision) => !isWrittenByTenantry(revision))
      .flatMap(hooksIn)
      .some((hook) => objectKey({ namespace: helm.namespace, ...refOf(hook) }) === keyOfObject(live));
  },
};

/** For a unit that was a chart and no longer is. */
function eraseFormerRelease({ cluster, task, stored: { helm }, problems, fence }: ApplyRun): ApplyHooks {
  if (!helm) return {};
  let isErased = false;
  return {
    async afterWrite() {
      if (problems.length > 0) return undefined;
      await eraseRelease(cluster.client, task, helm, fence);
      isErased = true;
      return undefined;
    },
    state: () => (isErased ? { helm: undefined } : {}),
  };
}

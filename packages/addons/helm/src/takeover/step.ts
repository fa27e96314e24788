import { type ApplyStep, type Claimant, type OwnershipRule, restartWarningsOf, unlessUpcoming } from '@tenantry/apply';
import type { KubeClient } from '@tenantry/kube';
import { isNamespace, type KubeObject, refOf, withoutContent } from '@tenantry/model';
import { listRevisions } from '../release/record.ts';
import { earlierReleaseIn } from './earlier-release.ts';
import { findOperator } from './find-operator.ts';
import { unmarked } from './operator-marks.ts';
import { planTakeover, type Takeover } from './plan-takeover.ts';
import { afterTakeover, changesOfTakeover } from './preview-takeover.ts';
import { takeOver } from './take-over.ts';

/** Takes over, at a chart's first apply, what Helm and the tenant operator have left in its place. */
export const takeoverStep: ApplyStep = {
  apply(run) {
    const { cluster, task, stored, fence } = run;
    let takeover: Takeover | undefined;
    return {
      async afterPlan(plans) {
        takeover = await planTakeover(cluster, task, plans, stored.inventory);
        if (takeover?.approvalRequest) return { approvalRequest: takeover.approvalRequest };
        return takeover?.refusal && { unitStatus: takeover.refusal };
      },
      async beforeWrite() {
        if (!takeover) return undefined;
        // As adopted objects, they wait for the grace period.
        run.addToInventory(
          takeover.dropped.map((live) => ({ ...refOf(live), uid: live.metadata.uid, adopted: true, unwanted: true })),
        );
        await run.checkpoint();
        run.noteChanges(await takeOver(cluster, takeover, task, fence));
        return undefined;
      },
    };
  },

  preview({ cluster, desired, record, graceMs }) {
    let takeover: Takeover | undefined;
    return {
      async afterPlan(planned) {
        takeover = await unlessUpcoming(desired, planTakeover(cluster, desired, planned, record?.inventory ?? []));
        if (!takeover) return {};
        const { approvalRequest, refusal } = takeover;
        const plans = afterTakeover(planned);
        return { approvalRequest, refusal, plans, warnings: plans.flatMap(restartWarningsOf) };
      },
      async describe() {
        const changes = takeover ? await changesOfTakeover(cluster, takeover, graceMs) : [];
        return { changes: desired.isPreview ? changes.map(withoutContent) : changes };
      },
    };
  },

  findOperator,
};

/** The tenant operator is no competing owner, as the takeover waits for it to stop. */
export const takeoverOwnership: OwnershipRule = { unmarked, madeNamespace: isOfEarlierRelease };

/** It holds the tenant's Helm release, is in that release, or was made beside it by the tenant operator. */
async function isOfEarlierRelease(
  client: KubeClient,
  { metadata }: KubeObject,
  { traits }: Claimant,
): Promise<boolean> {
  const { operatorRelease } = traits;
  const release = operatorRelease && earlierReleaseIn(await listRevisions(client, operatorRelease), operatorRelease);
  if (!release) return false;
  const { name, labels } = metadata;
  return (
    name === release.namespace ||
    release.objects.some((object) => isNamespace(object) && object.metadata.name === name) ||
    (name === release.name && labels?.['miscscripts.pnnl.gov/namespace-type'] === 'user')
  );
}

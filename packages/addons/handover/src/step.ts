import { type ApplyStep, isFromOtherTool, type ObjectPlan, releaseOf, restartWarningsOf } from '@tenantry/apply';
import { freeHookLeftovers } from './hook-leftovers.ts';

/** What taking objects over from Flux or Argo CD needs beside writing them. */
export const handoverStep: ApplyStep = {
  apply: (run) => ({
    async beforeWrite(plans) {
      if (plans.some(isFromOtherTool)) await freeHookLeftovers(run);
      return undefined;
    },
  }),

  preview: () => ({
    afterPlan: (plans) => Promise.resolve({ warnings: plans.filter(hasNoRelease).flatMap(restartWarningsOf) }),
  }),
};

/** The takeover of a Helm release gives its own warnings. */
function hasNoRelease(plan: ObjectPlan): boolean {
  return isFromOtherTool(plan) && plan.live !== undefined && !releaseOf(plan.live);
}

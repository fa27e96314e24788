import { stageOf, STAGES } from '../kinds.ts';
import type { ObjectPlan } from '../plan/plan-object.ts';
import { isGeneratedSecret } from '../prune/data-loss.ts';

/** The writes in order. Within a stage, generated values are safely stored before anything that may repeat them. */
export function batchesOf(writes: readonly ObjectPlan[]): ObjectPlan[][] {
  return STAGES.flatMap((stage) => {
    const plans = writes.filter(({ body }) => stageOf(body) === stage);
    return [plans.filter(({ body }) => isGeneratedSecret(body)), plans.filter(({ body }) => !isGeneratedSecret(body))];
  });
}

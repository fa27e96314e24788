export { rolloutGate } from './gate.ts';
export { RolloutHost } from './health/host.ts';
export { type DryRunPods, dryRunPods } from './health/pods.ts';
export { holdsIfApplied } from './plan.ts';
export { describePromotion, promote, type Promotion, type PromotionRequest } from './promote.ts';

export { rolloutGate } from './gate.ts';
export { type DryRunPods, dryRunPods } from './health/pods.ts';
export { RolloutHost } from './host.ts';
export { holdsIfApplied } from './plan.ts';
export { describePromotion, promote, type Promotion, type PromotionRequest } from './promote.ts';

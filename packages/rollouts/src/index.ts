export { rolloutGate } from './gate.ts';
export { RolloutHost } from './health/host.ts';
export { dryRunPods } from './health/pods.ts';
export { holdsIfApplied } from './plan.ts';
export { describePromotion, promote, type Promotion } from './promote.ts';

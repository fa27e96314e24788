export { checkObjects } from './checks/cluster.ts';
export { checkPulls, checkStatusBranch } from './checks/reports.ts';
export { checkSoak } from './checks/rollout.ts';
export { FAULTS, SHORT_RUN } from './faults/all.ts';
export { Soak } from './soak.ts';
export { tally } from './tally.ts';

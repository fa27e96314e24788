import { expect, test } from 'vitest';
import { whyUnavailable } from './workloads.ts';

const AVAILABLE = { type: 'Available', status: 'True' };
const REFUSED = { type: 'ReplicaFailure', status: 'True', message: 'exceeded quota' };
const UPDATING = { currentRevision: 'a', updateRevision: 'b' };
const NODES = { desiredNumberScheduled: 3, updatedNumberScheduled: 3 };

test.for([
  ['Deployment', 3, { availableReplicas: 2, conditions: [AVAILABLE] }, undefined],
  ['Deployment', 3, { availableReplicas: 1 }, '1 of 3 pods'],
  // With `maxUnavailable` as large as the Deployment, the condition always holds.
  ['Deployment', 1, { conditions: [AVAILABLE] }, '0 of 1 pods'],
  ['Deployment', 3, { availableReplicas: 3, conditions: [AVAILABLE, REFUSED] }, 'exceeded quota'],
  ['Deployment', 0, {}, undefined],
  ['DeploymentConfig', 2, { availableReplicas: 1, conditions: [AVAILABLE] }, undefined],
  ['StatefulSet', 3, { availableReplicas: 2 }, '2 of 3 pods'],
  ['StatefulSet', 3, { availableReplicas: 2, ...UPDATING }, undefined],
  ['StatefulSet', 3, { availableReplicas: 1, ...UPDATING }, '1 of 3 pods'],
  ['StatefulSet', 1, UPDATING, '0 of 1 pods'],
  ['DaemonSet', undefined, { ...NODES, numberAvailable: 2 }, '2 of 3 pods'],
  ['DaemonSet', undefined, { ...NODES, numberAvailable: 2, updatedNumberScheduled: 1 }, undefined],
  ['DaemonSet', undefined, { desiredNumberScheduled: 0 }, undefined],
] as const)('a %s of %s with %j', ([kind, replicas, status, cause]) => {
  const workload = { apiVersion: 'apps/v1', kind, metadata: { name: 'web' }, spec: { replicas }, status };
  expect(whyUnavailable(workload)).toEqual(cause && expect.stringContaining(cause));
});

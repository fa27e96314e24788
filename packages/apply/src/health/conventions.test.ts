import { expect, test } from 'vitest';
import { conventionalHealth } from './conventions.ts';

/** Each as `Type=Status:Reason:message`. */
function conditions(...entries) {
  return {
    conditions: entries.map((entry) => {
      const [type, status, reason, message] = entry.split(/[=:]/);
      return { type, status, reason, message };
    }),
  };
}
const ready = conditions('Ready=True');

test.each([
  ['failed', 'two shards are down', conditions('Available=True', 'Degraded=True:Shards:two shards are down')],
  ['failed', 'no such bucket', conditions('BackupError=True::no such bucket')],
  ['failed', 'denied', conditions('Ready=True', 'Synced=False:ReconcileError:denied')],
  ['failed', 'BackendNotFound', { parents: [conditions('Accepted=True', 'ResolvedRefs=False:BackendNotFound')] }],
  ['failed', 'port taken', { ...ready, listeners: [conditions('Conflicted=True::port taken')] }],
  ['failed', 'TimeoutException', conditions('NotReady=True:TimeoutException')],
  ['failed', 'ApplyFailed', conditions('PanelSynchronized=False:ApplyFailed')],
  ['failed', 'Deadline', conditions('Available=True', 'Progressing=False:ProgressDeadlineExceeded')],
  ['failed', 'task broke', conditions('Running=False', 'Failure=True:Failed:task broke')],
  ['failed', 'Degraded is True', { conditions: [{ type: 'Degraded', status: true }] }],
  ['progressing', 'Running reconciliation', conditions('Running=True:Running:Running reconciliation')],
  ['healthy', '', conditions('Failure=False', 'Running=True:Successful:Awaiting next reconciliation')],
  ['progressing', 'Creating', conditions('Ready=False:Creating')],
  ['progressing', 'Creating', conditions('NotReady=True:Creating')],
  ['progressing', 'Healthy is Unknown', conditions('Healthy=Unknown')],
  ['progressing', 'ShardsReady is False', conditions('ShardsReady=False')],
  ['progressing', 'Upgrading is True', conditions('Available=True', 'Upgrading=True')],
  ['progressing', 'has not seen', { conditions: [{ type: 'Failed', status: 'True', observedGeneration: 1 }] }],
  ['progressing', 'has not seen', { observedGeneration: '1', phase: 'Failed' }],
  ['healthy', '', conditions('Ready=True', 'BackupReady=False', 'Degraded=False', 'NoErrors=True')],
  ['healthy', '', conditions('Available=True', 'Progressing=True:NewReplicaSetAvailable')],
  ['healthy', '', conditions('ScalingActive=True', 'ScaledDown=True', 'FailureDomainsReady=True')],
  ['healthy', '', conditions('UpgradeAvailable=False', 'MetricsReady=False:Disabled')],
  ['healthy', '', conditions('Ready=False:Failed', 'Ready=True')],
  ['progressing', 'PartiallyReady', conditions('PartiallyReady=True')],
  ['healthy', '', conditions('PartiallyReady=True', 'Ready=True')],
  ['progressing', 'tasksReady is 0/1', { tasksReady: '0/1' }],
  ['healthy', '', { ready: '10/10', window: '1/7' }],
  ['progressing', '0 of 1', { desiredNumberScheduled: 1, numberReady: 0 }],
  ['failed', 'no route', { errMsg: 'no route' }],
  ['failed', '1 error occurred', { state: 2, reason: '1 error occurred' }],
  ['failed', 'phase is CreateFailed: quota', { phase: 'CreateFailed', message: 'quota' }],
  ['failed', 'health is red', { ...ready, phase: 'Ready', health: 'red' }],
  ['failed', 'store.health is HEALTH_ERR', { state: 'Created', store: { health: 'HEALTH_ERR' } }],
  ['failed', 'sync.state is Rejected: bad host', { sync: { state: 'Rejected', reason: 'bad host' } }],
  ['failed', 'disk full', { error: { message: 'disk full' } }],
  ['failed', 'cannot reach it', { lastMessage: 'cannot reach it' }],
  ['failed', 'hostStatuses.state is Failed', { hostStatuses: [{ state: 'Active' }, { state: 'Failed' }] }],
  ['failed', 'ApplyFailed', conditions('Ready=True', 'ConfigApplied=False:ApplyFailed')],
  ['healthy', '', { phase: 'Active', runs: [{ state: 'Failed' }], message: 'Retries on error' }],
  ['healthy', '', { job: { state: 'Suspended' }, managerStatus: 'Missing' }],
  ['progressing', 'state is InProgress', { state: 'InProgress' }],
  ['progressing', 'phase is NotReady', { phase: 'NotReady' }],
  ['progressing', 'ready is false', { ready: false }],
  ['progressing', '1 of 3', { replicas: 3, readyReplicas: 1 }],
  ['healthy', '', { phase: 'Running', previousPhase: 'Failed', backup: { state: 'Pending' }, error: '' }],
  ['healthy', '', { ...ready, atProvider: { state: 'failed' }, backupStatus: 'Failed' }],
  ['healthy', '', { status: 'Finished with no errors', observedGeneration: '5c7d' }],
])('%s: %s (%#)', (status, message, reported) => {
  const object = { apiVersion: 'example.org/v1', kind: 'Thing', metadata: { name: 'a', generation: 2 } };
  expect(conventionalHealth({ ...object, status: reported })).toEqual({
    status,
    message: expect.stringContaining(message),
  });
});

test('what is suspended is not waited for', () => {
  const object = { metadata: { generation: 2 }, spec: { suspend: true }, status: { observedGeneration: 1 } };
  expect(conventionalHealth(object)).toEqual({ status: 'healthy', message: 'paused' });
});

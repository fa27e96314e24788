import { expect, test } from 'vitest';
import { colorsFor } from './colors.ts';
import { formatFleetStatus } from './fleet.ts';

const unit = (id, state, message = '') => ({ id, state, message, changes: [] });
const COMMIT = 'b'.repeat(40);
const broken = unit('release/shop/web', 'Failed', 'the chart cannot be fetched');

test('a fleet reads at a glance: each instance, its rollouts, and what is wrong once', () => {
  const waves = [['tenant/a'], ['tenant/b']];
  const rollout = { commits: [COMMIT], state: 'Soaking', message: 'wave 1 soaks', waves, begun: 1, passed: 0 };
  const result = (units, rollouts?) => ({ revision: COMMIT, units, rollouts, diagnostics: [] });
  const reports = [
    { instance: 'edge', path: 'edge', failure: 'connection refused' },
    {
      instance: 'prod',
      path: 'prod',
      result: result([unit('tenant/a', 'Ready'), unit('tenant/b', 'Waiting'), broken], [rollout]),
    },
    { instance: 'staging', path: 'staging', result: result([unit('tenant/a', 'Ready'), broken]) },
  ];
  expect(formatFleetStatus(reports, colorsFor({}, {}))).toMatchInlineSnapshot(`
    "INSTANCE  REVISION  UNITS                         ROLLOUT
    edge                not asked
    prod      bbbbbbb   1 Ready, 1 Waiting, 1 Failed  bbbbbbb Soaking in wave 1 of 2
    staging   bbbbbbb   1 Ready, 1 Failed

    # prod
    Rollout of bbbbbbb is Soaking: wave 1 soaks
      wave 1  soaking   tenant/a
      wave 2  waiting   tenant/b

    UNIT              STATE   IN             MESSAGE
    release/shop/web  Failed  prod, staging  the chart cannot be fetched

    error: edge could not be asked: connection refused

    3 instances: 2 Ready, 1 Waiting, 2 Failed. Not asked: edge.
    "
  `);
});

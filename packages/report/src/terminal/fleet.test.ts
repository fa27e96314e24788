import { expect, test } from 'vitest';
import { diagnostic, preview } from '../testing/previews.ts';
import { result } from '../testing/results.ts';
import { colorsFor } from './colors.ts';
import { formatFleetCheck, formatFleetDiff, formatFleetStatus } from './fleet.ts';
import { formatCheck, formatPreview } from './reports.ts';

const unit = (id, state, message = '') => ({ id, state, message, changes: [] });
const COMMIT = 'b'.repeat(40);
const broken = unit('release/shop/web', 'Failed', 'the chart cannot be fetched');

test('a fleet reads at a glance: each instance, its rollouts, and what is wrong once', () => {
  const waves = [['tenant/a'], ['tenant/b']];
  const rollout = { commits: [COMMIT], state: 'Soaking', message: 'wave 1 soaks', waves, begun: 1, passed: 0 };
  const recorded = (units, rollouts?) => ({ revision: COMMIT, units, rollouts, diagnostics: [] });
  const reports = [
    { instance: 'edge', path: 'edge', failure: 'connection refused' },
    {
      instance: 'prod',
      path: 'prod',
      result: recorded([unit('tenant/a', 'Ready'), unit('tenant/b', 'Waiting'), broken], [rollout]),
    },
    { instance: 'staging', path: 'staging', result: recorded([unit('tenant/a', 'Ready'), broken]) },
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

const ready = unit('tenant/a', 'Ready');
const only = (found) => [{ instance: 'prod', path: 'prod', result: found }];
const plain = colorsFor({}, {});

test.each([
  ['green', '1 Ready', result([ready])],
  ['red', '1 Ready', result([ready], [diagnostic('error', 'tenantry.yaml', 'the latest commit is not applied')])],
  [
    'red',
    '1 Ready',
    { ...result([ready]), rollouts: [{ commits: [COMMIT], state: 'Halted', message: '', waves: [] }] },
  ],
  ['cyan', 'no units', result([])],
])('an instance is green only when all is well: %s %s (%#)', (color, text, found) => {
  const colors = colorsFor({ isTTY: true }, {});
  expect(formatFleetStatus(only(found), colors)).toContain(colors[color](text));
});

test('a Ready unit that is suspended, or has drifted, is listed', () => {
  const drift = [{ outcome: 'contested' }];
  const units = [
    { ...unit('tenant/a', 'Ready', 'suspended by ann'), suspension: { by: 'ann' } },
    { ...unit('tenant/b', 'Ready', 'drift in 1 object'), drift },
    unit('play/c', 'Ready', '3 ok'),
  ];
  expect(formatFleetStatus(only(result(units)), plain).match(/^\S+(?= +Ready +prod)/gm)).toEqual([
    'tenant/a',
    'tenant/b',
  ]);
});

test('the last line tells of a failure that is no diagnostic', () => {
  const lastLine = (text) => text.trimEnd().split('\n').at(-1);
  const diffOf = (found) => lastLine(formatFleetDiff(only(found), [], formatPreview, plain));
  expect(diffOf(preview([broken]))).toBe('Objects change in 0 of 1 instance. 1 Failed.');
  expect(diffOf(preview([], { conflicts: ['a.yaml'] }))).toBe('Nothing was planned: 1 conflict.');
  expect(lastLine(formatFleetCheck(only(result([broken])), plain))).toBe('Checked 1 instance with 1 unit: 1 Failed.');
  expect(lastLine(formatCheck(result([broken]), plain))).toBe('Checked 1 unit: 1 Failed.');
});

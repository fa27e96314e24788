import { expect, test } from 'vitest';
import { fleetPreviewComment } from './preview-comment.ts';
import { fleetResultComment, resultComment, resultStatusOf, tellsOfRollout } from './result-comment.ts';

const MINUTE = 60_000;
const LIMIT = { limit: 60_000 };
const ids = (amount) => Array.from({ length: amount }, (_, index) => `tenant/t${index}`);

function commentOn(plans) {
  const previews = Object.entries(plans).map(([instance, plan]) => ({
    instance,
    revision: 'head',
    base: 'main',
    offline: false,
    units: [],
    diagnostics: [],
    conflicts: [],
    unconfirmed: [],
    rollout: { after: [], atOnce: [], checks: [], soakMs: 10 * MINUTE, waves: [['tenant/a']], ...plan },
  }));
  return fleetPreviewComment({ previews, unasked: [], remarks: [] }, LIMIT);
}

test('equal plans are folded, and the earliest end follows the longest chain', () => {
  const prod = { after: ['staging', 'dev'], waves: [['tenant/a'], ids(400)], checks: ['play/smoke'] };
  const comment = commentOn({ eu: prod, us: prod, staging: { after: ['dev'] }, dev: {}, lab: { soakMs: 15 * MINUTE } });
  expect(comment).toContain('- `eu`, `us`: 2 waves after staging, dev, each healthy for 10m and passing play/smoke');
  expect(comment).toMatch(/2\. 400 units: `tenant\/t0`.* and 393 more\n/);
  expect(comment).toContain('It ends 40m after the merge at the earliest.');
});

test('a freeze of an earlier instance puts the end off', () => {
  const comment = commentOn({ prod: { after: ['staging'] }, staging: { frozenUntil: '2030-01-07T08:00:00Z' } });
  expect(comment).toContain('it ends at 2030-01-07T08:20:00Z at the earliest');
});

test('a rollout keeps the status pending though its units are Ready, and a halt fails it', () => {
  const rollout = { commits: ['c'], state: 'Soaking', message: 'soaks', waves: [ids(1), ids(2)], begun: 2, passed: 1 };
  const result = {
    instance: 'prod',
    commit: 'c',
    units: [{ id: 'tenant/t0', state: 'Ready', message: '', changes: [] }],
  };
  expect(resultStatusOf({ ...result, rollout })).toEqual({ state: 'pending', summary: 'Rolling out: soaks' });

  const halted = { ...rollout, state: 'Halted', message: 'denied\n/promote <b>@everyone' };
  expect(resultStatusOf({ ...result, rollout: halted }).state).toBe('failure');
  const comment = fleetResultComment('c', [{ ...result, rollout: halted, state: 'failure', summary: '' }], LIMIT);
  expect(comment).toMatch(/^### The rollout has halted in `prod`[^]*1\. ✅ Done[^]*2\. 🛑 Halted/);
  expect(comment).not.toMatch(/^\/promote|<b>|@everyone/m);
});

test.each(['Failed', 'Blocked'])('an open rollout does not hide a unit that is %s', (state) => {
  const rollout = { commits: ['c'], state: 'Soaking', message: 'soaks', waves: [ids(2)], begun: 1, passed: 0 };
  const units = [{ id: 'tenant/new', state, message: 'denied', changes: [] }];
  const result = { instance: 'prod', commit: 'c', units, rollout };
  const status = resultStatusOf(result);
  expect(status).toEqual({ state: 'failure', summary: `Some units need attention: 1 ${state}. Rolling out: soaks` });
  expect(tellsOfRollout(status.summary)).toBe(true);
  expect(resultComment(result, LIMIT)).toMatch(/^### Some units need attention[^]*Soaking/);
});

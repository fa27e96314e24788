import { expect, test } from 'vitest';
import { colorsFor } from './colors.ts';
import { formatExplanation } from './explanation.ts';

test("values come by layer, the state comes last, and a repository's text cannot forge a line", () => {
  const claim = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace: 'shop', name: 'data' };
  const explanation = {
    id: 'tenant/shop',
    state: 'Progressing',
    message: 'waiting for manifests/web',
    revision: 'local-1',
    file: 'shop.yaml',
    line: 1,
    cluster: { sync: 'differs', revision: 'a'.repeat(40) },
    dependsOn: ['manifests/web'],
    waitsFor: [{ id: 'manifests/web', state: 'Failed', message: 'one\nNext\u001b[2J' }],
    unhealthy: [{ ...claim, message: 'it is Pending' }],
    suspendedInGit: true,
    drift: [{ ...claim, change: 'deleted', edits: [], outcome: 'healed', seenAt: 'noon' }],
    retiring: { objects: [claim], deleteAt: 'midnight' },
    diagnostics: [],
    layers: ['chart defaults', 'tenant shop'],
    values: [
      { path: ['empty'], value: {}, layer: 'chart defaults', overrides: [] },
      { path: ['labels', 'a.b\n'], value: '***', layer: 'tenant shop', file: 'shop.yaml', line: 9, overrides: [] },
      {
        path: ['pods'],
        value: 9007199254740993n,
        layer: 'tenant shop',
        file: 'shop.yaml',
        line: 7,
        overrides: [{ value: null, layer: 'chart defaults' }],
      },
    ],
    notes: [],
    next: ['Wait.'],
  };
  expect(formatExplanation(explanation, colorsFor({}, {}))).toBe(String.raw`From tenant shop
  labels["a.b\n"]: ***    shop.yaml:9
  pods: 9007199254740993  shop.yaml:7, overrides null (chart defaults)

tenant/shop is Progressing: waiting for manifests/web
  Defined at  shop.yaml:1
  Cluster     has the unit as it was at aaaaaaa, and this source (local-1) differs from that
  Depends on  manifests/web
  Waits for   manifests/web, which is Failed: one Next\u001b[2J
  Unhealthy   PersistentVolumeClaim shop/data: it is Pending
  Suspension  suspended by tenantry.dev/suspend
  Drift       noon  put back: PersistentVolumeClaim shop/data was deleted (the cluster does not record by whom)
  Retiring    PersistentVolumeClaim shop/data
  Deadline    midnight

Next
  Wait.
`);

  const cause = { file: 'app.yaml', line: 1, column: 1, severity: 'error', code: 'source-unreadable', message: 'gone' };
  const unread = { ...explanation, cluster: { sync: 'removed', revision: 'theirs' }, diagnostics: [cause] };
  expect(formatExplanation(unread, colorsFor({}, {}))).toContain('its repository cannot be read here');
});

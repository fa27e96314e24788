import { expect, test } from 'vitest';
import { fleetPreviewComment, fleetResultComment, previewComment } from '../index.ts';
import { diagnostic, edit, preview, quota, tenants } from '../testing/previews.ts';
import { REVISION, unit } from '../testing/results.ts';

const options = { limit: 65_000 };
const raised = (amount) => tenants(amount, (name) => ({ changes: [quota(name, 10, 20)] }));
const fleetOf = (previews, rest = {}) => ({ previews, unasked: [], remarks: [], ...rest });

test('equal changes are folded across clusters, and what one alone does or finds names it', async () => {
  const common = diagnostic('warning', 'flavors/small.yaml', 'this is found everywhere');
  const gone = unit('manifests/old', { changes: [edit('ConfigMap old/a', {}, undefined)] });
  const previews = [
    preview(raised(4), { instance: 'eu', diagnostics: [common] }),
    preview(raised(4), { instance: 'us', diagnostics: [common] }),
    preview([...raised(2), unit('tenant/search', { changes: [quota('search', 40, 20)] }), gone], {
      instance: 'staging',
      diagnostics: [common, diagnostic('warning', 'flavors/small.yaml', 'pods would be 20, but 31 is in use')],
    }),
  ];
  const unasked = [{ instance: 'asia', summary: 'cannot reach the cluster | @all <b>' }];
  const remarks = [{ instance: 'lab', summary: 'No longer managed after the merge' }];
  const comment = fleetPreviewComment({ previews, unasked, remarks }, options);
  expect(comment).toContain('- 3 clusters, 10 tenants: ResourceQuota pods 10 -> 20\n');
  await expect(comment).toMatchFileSnapshot('golden/preview-fleet.md');
});

test('one instance gets the comment that it gets alone, and a cluster that was not asked is named at any length', () => {
  const only = preview(raised(2));
  expect(fleetPreviewComment(fleetOf([only]), options)).toBe(previewComment(only, options));

  const many = Array.from({ length: 30 }, (_, index) => preview(raised(100), { instance: `c${index}` }));
  for (const previews of [many, []]) {
    for (const limit of [400, 5000]) {
      const comment = fleetPreviewComment(fleetOf(previews, { unasked: [{ instance: 'asia', summary: 'down' }] }), {
        limit,
      });
      expect(comment).toContain('`asia` could not be asked');
      expect(Buffer.byteLength(comment)).toBeLessThanOrEqual(limit);
    }
  }
});

test('a removal that one cluster has yet to confirm excuses no failure of the same unit in another', () => {
  const blocked = (instance, unconfirmed) =>
    preview([unit('tenant/shop', { state: 'Blocked', message: instance })], { instance, unconfirmed });
  const comment = fleetPreviewComment(fleetOf([blocked('eu', ['tenant/shop']), blocked('us', [])]), options);
  expect(comment).toMatch(/^### Merging would fail: 1 Blocked/);
  expect(comment).toContain('- `eu:tenant/shop`: a removal this large needs confirmation');
});

test('the result leads with the worst cluster', async () => {
  const well = (instance) => ({
    instance,
    state: 'success',
    summary: 'Applied and healthy: 4 Ready',
    units: raised(4),
  });
  const down = { instance: 'asia', state: 'pending', summary: 'Could not be asked: no answer', units: [] };
  const units = [unit('tenant/team-1', { state: 'Failed', message: 'refused' })];
  const failing = { instance: 'lab', state: 'failure', summary: 'Some units need attention: 1 Failed', units };
  const headline = (...clusters) => fleetResultComment(REVISION, clusters, options).split('\n')[0];
  expect(headline(well('eu'), well('us'))).toBe('### Applied and healthy');
  expect(headline(well('eu'), down)).toBe('### Waiting for `asia`');
  await expect(fleetResultComment(REVISION, [down, well('eu'), failing, well('us')], options)).toMatchFileSnapshot(
    'golden/result-fleet.md',
  );
});

test('the command that shows what is left out covers every cluster', () => {
  const units = tenants(40, (name, index) => ({ message: `${name} ${index}`, changes: [quota(name, index, 99)] }));
  const previews = ['eu', 'us'].map((instance) => preview(units, { instance }));
  const results = previews.map(({ instance }) => ({ instance, state: 'success', summary: '', units }));
  const limit = { limit: 1000 };
  expect(fleetPreviewComment(fleetOf(previews), limit)).toContain('`tenantry diff --all --base 9be07d1` shows');
  expect(fleetResultComment(REVISION, results, limit)).toContain('`tenantry status --all` shows');
});

test('a change that the server could not check is not folded into one that it could', () => {
  const previews = [
    preview(raised(1), { instance: 'eu' }),
    preview([unit('tenant/team-1', { changes: [quota('team-1', 10, 20, { unvalidated: true })] })], { instance: 'us' }),
  ];
  expect(fleetPreviewComment(fleetOf(previews), options)).toContain(
    '- `us:tenant/team-1`: ResourceQuota pods 10 -> 20 (the server could not check it yet)\n',
  );
});

import { chmod } from 'node:fs/promises';
import { join } from 'node:path';
import { PRUNE_TRAILER } from '@tenantry/model';
import { createNetwork } from '@tenantry/net';
import { createWorkingCopy } from '@tenantry/sandbox';
import { expect, onTestFinished, test } from 'vitest';
import { openChange, openSource } from '../../source/open-source.ts';
import { textOf } from '../../testing/bench.ts';
import { configMap, tenant } from '../../testing/objects.ts';

const UNITS = ['manifests/platform', 'manifests/teams/a', 'manifests/teams/b'];
const CONFIRMING = `Remove\n\n${PRUNE_TRAILER.line}`;
const map = (namespace) => textOf(configMap('one', {}, { namespace }));

test("a commit that changes only a team's directory confirms only that team's removals", async () => {
  const [copy, network] = [await createWorkingCopy(), createNetwork({ env: {} })];
  onTestFinished(async () => void (await Promise.all([copy.remove(), network.close()])));
  async function confirmed(path = '.', units = UNITS) {
    const snapshot = await openSource({ source: copy.dir, ref: 'main', path, network });
    return snapshot.confirmed(units).finally(() => snapshot.close());
  }
  await copy.commit('Start', {
    'tenantry.yaml': 'name: x\nteams: ./teams\n',
    'tenants.yaml': textOf([tenant('a'), tenant('b')]),
    'teams/OWNERS': 'approvers: []\n',
    'platform/one.yaml': map('default'),
    'other/tenantry.yaml': 'name: other\n',
    'other/apps/one.yaml': map('default'),
    'teams/a/one.yaml': map('a'),
    'teams/b/one.yaml': map('b'),
  });
  await copy.commit('Remove', { platform: null, 'other/apps': null, 'teams/b': null });
  await copy.commit(CONFIRMING, { 'teams/a': null });
  expect(await confirmed()).toEqual(['manifests/teams/a']);
  expect(await confirmed('other', ['manifests/apps'])).toEqual([]);

  await copy.git('checkout', '--quiet', '-b', 'side');
  await copy.commit(CONFIRMING, { 'README.md': 'a' });
  await copy.commit('Note', { 'README.md': null, 'teams/a/README.md': 'a' });
  const change = await openChange({ source: copy.dir, ref: 'side', base: 'main', network });
  await change.close();
  expect(change.merge.diagnostics).toMatchObject([{ severity: 'error', file: 'teams/a' }]);
  await copy.git('checkout', '--quiet', 'main');
  await copy.git('merge', '--quiet', '--no-ff', '--message=Merge', 'side');
  expect(await confirmed()).toEqual(['manifests/teams/a']);

  await chmod(join(copy.dir, 'teams/a/README.md'), 0o755);
  await copy.commit(CONFIRMING);
  expect(await confirmed()).toEqual(['manifests/teams/a']);

  // As a rebase merge of a team's pull request leaves it.
  await copy.commit(CONFIRMING);
  expect(await confirmed()).toEqual(['manifests/teams/a']);

  await copy.commit(CONFIRMING, { 'README.md': 'b' });
  expect(await confirmed()).toEqual(UNITS);
});

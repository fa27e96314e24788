import assert from 'node:assert';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { say } from './narrator.ts';
import { PullPage } from './pull-page.ts';
import { kubectl, type Scene } from './scenes.ts';
import type { Stage } from './stage.ts';

const [PROPOSAL, REVERT] = [1, 2];
const FLAVOR_FILE = 'flavors/small.yaml';
const GET_QUOTA = ['get', 'resourcequota', 'shipping', '-n', 'shipping', '-o', 'jsonpath={.spec.hard.pods}'];

export const pullScenes: readonly Scene[] = [
  {
    title: 'A pull request changes a flavor, and gets a preview',
    async play(stage) {
      const { clone, people } = stage;
      const title = 'Give small tenants 20 pods';
      const flavor = await readFile(join(clone.dir, FLAVOR_FILE), 'utf8');
      await clone.git('switch', '--quiet', '--create', 'more-pods');
      await clone.commit(title, { [FLAVOR_FILE]: flavor.replace('pods: 10', 'pods: 20') });
      await clone.push();
      await clone.git('switch', '--quiet', 'main');
      const page = new PullPage(stage, PROPOSAL);
      await page.open(people.developer, 'more-pods', title);
      say(await page.awaitComment('preview', 'Merging changes 3 tenants'));
    },
  },
  {
    title: 'Once it is approved, Tenantry merges it and reports the result',
    play: (stage) => approveAndAwaitQuota(stage, PROPOSAL, '20'),
  },
  {
    title: '/revert opens the pull request that undoes it',
    async play(stage) {
      const page = new PullPage(stage, PROPOSAL);
      await page.comment(stage.people.developer, '/revert');
      say(await page.awaitComment('reply', `/pulls/${REVERT}`));
      await new PullPage(stage, REVERT).awaitComment('preview', 'Merging changes 3 tenants');
      await approveAndAwaitQuota(stage, REVERT, '10');
      await stage.clone.git('pull', '--quiet');
    },
  },
];

async function approveAndAwaitQuota(stage: Stage, number: number, pods: string): Promise<void> {
  const page = new PullPage(stage, number);
  await page.comment(stage.people.approver, '/lgtm\n/approve');
  say(await page.awaitComment('result', 'Applied and healthy'));
  assert.equal(await stage.cluster.kubectl(GET_QUOTA), pods);
  await kubectl(stage, ...GET_QUOTA);
}

import assert from 'node:assert';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { say, show } from './narrator.ts';
import { PullPage } from './pull-page.ts';
import { awaitPods, CANARY } from './quotas.ts';
import type { Stage } from './stage.ts';
import { runWorkload } from './workload.ts';

export interface Scene {
  title: string;
  /** Rejects if Tenantry does not do what the title says. */
  play(stage: Stage): Promise<void>;
}

const [GOOD, BAD, REVERT] = [1, 2, 3];
const FLAVOR_FILE = 'common/flavors/small.yaml';
const SOAK_MS = 5000;
const MEMORY_CAP = `  limitRange:
    limits:
      - { type: Container, max: { memory: 256Mi }, default: { memory: 256Mi }, defaultRequest: { memory: 64Mi } }
`;

export const scenes: readonly Scene[] = [
  {
    title: 'The tenants in git appear in both clusters',
    async play(stage) {
      await awaitPods(stage, { staging: 10, canary: 10, rest: 10 });
      await runWorkload(stage.clusters.prod, CANARY);
      say(`The team of ${CANARY}, prod's canary, runs a Deployment of its own there, with 1Gi of memory.`);
    },
  },
  {
    title: 'One pull request changes a flavor, and its preview shows the plan',
    async play(stage) {
      const page = await propose(stage, GOOD, 'Give small tenants 20 pods', (text) =>
        text.replace('pods: 10', 'pods: 20'),
      );
      say(await page.awaitComment('preview', '2 waves after staging'));
    },
  },
  {
    title: 'Once it is approved and merged, it goes to staging, to the canary, and to the rest',
    async play(stage) {
      const page = new PullPage(stage, GOOD);
      await page.comment(stage.people.approver, '/lgtm\n/approve');
      const staging = await awaitPods(stage, { staging: 20 });
      const canary = await awaitPods(stage, { canary: 20 });
      const rest = await awaitPods(stage, { rest: 20 });
      assert.ok(canary - staging >= SOAK_MS && rest - canary >= SOAK_MS, 'a wave did not wait for the soak');
      say(await page.awaitComment('result', '### Applied and healthy'));
    },
  },
  {
    title: "A bad change passes staging, and halts at prod's canary",
    async play(stage) {
      const page = await propose(stage, BAD, 'Cap memory', (text) => text.replace('pods: 20', 'pods: 30') + MEMORY_CAP);
      await page.awaitComment('preview', '2 waves after staging');
      await page.comment(stage.people.approver, '/lgtm\n/approve');
      say(await page.awaitComment('result', `/pulls/${REVERT}`));
      await awaitPods(stage, { staging: 30, canary: 30, rest: 20 });
    },
  },
  {
    title: 'The revert goes at once to those that have the change, and the rest never get it',
    async play(stage) {
      const page = new PullPage(stage, REVERT);
      await page.awaitComment('preview', 'Merging changes 2 clusters, 6 tenants');
      await page.comment(stage.people.approver, '/lgtm\n/approve');
      await awaitPods(stage, { staging: 20, canary: 20, rest: 20 });
      say(await page.awaitComment('result', '### Applied and healthy'));
      await stage.clone.git('pull', '--quiet');
    },
  },
];

async function propose(
  stage: Stage,
  number: number,
  title: string,
  edit: (flavor: string) => string,
): Promise<PullPage> {
  const { clone, people } = stage;
  const branch = `change-${number}`;
  await clone.git('pull', '--quiet');
  const flavor = await readFile(join(clone.dir, FLAVOR_FILE), 'utf8');
  await clone.git('switch', '--quiet', '--create', branch);
  await clone.commit(title, { [FLAVOR_FILE]: edit(flavor) });
  const patch = await clone.git('show', '--format=%h %s', '--unified=0');
  show('git show', patch.replace(/^(diff|index|---|@@|$).*\n/gm, ''));
  await clone.push();
  await clone.git('switch', '--quiet', 'main');
  const page = new PullPage(stage, number);
  await page.open(people.developer, branch, title);
  return page;
}

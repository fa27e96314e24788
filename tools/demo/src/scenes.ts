import assert from 'node:assert';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { say, show } from './narrator.ts';
import type { Stage } from './stage.ts';

export interface Scene {
  title: string;
  /** Rejects if Tenantry does not do what the title says. */
  play(stage: Stage): Promise<void>;
}

const STATUS_BRANCH = 'origin/tenantry/status/platform';
const TENANT_FILE = 'tenants/payments.yaml';
const GET_QUOTA = ['get', 'resourcequota', 'payments', '-n', 'payments', '-o', 'jsonpath={.spec.hard.pods}'];

export const scenes: readonly Scene[] = [
  {
    title: 'The tenants in git appear in the cluster',
    async play(stage) {
      await stage.service.waitUntil(async () => {
        await stage.clone.git('fetch', '--quiet');
        const states = await stage.clone.git('grep', '-h', '^state:', STATUS_BRANCH, '--', 'tenant');
        assert.match(states, /^(state: Ready\n)+$/);
      });
      await kubectl(stage, 'get', 'tenantnamespaces');
    },
  },
  {
    title: 'A pushed commit raises a quota',
    async play(stage) {
      await kubectl(stage, ...GET_QUOTA);
      const before = await readFile(join(stage.clone.dir, TENANT_FILE), 'utf8');
      await stage.clone.commit('Give payments 60 pods', { [TENANT_FILE]: before.replace('pods: 40', 'pods: 60') });
      const patch = await stage.clone.git('show', '--format=%h %s', '--unified=0');
      show('git show', patch.replace(/^(diff|index|---|@@|$).*\n/gm, ''));
      await pushAndAwaitQuota(stage, '60');
    },
  },
  {
    title: 'The result comes back as a commit',
    async play(stage) {
      await awaitStatusOfHead(stage);
      await git(stage, 'log', '--format=%h %an: %s', STATUS_BRANCH);
      await git(stage, 'grep', '-h', '-E', '^(state|revision):', STATUS_BRANCH, '--', 'tenant/payments.yaml');
    },
  },
  {
    title: 'git revert brings the old quota back',
    async play(stage) {
      await git(stage, 'revert', '--no-edit', 'HEAD');
      await pushAndAwaitQuota(stage, '40');
      await awaitStatusOfHead(stage);
    },
  },
];

async function pushAndAwaitQuota(stage: Stage, pods: string): Promise<void> {
  await git(stage, 'push', '--quiet');
  const pushedAt = Date.now();
  await stage.service.waitUntil(async () => assert.equal(await stage.cluster.kubectl(GET_QUOTA), pods));
  say(`Applied ${((Date.now() - pushedAt) / 1000).toFixed(1)} s after the push.`);
  await kubectl(stage, ...GET_QUOTA);
}

async function awaitStatusOfHead({ clone, service }: Stage): Promise<void> {
  const head = (await clone.git('rev-parse', 'HEAD')).trim();
  await service.waitUntil(async () => {
    await clone.git('fetch', '--quiet');
    const status = await clone.git('show', `${STATUS_BRANCH}:tenant/payments.yaml`);
    assert.ok(status.includes(head) && status.includes('state: Ready'), `the status is still:\n${status}`);
  });
}

export async function kubectl({ cluster }: Stage, ...args: string[]): Promise<void> {
  show(commandLine('kubectl', args), await cluster.kubectl(args));
}

async function git({ clone }: Stage, ...args: string[]): Promise<void> {
  show(commandLine('git', args), await clone.git(...args));
}

function commandLine(program: string, args: readonly string[]): string {
  return [program, ...args.map((arg) => (/^[\w./:=-]+$/.test(arg) ? arg : `'${arg}'`))].join(' ');
}

import assert from 'node:assert';
import { randomBytes } from 'node:crypto';
import { cp } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import {
  createTempDirectory,
  createWorkingCopy,
  freePort,
  type GiteaRepository,
  type GiteaUser,
  type Sandbox,
  type SandboxCluster,
  type SandboxProcess,
  startCluster,
  startProcess,
  startSandbox,
  type WorkingCopy,
  writeContexts,
} from '@tenantry/sandbox';
import { pathWithTools } from '@tenantry/toolchain';

const BUNDLE = fileURLToPath(new URL('../../../dist/tenantry.js', import.meta.url));
const EXAMPLE = fileURLToPath(new URL('../../../examples/fleet', import.meta.url));

export const CLUSTERS = ['staging', 'prod'] as const;

/** What the scenes play on. */
export interface Stage extends Pick<Sandbox, 'gitea' | 'stop'> {
  clusters: Record<(typeof CLUSTERS)[number], SandboxCluster>;
  /** It has a context for each. */
  kubeconfig: string;
  repository: GiteaRepository;
  /** The platform team's clone, with the example pushed. */
  clone: WorkingCopy;
  /** One proposes changes, and the other is in OWNERS. */
  people: Record<'developer' | 'approver', GiteaUser>;
  service: SandboxProcess;
  serviceUrl: string;
}

/** The sandbox's processes and directories end with this process, so a failure here leaves nothing behind. */
export async function setStage(): Promise<Stage> {
  const [sandbox, staging] = await Promise.all([startSandbox(), startCluster({ controllers: false })]);
  const { cluster: prod, gitea, redis } = sandbox;
  const repository = await gitea.createRepository('platform');
  const clone = await createWorkingCopy({ remote: repository.url, token: gitea.token });
  await cp(EXAMPLE, clone.dir, { recursive: true });
  await clone.commit('Describe the fleet');
  await clone.push();

  const repo = `/repos/${repository.owner}/${repository.name}`;
  async function collaborator(name: string): Promise<GiteaUser> {
    const user = await gitea.createUser(name);
    const { status } = await gitea.api('PUT', `${repo}/collaborators/${name}`, { permission: 'write' });
    assert.equal(status, 204, `Gitea refused ${name} as a collaborator`);
    return user;
  }
  const people = { developer: await collaborator('developer'), approver: await collaborator('approver') };
  const bot = await collaborator('tenantry');

  const listen = `127.0.0.1:${await freePort()}`;
  const serviceUrl = `http://${listen}`;
  const secret = randomBytes(16).toString('hex');
  const hook = await gitea.api('POST', `${repo}/hooks`, {
    type: 'gitea',
    active: true,
    events: ['push', 'pull_request', 'issue_comment', 'status'],
    config: { url: `${serviceUrl}/webhook`, content_type: 'json', secret },
  });
  assert.equal(hook.status, 201, 'Gitea refused the webhook');

  const data = await createTempDirectory('demo');
  const kubeconfig = await writeContexts(data.path, {
    prod: prod.productKubeconfig,
    staging: staging.productKubeconfig,
  });
  const flags = {
    repo: repository.url,
    path: 'clusters',
    forge: 'gitea',
    listen,
    'public-url': serviceUrl,
    redis: redis.url,
    'data-dir': data.path,
  };
  const args = Object.entries(flags).flatMap(([name, value]) => [`--${name}`, value]);
  const service = startProcess(process.execPath, [BUNDLE, 'serve', '--all', ...args, '--log-format', 'text'], {
    env: {
      PATH: pathWithTools(),
      KUBECONFIG: kubeconfig,
      TENANTRY_FORGE_TOKEN: bot.token,
      TENANTRY_WEBHOOK_SECRET: secret,
    },
  });

  async function stop(): Promise<void> {
    await service.stop();
    await Promise.all([sandbox.stop(), staging.stop(), clone.remove(), data.remove()]);
  }
  return { gitea, clusters: { staging, prod }, kubeconfig, repository, clone, people, service, serviceUrl, stop };
}

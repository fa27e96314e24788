import { randomUUID } from 'node:crypto';
import {
  createTempDirectory,
  createWorkingCopy,
  eventually,
  freePort,
  type Sandbox,
  startProcess,
} from '@tenantry/sandbox';
import { expect, onTestFinished } from 'vitest';
import { BUNDLE } from './cli.ts';

type Files = Record<string, string | null>;
type Env = Record<string, string | undefined>;

export function tenant(name: string, pods: number): string {
  return definition('TenantNamespace', name, { quota: { pods } });
}

export function definition(kind: string, name: string, spec: object): string {
  return JSON.stringify({ apiVersion: 'miscscripts.pnnl.gov/v1beta1', kind, metadata: { name }, spec });
}

export function configMap(name: string, value: string): string {
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name, namespace: 'default' },
    data: { value },
  });
}

/** A repository on Gitea, and the means to run Tenantry on it. All of it ends with the test. */
export async function createProject(sandbox: Sandbox, name: string = randomUUID()) {
  const { token } = sandbox.gitea;
  return projectAt(sandbox, await sandbox.gitea.createRepository(name, { unguarded: true }), {
    person: token,
    service: token,
  });
}

export async function projectAt<Repository extends { url: string }>(
  { cluster, redis }: Sandbox,
  repository: Repository,
  tokens: Record<'person' | 'service', string>,
) {
  const clone = await createWorkingCopy({ remote: repository.url, token: tokens.person });
  const home = await createTempDirectory('home');
  const running: { stop(signal: NodeJS.Signals): Promise<unknown> }[] = [];
  onTestFinished(async () => {
    await Promise.all(running.map((service) => service.stop('SIGKILL')));
    await Promise.all([clone.remove(), home.remove()]);
  });

  async function start(args: readonly string[], env: Env = {}, port?: number) {
    const listen = `127.0.0.1:${port ?? (await freePort())}`;
    const service = startProcess(process.execPath, [BUNDLE, ...args], {
      env: {
        PATH: process.env.PATH,
        HOME: home.path,
        KUBECONFIG: cluster.productKubeconfig,
        TENANTRY_FORGE_TOKEN: tokens.service,
        TENANTRY_REPO: repository.url,
        TENANTRY_REDIS: redis.url,
        TENANTRY_POLL: '1s',
        TENANTRY_LISTEN: listen,
        ...env,
      },
    });
    running.push(service);
    const url = `http://${listen}`;
    const text = async (path: string) => (await fetch(url + path)).text();
    const metric = async (series: string) => {
      const lines = (await text('/metrics')).split('\n');
      return Number(lines.find((line) => line.startsWith(`tenantry_${series} `))?.split(' ')[1] ?? 0);
    };
    const logs = () => {
      const lines = service.output().split('\n').slice(0, -1);
      return lines.map((line) => JSON.parse(line));
    };
    const logged = (fields: object) =>
      service.waitUntil(() => expect(logs()).toContainEqual(expect.objectContaining(fields)));
    return {
      ...service,
      url,
      text,
      metric,
      logs,
      logged,
      synced: (revision: string) => logged({ msg: 'synced', revision }),
      ready: () => service.waitUntil(async () => expect(await text('/readyz')).toBe('ok\n')),
      /** Waits until a counter has grown by so much. */
      async counts(series: string, more: number) {
        const target = (await metric(series)) + more;
        await service.waitUntil(async () => expect(await metric(series)).toBeGreaterThanOrEqual(target));
      },
    };
  }

  async function statusGit(...args: string[]) {
    await clone.git('fetch', '--quiet');
    return clone.git(...args);
  }

  return {
    repository,
    clone,
    home: home.path,
    start,
    async push(message: string, files?: Files) {
      const commit = await clone.commit(message, files);
      await clone.push();
      return commit;
    },
    statusGit,
    /** Waits until a file of the status branch holds each of these texts. */
    status: (instance: string, file: string, ...texts: string[]) =>
      eventually(async () => {
        const content = await statusGit('show', `origin/tenantry/status/${instance}:${file}`);
        for (const text of texts) expect(content).toContain(text);
        return content;
      }),
  };
}

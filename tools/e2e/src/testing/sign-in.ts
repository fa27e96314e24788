import { cp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { readYaml } from '@tenantry/model';
import { createTempDirectory, freePort, run, startMockIssuer, startProcess } from '@tenantry/sandbox';
import { toolPath } from '@tenantry/toolchain';
import { expect, onTestFinished } from 'vitest';

/** The watcher's pod, as the manifests have it with the component `oauth2-proxy`. */
async function watcherPod() {
  const directory = await createTempDirectory('install');
  onTestFinished(() => directory.remove());
  await cp(new URL('../../../../manifests', import.meta.url), join(directory.path, 'base'), { recursive: true });
  await writeFile(join(directory.path, 'kustomization.yaml'), 'resources: [base]\ncomponents: [base/oauth2-proxy]\n');
  const built = await run(toolPath('kustomize'), ['build', directory.path]);
  const objects = readYaml(built, { file: 'built', duplicateKeys: 'last-wins' }).documents.map(({ value }) => value);
  return objects.find(({ kind, metadata }) => kind === 'Deployment' && metadata.name === 'tenantry-watcher').spec
    .template;
}

/** The real oauth2-proxy with the manifests' arguments, in front of a service that is to listen on `upstreamPort`. */
export async function startSignInProxy(upstreamPort: number, groups: Record<string, string[]>) {
  const [pod, issuer, port] = await Promise.all([watcherPod(), startMockIssuer('tenantry', groups), freePort()]);
  onTestFinished(issuer.stop);
  const [main, sidecar] = pod.spec.containers;
  const url = `http://127.0.0.1:${port}`;
  const args = sidecar.args.map((arg) =>
    arg.replace(':4180', `127.0.0.1:${port}`).replace(':8080', `:${upstreamPort}`),
  );
  const proxy = startProcess(toolPath('oauth2-proxy'), args, {
    env: {
      OAUTH2_PROXY_OIDC_ISSUER_URL: issuer.url,
      OAUTH2_PROXY_CLIENT_ID: 'tenantry',
      OAUTH2_PROXY_CLIENT_SECRET: 'unused',
      OAUTH2_PROXY_COOKIE_SECRET: '0123456789abcdef0123456789abcdef',
      OAUTH2_PROXY_REDIRECT_URL: `${url}/oauth2/callback`,
    },
  });
  onTestFinished(async () => void (await proxy.stop('SIGKILL')));
  await proxy.waitUntil(async () => expect((await fetch(`${url}/ping`)).status).toBe(200));

  const cookiesOf = ({ headers }: Response) =>
    headers
      .getSetCookie()
      .map((cookie) => cookie.split(';')[0])
      .join('; ');
  return {
    url,
    pod,
    /** What the manifests add to the watcher's environment. */
    env: Object.fromEntries(
      main.env.filter(({ name }) => name.includes('PROXY')).map(({ name, value }) => [name, value]),
    ),
    /** Gives a `fetch` of paths with the user's cookie. */
    async signIn(user: string) {
      const started = await fetch(url, { redirect: 'manual' });
      const granted = await fetch(`${started.headers.get('location')}&login_hint=${user}`, { redirect: 'manual' });
      const headers = { cookie: cookiesOf(started) };
      const back = await fetch(granted.headers.get('location') ?? '', { redirect: 'manual', headers });
      expect(back.status, proxy.output()).toBe(302);
      const cookie = cookiesOf(back);
      return (path: string, more = {}) => fetch(`${url}/${path}`, { headers: { cookie, ...more } });
    },
  };
}

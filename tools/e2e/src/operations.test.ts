import { readdir, readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { readYaml } from '@tenantry/model';
import { startCluster, startGitea, startRedis } from '@tenantry/sandbox';
import { startChatReceiver } from '@tenantry/watcher/testing/chat-receiver';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { tenantry } from './testing/cli.ts';
import { parseExposition, unknownIn } from './testing/metrics.ts';
import { configMap, createProject } from './testing/service.ts';

const inCheckout = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));
const read = (path) => readFile(inCheckout(path), 'utf8');

let cluster, gitea, redis;
beforeAll(async () => {
  [cluster, gitea, redis] = await Promise.all([startCluster({ controllers: false }), startGitea(), startRedis()]);
});
afterAll(() => Promise.all([cluster.stop(), gitea.stop(), redis.stop()]));

test('doctor passes a good set-up without writing, and says how to fix a bad one', async () => {
  const project = await createProject({ cluster, gitea, redis });
  await project.push('Start', { 'tenantry.yaml': 'name: doctor\n' });
  const { url, owner, name } = project.repository;
  const doctor = async (args, env) => {
    const common = { HOME: project.home, TMPDIR: project.home, TENANTRY_REPO: url, TENANTRY_TIMEOUT: '2m' };
    const good = {
      KUBECONFIG: cluster.productKubeconfig,
      TENANTRY_FORGE_TOKEN: gitea.token,
      TENANTRY_REDIS: redis.url,
    };
    const run = await tenantry(['doctor', ...args], { env: { ...common, ...good, TENANTRY_SEAL_KEY: name, ...env } });
    return { ...run, by: Object.fromEntries((run.json?.checks ?? []).map((check) => [check.name, check])) };
  };

  const refs = await project.clone.git('ls-remote', 'origin');
  const good = await doctor(['-o', 'json', '--poll', '1s'], { TENANTRY_WEBHOOK_SECRET: 'a-secret' });
  expect(good.json.checks.filter(({ status }) => status !== 'ok')).toMatchObject([{ name: 'notifications' }]);
  for (const tool of [
    'helm',
    'kustomize',
    'sops',
    'ansible',
    'kubernetes.core',
    'python-kubernetes',
    'cluster',
    'redis',
  ]) {
    expect(good.by[tool].message).toMatch(/\d+\.\d+\.\d+/);
  }
  expect(good.code).toBe(0);
  expect(await cluster.writes()).toEqual([]);
  expect(await project.clone.git('ls-remote', 'origin')).toBe(refs);
  expect(await readdir(project.home)).toEqual([]);

  const reader = await gitea.createUser('reader');
  await gitea.api('PUT', `/repos/${owner}/${name}/collaborators/reader`, { permission: 'read' });
  const kubeconfig = JSON.parse(await cluster.kubectl(['config', 'view', '--raw', '--minify', '-o', 'json']));
  kubeconfig.users[0].user.as = 'nobody';
  await project.clone.write({ '.git/kubeconfig': JSON.stringify(kubeconfig) });
  const bad = await doctor(['--role', 'watcher'], {
    KUBECONFIG: `${project.clone.dir}/.git/kubeconfig`,
    TENANTRY_FORGE_TOKEN: reader.token,
  });
  expect(bad.stdout).toMatch(/^failed +crds +not installed: units\.tenantry\.dev.*\n +fix: have an administrator/m);
  expect(bad.stdout).toMatch(/^failed +rights +may not get, list, watch, create, update units.*\n +fix: bind/m);
  expect(bad.stdout).toMatch(/^failed +git-push .*may only read\n +fix: give that account write access/m);
  expect(bad.stdout).toMatch(/^failed +forge .*cannot set statuses.*\n +fix: .*write access/m);
  expect(bad.stdout).toMatch(/^ok +git-fetch/m);
  expect(bad.stdout).toMatch(/4 failures, 1 warning\n$/);
  expect(bad.code).toBe(2);

  const refused = await doctor(['--role', 'watcher', '-o', 'json'], { TENANTRY_FORGE_TOKEN: 'canary'.repeat(6) });
  expect(refused.by).toMatchObject({ forge: { status: 'failed' }, 'git-fetch': { status: 'failed' } });
  expect(refused.stdout + refused.stderr).not.toContain('canary');

  const misplaced = await doctor(['--role', 'watcher', '--path', 'elsewhere', '-o', 'json']);
  expect(misplaced).toMatchObject({ code: 1, by: { repository: { fix: expect.stringContaining('--path') } } });
});

test('a failure and its recovery are told once across a restart, and all that monitoring names is exposed', async () => {
  const project = await createProject({ cluster, gitea, redis });
  const chat = await startChatReceiver();
  onTestFinished(chat.stop);
  const release = (port) =>
    JSON.stringify({
      apiVersion: 'tenantry.dev/v1alpha1',
      kind: 'Release',
      metadata: { name: 'shop', namespace: 'default' },
      spec: { chart: './chart', values: { password: 'planted-canary', port } },
    });
  await project.push('Start', {
    'tenantry.yaml': 'name: told\n',
    'release.json': release(0),
    'chart/Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
    'chart/templates/map.yaml': `{{ if not .Values.port }}{{ fail (print "<!channel> " .Values.password " ${chat.key}") }}{{ end }}\n${configMap('shop', 'a')}`,
  });
  const start = () =>
    project.start(['serve', '--public-url', 'https://example.org'], {
      TENANTRY_NOTIFY_URL: chat.url,
      TENANTRY_FORGE: 'gitea',
    });

  const first = await start();
  await first.ready();
  await first.stop();
  expect(chat.messages).toEqual([
    expect.stringMatching(/`release\/default\/shop` is Blocked.*&lt;!channel&gt; \*\*\* \*\*\*/),
  ]);
  expect(chat.messages[0]).toContain('<https://example.org/#/units/release/default/shop|details>');

  const second = await start();
  await second.ready();
  expect(await second.metric('units{state="Blocked"}')).toBe(1);
  expect(await second.metric('commit_to_applied_seconds_count')).toBe(0);
  await project.push('Repair, and watch', {
    'release.json': release(80),
    'watches.yaml': `[{version: v1, kind: ConfigMap, playbook: play.yml, manageStatus: false, selector: {matchLabels: {seen: 'yes'}}}]`,
    'play.yml': '[{hosts: localhost, gather_facts: false, tasks: []}]',
    'seen.json': configMap('seen', 'a').replace('"name"', '"labels":{"seen":"yes"},"name"'),
  });
  await second.waitUntil(async () => expect(await second.text('/metrics')).toContain('tenantry_watch_runs_total{'));
  await second.waitUntil(async () => expect(await second.metric('notifications_total{outcome="sent"}')).toBe(1));
  expect(chat.messages.slice(1)).toEqual([
    expect.stringMatching(/dashboard>\n.*1 unit stopped failing:\n• `release\/default\/shop`$/),
  ]);
  expect(await second.metric('commit_to_applied_seconds_count')).toBe(1);
  expect(await second.metric('ready')).toBe(1);
  expect(first.output() + second.output()).not.toContain(chat.key);

  const exposed = parseExposition(await second.text('/metrics'));
  expect([...exposed.series.get('tenantry_build_info').get('version')]).toEqual([
    JSON.parse(await read('package.json')).version,
  ]);
  await expectExamplesToMatch(exposed);
  await expectDocsToMatch(exposed);
});

async function expectExamplesToMatch(exposed) {
  const text = await read('examples/monitoring/monitoring/alerts.yaml');
  const [{ rules }] = readYaml(text, { file: 'alerts', duplicateKeys: 'error' }).documents[0].value.spec.groups;
  const { panels, templating } = JSON.parse(await read('examples/monitoring/grafana.json'));
  const queries = [
    ...rules.map(({ expr, annotations }) => [expr, JSON.stringify(annotations)]),
    ...panels.flatMap(({ targets }) => targets.map(({ expr, legendFormat = '' }) => [expr, legendFormat])),
    ...templating.list.filter(({ type }) => type === 'query').map(({ query }) => [query, '']),
  ];
  expect(queries.flatMap(([query, words]) => unknownIn(query, words, exposed))).toEqual([]);
  expect(unknownIn('sum by (kind) (tenantry_units{state="Lost"} + tenantry_none)', '{{state}}', exposed)).toEqual([
    'state="Lost"',
    'tenantry_none',
    'kind',
    'state',
  ]);
  const alerts = (await read('docs/operate/monitoring.md')).match(/(?<=^\| `)Tenantry\w+/gm);
  expect(alerts).toEqual(rules.map(({ alert }) => alert));
}

async function expectDocsToMatch({ types, series }) {
  const rows = [
    ...(await read('docs/operate/monitoring.md')).matchAll(/^\| `(tenantry_\w+)` +\| (\w+) +\|([^|]*)\|/gm),
  ];
  const ours = [...types].filter(([name]) => name.startsWith('tenantry_'));
  expect(rows.map(([, name, type]) => [name, type]).sort()).toEqual(ours.sort());
  for (const [, name, type, cell] of rows) {
    expect(name.endsWith('_total'), name).toBe(type === 'counter');
    const exposed = series.get(type === 'histogram' ? `${name}_count` : name);
    const labels = cell.split(';').flatMap((part) => (part.trim() ? [part.match(/(?<=`)\w+(?=`)/g)] : []));
    expect(labels.map(([label]) => label).sort(), name).toEqual([...exposed.keys()].sort());
    for (const [label, ...values] of labels.filter(({ length }) => length > 1)) {
      // A watch's series begins with its first run that ends so.
      if (name === 'tenantry_watch_runs_total') expect(values).toEqual(expect.arrayContaining([...exposed.get(label)]));
      else expect(values.sort(), name).toEqual([...exposed.get(label)].sort());
    }
  }
  for (const page of (await readdir(inCheckout('docs'), { recursive: true })).filter((name) => name.endsWith('.md'))) {
    const named = (await read(`docs/${page}`)).match(/(?<=[`(])tenantry_\w+/g) ?? [];
    expect(
      named.filter((name) => !types.has(name) && !series.has(name)),
      page,
    ).toEqual([]);
  }
}

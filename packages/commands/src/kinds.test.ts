import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createCatalogReader, jsonSchemaOf } from '@tenantry/catalog';
import { kindOf, kindOfId } from '@tenantry/model';
import { snapshotOfFiles } from '@tenantry/pipeline';
import { createRenderer } from '@tenantry/render';
import { afterAll, describe, expect, test } from 'vitest';
import { checkSnapshot } from './check.ts';
import { KINDS } from './kinds.ts';

const object = (apiVersion, kind, rest) =>
  `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata: {name: a, namespace: pay}\n${rest}\n`;
const PLAYBOOK = '[{hosts: localhost, tasks: [{ping: {}}]}]';

/** For each kind, the files of one valid unit. The first defines it, and has VALUE where a change matters. */
const SAMPLES = {
  tenant: {
    'a.yaml': object('miscscripts.pnnl.gov/v1beta1', 'TenantNamespace', 'spec: {userNamespaceLabels: {a: VALUE}}'),
  },
  manifests: { 'a.yaml': object('v1', 'ConfigMap', 'data: {a: VALUE}') },
  release: {
    'a.yaml': object('tenantry.dev/v1alpha1', 'Release', 'spec: {chart: ./chart, values: {a: VALUE}}'),
    'chart/Chart.yaml': '{apiVersion: v2, name: a, version: 1.0.0}',
    'chart/templates/a.yaml': object('v1', 'ConfigMap', 'data: {a: {{ .Values.a }} }'),
  },
  play: { 'a.yaml': object('tenantry.dev/v1alpha1', 'Play', `spec: {playbook: ${PLAYBOOK}, vars: {a: VALUE}}`) },
  watch: {
    'watches.yaml': '- {group: a.org, version: v1, kind: Site, playbook: site.yml, vars: {a: VALUE}}\n',
    'site.yml': PLAYBOOK,
  },
  source: { 'a.yaml': object('tenantry.dev/v1alpha1', 'Source', 'spec: {repo: "https://git.example.org/VALUE.git"}') },
};

const renderer = createRenderer({ env: process.env });
afterAll(() => renderer.close());

function snapshotOf(sample, directory, settings = {}) {
  const placed = Object.entries(sample).map(([path, text]) => [`${directory}/${path}`, text]);
  const contents = { 'tenantry.yaml': 'name: test', ...settings, ...Object.fromEntries(placed) };
  const oidOf = (text) => createHash('sha1').update(text).digest('hex');
  const files = new Map(Object.entries(contents).map(([path, text]) => [path, { type: 'file', oid: oidOf(text) }]));
  const tree = { revision: 'test', files, read: async (path) => Buffer.from(contents[path]) };
  return snapshotOfFiles('.', tree, createCatalogReader({ kinds: KINDS }), '.');
}

describe.each(KINDS)('the kind $type', (kind) => {
  const sample = SAMPLES[kind.type] ?? {};
  const [[file, text] = []] = Object.entries(sample);
  async function unitWith(definition) {
    const { catalog } = await snapshotOf({ ...sample, [file]: definition }, 'apps');
    expect(catalog.units.size).toBe(1);
    return [...catalog.units.values()][0];
  }

  test('has a sample, which is one unit of this kind', async () => {
    expect(SAMPLES).toHaveProperty(kind.type);
    const unit = await unitWith(text);
    expect(unit).toMatchObject({ errors: [], source: { file: `apps/${file}` } });
    expect(kindOf({ kinds: KINDS }, unit)).toBe(kind);
    expect(kindOfId({ kinds: KINDS }, unit.id)).toBe(kind);
  });

  test('has a digest that follows the content, and not its lines or comments', async () => {
    const { digest } = await unitWith(text);
    expect((await unitWith(`# A comment.\n${text}`)).digest).toBe(digest);
    expect((await unitWith(text.replace('VALUE', 'OTHER'))).digest).not.toBe(digest);
  });

  test.each(Object.keys(sample).slice(1))('has a digest that follows %s too', async (other) => {
    const digestWith = async (content) =>
      [...(await snapshotOf({ ...sample, [other]: content }, 'apps')).catalog.units.values()][0].digest;
    expect(await digestWith(sample[other].replace(/\ba\b|localhost/, 'b'))).not.toBe(await digestWith(sample[other]));
  });

  test('passes a mark against deletion on to all its objects', async () => {
    const marked = text.replace(/metadata: \{/, '$&annotations: {tenantry.dev/prune: disabled}, ');
    const { objects } = await checkSnapshot(await snapshotOf({ ...sample, [file]: marked }, 'apps'), { renderer });
    expect(objects.filter(({ metadata }) => metadata.annotations?.['tenantry.dev/prune'] !== 'disabled')).toEqual([]);
  });

  test('is checked with no cluster, and has objects unless it runs something or names a repository', async () => {
    const { result, objects } = await checkSnapshot(await snapshotOf(sample, 'apps'), { renderer });
    expect(result.units).toMatchObject([{ state: 'Ready' }]);
    expect(objects.length > 0).toBe(!kind.runner?.reconcile && !kind.teamSourceOf);
  });

  test("is refused in a team's directory, unless it is allowed there", async () => {
    const tenant = SAMPLES.tenant['a.yaml'].replace('name: a', 'name: pay');
    const settings = { 'tenantry.yaml': 'name: test\nteams: teams', 'pay.yaml': tenant };
    const { catalog } = await snapshotOf(sample, 'teams/pay', settings);
    expect(catalog.diagnostics.some(({ code }) => code === 'team-refused')).toBe(!kind.allowedInTeams);
  });

  test('has a schema for editors of all that it reads', () => {
    for (const { name } of [...(kind.definitions ?? []), ...(kind.files ?? [])])
      expect(jsonSchemaOf(KINDS, name)).toHaveProperty('title');
  });
});

test("at most 10 lines outside the kinds' folders tell one kind from another", () => {
  const root = join(import.meta.dirname, '../../..');
  const types = KINDS.map(({ type }) => type).join('|');
  const branch = new RegExp(
    [
      `(?<!event\\.)\\btype [!=]== '(?:${types})'`,
      `case '(?:${types})'`,
      `'(?:${types})/'[:)]`,
      `\\[(?:${types})Kind, \\w+\\]`,
      `\\bis(?:Chart)?(?:${types})(?:\\((?:unit|id|group)\\b|\\))`,
      `\\brecord\\??\\.(?:${types})\\b`,
    ].join('|'),
    'i',
  );
  const lines = execFileSync('git', ['ls-files', '-co', '--exclude-standard', 'apps', 'packages'], {
    cwd: root,
    encoding: 'utf8',
  })
    .split('\n')
    .filter((path) => /\/src\/.*\.tsx?$/.test(path) && !/^packages\/kinds\/|\.test\.|\/testing\//.test(path))
    .filter((path) => existsSync(join(root, path)))
    .flatMap((path) =>
      readFileSync(join(root, path), 'utf8')
        .split('\n')
        .filter((line) => branch.test(line))
        .map((line) => `${path}: ${line.trim()}`),
    );
  expect(lines.length, lines.join('\n')).toBeLessThanOrEqual(10);
});

import { spawn } from 'node:child_process';
import { mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { readYaml } from '@tenantry/model';
import { createTempDirectory } from '@tenantry/sandbox';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { BUNDLE, finished, tenantry } from './testing/cli.ts';

let scratch;
beforeAll(async () => {
  scratch = await createTempDirectory('editor');
  await mkdir(join(scratch.path, 'bin'));
  await symlink(BUNDLE, join(scratch.path, 'bin/tenantry'));
});
afterAll(() => scratch.remove());

/** As a user's shell, with `tenantry` on PATH, and none of the developer's settings. */
function shell(cwd, script, variables = {}) {
  const env = {
    PATH: `${join(scratch.path, 'bin')}${delimiter}${process.env.PATH}`,
    HOME: scratch.path,
    GIT_CONFIG_NOSYSTEM: '1',
    ...{ GIT_AUTHOR_NAME: 'test', GIT_COMMITTER_NAME: 'test', EMAIL: 'test@example.org' },
    ...variables,
  };
  return finished(spawn('bash', ['--norc', '-e', '-c', script], { cwd, env }));
}

async function repository(name, files) {
  const directory = join(scratch.path, name);
  await write(directory, files);
  await shell(directory, 'git init -q -b main');
  return directory;
}

async function write(directory, files) {
  for (const [path, text] of Object.entries(files)) {
    await mkdir(join(directory, path, '..'), { recursive: true });
    await writeFile(join(directory, path), text);
  }
}

async function yamlOf(path) {
  const text = await readFile(new URL(`../../../${path}`, import.meta.url), 'utf8');
  return readYaml(text, { file: path, duplicateKeys: 'error' }).documents[0].value;
}

const configMap = (name, value, metadata = '') =>
  `{apiVersion: v1, kind: ConfigMap, metadata: {name: ${name}, namespace: default, ${metadata}}, data: {a: ${value}}}\n`;

test('bash completes choices, directories and unit ids, and runs nothing that an id holds', async () => {
  const directory = await repository('completion', {
    'tenantry.yaml': 'name: a',
    'a $(touch b)/a.yaml': configMap('a', 'a'),
  });
  const script = `eval "$(tenantry completion bash)"
    tab() { COMP_WORDS=(tenantry "$@"); COMP_CWORD=$#; _tenantry tenantry "\${!#}"; printf '%s\\n' "\${COMPREPLY[@]}"; }
    set +e; tab diff --output = m; tab check a; tab explain man; ls`;
  expect((await shell(directory, script)).stdout.split('\n')).toEqual([
    'markdown',
    'a $(touch b)',
    String.raw`manifests/a\ \$\(touch\ b\)`,
    ...['a $(touch b)', 'tenantry.yaml', ''],
  ]);
});

test('the hook checks what a commit would hold, in every instance', async () => {
  const [{ entry }, other] = await yamlOf('.pre-commit-hooks.yaml');
  expect(other.entry).toBe(entry);
  const directory = await repository('hook', {
    'prod/tenantry.yaml': 'name: prod',
    'test/tenantry.yaml': 'name: test',
    'test/a.yaml': configMap('a', 'a', 'annotations: {tenantry.dev/depends-on: manifests/forgotten}'),
    'test/forgotten/b.yaml': configMap('b', 'b'),
  });
  await writeFile(join(directory, '.git/hooks/pre-commit'), `#!/bin/sh\nexec ${entry}\n`, { mode: 0o755 });
  expect(await shell(directory, 'git add prod test/*.yaml; git commit -m one')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^prod\/tenantry.yaml: no problems\n[^]*^test\/a.yaml:1:.*\[unknown-dependency\]/m),
  });

  // With paths, git gives the hook an index of its own, which lacks the broken file.
  await write(directory, { 'prod/broken.yaml': 'kind: [' });
  expect(await shell(directory, 'git add .; git commit -m two -- test')).toMatchObject({ code: 0 });
});

test("the CI jobs' commands preview a pull request, and fail only for an error", async () => {
  const [github, gitlab] = [await yamlOf('examples/ci/github-actions.yml'), await yamlOf('examples/ci/gitlab-ci.yml')];
  const [install, preview] = github.jobs.preview.steps.map(({ run }) => run);
  const job = gitlab['tenantry-preview'];
  expect(install + preview).not.toContain('${{');

  const directory = await repository('ci.git', { 'tenantry.yaml': 'name: a', 'a.yaml': configMap('a', 'old') });
  await shell(directory, 'git add .; git commit -m base; git checkout --detach');
  const variables = {
    ...{ GITHUB_SERVER_URL: `file://${scratch.path}`, GITHUB_REPOSITORY: 'ci', GITHUB_BASE_REF: 'main', NUMBER: '1' },
    GITHUB_STEP_SUMMARY: join(scratch.path, 'summary.md'),
  };
  for (const [value, code, words] of [
    ['new', 0, 'ConfigMap'],
    ['1', 1, 'must be text'],
  ]) {
    await write(directory, { 'a.yaml': configMap('a', value) });
    const { stdout } = await shell(
      directory,
      'git commit -qam change; git update-ref refs/pull/1/head HEAD; git rev-parse HEAD main',
    );
    const [CI_COMMIT_SHA, CI_MERGE_REQUEST_DIFF_BASE_SHA] = stdout.split('\n');
    expect(await shell(scratch.path, preview, variables)).toMatchObject({ code, stderr: '' });
    expect(
      await shell(directory, job.script.join('\n'), { CI_COMMIT_SHA, CI_MERGE_REQUEST_DIFF_BASE_SHA }),
    ).toMatchObject({ code, stderr: '' });
    for (const file of [variables.GITHUB_STEP_SUMMARY, join(directory, job.artifacts.paths[0])]) {
      expect(await readFile(file, 'utf8')).toContain(words);
    }
  }

  // An npm that only reports, as a bare name must never reach a registry.
  for (const script of [install, job.before_script[1]]) {
    const run = (TENANTRY_PACKAGE) => shell(directory, `npm() { echo "$@"; }\n${script}`, { TENANTRY_PACKAGE });
    const pinned = `git+https://git.example.org/tenantry.git#${'a'.repeat(40)}`;
    expect(await run(pinned)).toMatchObject({ code: 0, stdout: `install --global ${pinned}\n` });
    for (const loose of ['', 'tenantry', 'git+https://git.example.org/tenantry.git#main'])
      expect((await run(loose)).code).toBe(2);
  }
});

test("schema --write keeps the user's settings, and explain needs no cluster", async () => {
  const cwd = await repository('schemas', {
    'tenantry.yaml': 'name: a',
    '.vscode/settings.json': '{}',
    'a.yaml': configMap('a', 1),
  });
  expect(await tenantry(['schema', '--write'], { cwd })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('"yaml.schemas"'),
  });
  expect(await readFile(join(cwd, '.vscode/settings.json'), 'utf8')).toBe('{}');
  expect(JSON.parse(await readFile(join(cwd, '.tenantry/schemas/watches.json'), 'utf8')).type).toBe('array');
  expect(await tenantry(['explain', 'manifests/.', '-o', 'json'], { cwd })).toMatchObject({
    code: 1,
    json: { state: 'Unknown', message: expect.stringContaining('kubeconfig'), next: ['Fix a.yaml:1.'] },
  });
});

import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseJson, UnreachableError } from '@tenantry/model';
import { startSshd } from '@tenantry/sandbox';
import { afterEach, expect, onTestFinished, test } from 'vitest';
import { createAnsible } from './ansible.ts';
import { contentOf, playbookOf, requestOf, useAnsible } from './testing/content.ts';

const { ansible, dir, leftovers } = await useAnsible({
  env: {
    ...{ TENANTRY_GIT_TOKEN: 'x', KUBERNETES_SERVICE_HOST: 'x', AWS_SECRET_ACCESS_KEY: 'x', GITHUB_TOKEN: 'x' },
    ...{ SSH_AUTH_SOCK: 'x', KUBECONFIG: '/operator', HOME: '/operator', ANSIBLE_FORKS: '3' },
    ANSIBLE_STDOUT_CALLBACK: 'minimal',
  },
  childEnv: { HTTPS_PROXY: 'http://127.0.0.1:1' },
  secrets: ['the-seal-key'],
});
const run = (files, rest = {}, options = {}) => ansible.run(requestOf(contentOf(files), rest), options);

afterEach(() => expect(leftovers()).toEqual([]));

test('a run gets its variables intact, its vault, and only an allow-list of our environment', async () => {
  writeFileSync(join(dir, 'password'), 'vault-password');
  const vaulted = execFileSync('ansible-vault', ['encrypt', '--vault-password-file', 'password', '--output', '-'], {
    input: 'from the vault',
    cwd: dir,
    env: { PATH: process.env.PATH, HOME: dir },
  }).toString();
  const typed = { at: '12:30', on: 'on', yes: 'yes', zip: '0123', big: 9007199254740993n, tiny: 1e-7, none: null };
  const lookup = "{{ lookup('env', 'HOME') }}";
  const tasks = `
    - set_fact: { copied: '{{ spec.list[0] }}', keys: '{{ spec.map | dict2items }}' }
    - copy:
        dest: '{{ out }}'
        content: >-
          {{ [typed, templated, marked, copied, keys[0].key, secret | string, shadowed] | to_json }}
    - shell: ./report.sh > {{ out }}.env
    - debug: { msg: 'done with {{ shadowed }}' }
    - { debug: {}, when: false }`;
  const lines = [];
  const result = await run(
    { 'site.yml': playbookOf(tasks), 'report.sh': '#!/bin/sh\nenv; echo NICE=$(nice); cat "$KUBECONFIG"' },
    {
      vars: {
        ...{ typed, out: join(dir, 'out'), templated: '{{ 1 + 1 }}', shadowed: 'vars' },
        ...{ marked: { __ansible_unsafe: lookup }, secret: { __ansible_vault: vaulted } },
      },
      unsafeVars: { spec: { list: [lookup], map: { [lookup]: 1 } }, shadowed: 'unsafeVars' },
      vaultPassword: 'vault-password',
      env: { EXTRA: 'given' },
    },
    { onLine: (line) => lines.push(line) },
  );

  expect(result).toEqual({
    succeeded: true,
    counts: { ok: 4, changed: 2, skipped: 1, failed: 0, unreachable: 0 },
    failures: [],
    log: lines,
  });
  expect(lines).toEqual([
    'play: localhost',
    'ok: [localhost] set_fact',
    'changed: [localhost] copy',
    'changed: [localhost] shell',
    'ok: [localhost] debug: done with vars',
    'skipped: [localhost] debug',
  ]);
  const seen = parseJson(readFileSync(join(dir, 'out'), 'utf8'));
  expect(seen).toEqual([typed, 2, lookup, lookup, lookup, 'from the vault', 'vars']);
  const env = readFileSync(join(dir, 'out.env'), 'utf8');
  expect(env).not.toMatch(/^(TENANTRY_|KUBERNETES_|AWS_|GITHUB_|SSH_AUTH|\w+=\/operator$)/m);
  expect(env.split('\n')).toEqual(
    expect.arrayContaining([
      ...['ANSIBLE_FORKS=3', 'EXTRA=given', 'HTTPS_PROXY=http://127.0.0.1:1', 'NO_PROXY=localhost,127.0.0.1'],
      expect.stringMatching(/^NICE=1\d$/),
      expect.stringContaining('"clusters":[]'),
    ]),
  );
  expect(await ansible.version()).toMatch(/^2\.\d+\.\d+$/);
});

test('failures name their task, host and line, and hold no secret; ignored and rescued ones do not count', async () => {
  const site = `- hosts: all
  gather_facts: false
  tasks:
    - { debug: { msg: '{{ nope }}' }, ignore_errors: true, when: inventory_hostname == 'loop' }
    - block:
        - import_role: { name: broken }
      always:
        - block: [{ fail: { msg: rescued } }]
          rescue: [{ requeue_after: { time: 1m30s }, collections: [operator_sdk.util] }]
          when: inventory_hostname == 'loop'
`;
  const role = `- name: Loop
  fail: { msg: 'no {{ item }}' }
  loop: [a, b, c]
  when: inventory_hostname == 'loop' and item != 'b'
- name: Quiet
  fail: { msg: '{{ item }}' }
  loop: [unlisted-secret]
  no_log: true
  when: inventory_hostname == 'quiet'
- name: Leak {{ password }} the-seal-key
  shell: echo {{ 'x' * 2000 }} {{ password }} {{ password | b64encode }} >&2; exit 3
`;
  const local = 'ansible_connection=local ansible_python_interpreter="{{ ansible_playbook_python }}"';
  const result = await run(
    { 'site.yml': site, 'roles/broken/tasks/main.yml': role },
    {
      inventory: { text: ['loop', 'quiet', 'leak'].map((host) => `${host} ${local}\n`).join('') },
      vars: { password: 'hunter22' },
      secrets: ['hunter22'],
      verbosity: 3,
    },
  );
  const at = (line) => ({ file: 'roles/broken/tasks/main.yml', line, column: 1 });
  expect(result.failures).toEqual([
    { task: 'broken : Loop', host: 'loop', message: '(item a) no a; (item c) no c', source: at(1) },
    { task: 'broken : Quiet', host: 'quiet', message: 'the output is hidden by no_log', source: at(5) },
    {
      task: 'broken : Leak *** ***',
      host: 'leak',
      message: expect.stringMatching(/^exit code 3; stderr: …x{99,500} \*\*\* \*\*\*=*$/),
      source: at(10),
    },
  ]);
  expect(result).toMatchObject({ succeeded: false, counts: { failed: 3 }, requeueAfterMs: 90_000 });
  expect(result.error).toBeUndefined();
  expect(result.log).toEqual(
    expect.arrayContaining([
      "ignored: [loop] debug: Error while resolving value for 'msg': 'nope' is undefined",
      'rescued: [loop] fail: rescued',
    ]),
  );
  expect(JSON.stringify(result)).not.toMatch(/hunter22|unlisted-secret/);
});

test('a failed command gives its exit code and the end of its output', async () => {
  const tasks = `
    - { shell: 'echo the disk is full; exit 3', ignore_errors: true }
    - { shell: 'echo no {{ item }} >&2; exit 1', loop: [a, b], ignore_errors: true }
    - { command: echo degraded, failed_when: true, ignore_errors: true }
    - name: Migrate
      shell: |
        for n in $(seq 60); do echo "step $n of the migration"; echo "warning: option $n is deprecated" >&2; done
        echo "error: login with hunter22 was refused" >&2; exit 4`;
  const { failures, log } = await run({ 'site.yml': playbookOf(tasks) }, { secrets: ['hunter22'] });
  const [{ message }] = failures;
  expect(message).toMatch(/^exit code 4; stdout: … \| step \d\d .* step 60 of the migration; stderr: … \| warning/);
  expect(message).toMatch(/option 60 is deprecated \| error: login with \*\*\* was refused$/);
  expect(log.slice(1)).toEqual([
    'ignored: [localhost] shell: exit code 3; stdout: the disk is full',
    'ignored: [localhost] shell: (item a) exit code 1; stderr: no a; (item b) exit code 1; stderr: no b',
    expect.stringMatching(/^ignored: \[localhost\] command: exit code 0: .*failed_when.*; stdout: degraded$/),
    `failed: [localhost] Migrate: ${message}`,
  ]);
});

test('a role runs on localhost with facts, and finds its siblings', async () => {
  const tasks = `- assert: { that: [ansible_facts.system is defined, "role_name == 'shop'"] }
- include_role: { name: sibling }`;
  const files = {
    'ops/roles/shop/tasks/main.yml': tasks,
    'roles/shop/tasks/main.yml': '- fail: { msg: namesake }',
    'ops/roles/sibling/tasks/main.yml': '- { debug: {}, when: false }\n',
  };
  const entry = { type: 'role', role: { path: 'ops/roles/shop' } };
  const result = await ansible.run(requestOf(contentOf(files, { entry })));
  expect(result).toMatchObject({ succeeded: true, counts: { ok: 3, skipped: 1 } });
});

test.each([
  ['a syntax error', playbookOf('\n    - name: {{ x }}'), {}, /^site\.yml:4: YAML parsing failed: [^{]+$/],
  ['no host', '- hosts: web\n', {}, /^site\.yml:1: No host in the inventory matches "web"/],
  ['a broken inventory', '- hosts: all\n', { inventory: { text: '[web' } }, /parse inventory/],
  ['a reserved key', '', { unsafeVars: { a: { __ansible_vault: '' } } }, /a has a key __ansible_vault/],
])('%s is said in the error', async (_, site, request, error) => {
  const result = await run({ 'site.yml': site }, request);
  expect(result).toMatchObject({ succeeded: false, failures: [], error: expect.stringMatching(error) });
});

test('an inline playbook lies in its directory, plays without hosts do not fail it, and the log is bounded', async () => {
  const text = '- hosts: web\n'.repeat(205) + playbookOf('\n    - import_tasks: tasks.yml');
  const entry = { type: 'inline', text, directory: 'ops', source: { file: 'ops/play.yaml', line: 7, column: 3 } };
  const result = await ansible.run(requestOf(contentOf({ 'ops/tasks.yml': '- debug: {}' }, { entry })));
  expect(result).toMatchObject({ succeeded: true, counts: { ok: 1 } });
  expect(result.log).toHaveLength(200);
  expect(result.error).toMatch(/^ops\/play\.yaml:7: No host in the inventory matches "web"/);
});

test('an include that cannot be loaded fails the run, unless it is rescued', async () => {
  const includes = ['include_tasks: absent.yml', 'include_role: { name: absent }'];
  const rescued = includes.map((task) => `\n    - { block: [${task}], rescue: [debug: {}] }`).join('');
  expect(await run({ 'site.yml': playbookOf(rescued) })).toMatchObject({
    succeeded: true,
    counts: { failed: 0 },
    failures: [],
  });
  const result = await run({ 'site.yml': playbookOf(`\n    - ${includes[0]}`) });
  expect(result).toMatchObject({ succeeded: false, failures: [{ message: expect.stringContaining("'absent.yml'") }] });
});

test('SSH uses the given key, and refuses a host that is not in knownHosts', async () => {
  const sshd = await startSshd();
  onTestFinished(() => sshd.stop());
  const host = (name, more = '') =>
    `${name} ansible_host=127.0.0.1 ansible_port=${sshd.port} ansible_user=${sshd.user} ${more}\n`;
  const alias = (name) => `ansible_ssh_extra_args="-o HostKeyAlias=${name} -o ControlPath=none"`;
  const changed = readFileSync(sshd.file('changed'), 'utf8').replace(/^\S+/, 'changed');
  const result = await run(
    {
      'site.yml': '- { hosts: all, gather_facts: false, tasks: [{ raw: echo hello }] }',
      hosts: host('known') + host('changed', alias('changed')) + host('unknown', alias('unknown')),
    },
    {
      inventory: { path: 'hosts' },
      sshKey: readFileSync(sshd.file('client'), 'utf8').trim(),
      knownHosts: readFileSync(sshd.file('known'), 'utf8') + changed,
    },
  );
  expect(result).toMatchObject({ succeeded: false, counts: { ok: 1, unreachable: 2 } });
  expect(Object.fromEntries(result.failures.map(({ host, message }) => [host, message]))).toEqual({
    changed: expect.stringContaining('HOST IDENTIFICATION HAS CHANGED'),
    unknown: expect.stringContaining('Host key verification failed'),
  });
});

test('a file outside the repository is refused', async () => {
  await expect(run({ '../outside.yml': '' })).rejects.toThrow('../outside.yml lies outside the repository');
});

test('without Ansible there is no version, and a run or check says what to install', async () => {
  const missing = createAnsible({ env: { PATH: dir } });
  await expect(missing.version()).rejects.toThrow(UnreachableError);
  await expect(missing.run(requestOf(contentOf({})))).rejects.toThrow(UnreachableError);
  await expect(missing.check(contentOf({}), { lint: false })).rejects.toThrow('pip install ansible');
});

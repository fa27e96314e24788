import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { createAnsible } from '@tenantry/ansible';
import { createNetwork } from '@tenantry/net';
import { createRenderer } from '@tenantry/render';
import { createTempDirectory } from '@tenantry/sandbox';
import { toolPath } from '@tenantry/toolchain';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { checkSnapshot, openSource } from '../../index.ts';

const [CURRENT, SDK] = ['ansible-playbook', 'ansible-playbook-sdk'].map((name) => dirname(toolPath(name)));
const network = createNetwork({ env: {} });
const renderer = createRenderer({ env: process.env });
afterAll(() => Promise.all([network.close(), renderer.close()]));

const OPERATOR = {
  'watches.yaml': '- {version: v1, kind: Secret, role: shop}',
  'requirements.yml': `collections:
- acme.listed
- {name: ansible.posix, version: 0.1.0}
- {name: kubernetes.core, version: ">=2"}
- {name: operator_sdk.util, version: "0.5.0"}
- {name: cloud.common, version: "3.0.0"}`,
  'collections/ansible_collections/acme/vendored/README.md': '',
  'roles/shop/tasks/main.yml': `- kubernetes.core.k8s_info: {kind: Pod}
- acme.absent.thing:
- acme.vendored.thing:
- acme.listed.thing:
- operator_sdk.util.k8s_status: {kind: Shop}
- debug: {msg: "{{ a | json_query('b | c.d.e') | ansible.utils.ipaddr }} {{ lookup('acme.lookups.find') }}"}
  collections: [acme.searched, ansible.builtin]`,
};

async function check(files, options) {
  const { path: source, remove } = await createTempDirectory('operator');
  onTestFinished(remove);
  for (const [path, text] of Object.entries({ 'tenantry.yaml': 'name: a', ...files })) {
    await mkdir(dirname(join(source, path)), { recursive: true });
    await writeFile(join(source, path), text);
  }
  const { result } = await checkSnapshot(await openSource({ source, network }), { renderer, ...options });
  return result.diagnostics.map(({ severity, line, message }) => `${severity} ${line} ${message}`).sort();
}

test('check names the collections and Python packages that a watch would lack', { timeout: 60_000 }, async () => {
  expect(await check(OPERATOR, { env: { PATH: SDK } })).toEqual(
    [
      /^warning 2 acme.listed is not installed, so the first run downloads it/,
      /^warning 2 the collection acme.absent is not installed; add it to requirements.yml/,
      /^warning 3 ansible.posix 0.1.0 is not installed.*remove this entry to use \d/,
      /^warning 6 the collection acme.lookups /,
      /^warning 6 this needs the Python package netaddr; run ".*python.* -m pip install netaddr"/,
      /^warning 7 the collection acme.searched /,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
});

test('check says once what to install when the Ansible on PATH will not do', { timeout: 60_000 }, async () => {
  const env = { PATH: CURRENT };
  const ansible = createAnsible({ env });
  onTestFinished(() => ansible.close());
  const play = `apiVersion: tenantry.dev/v1alpha1
kind: Play
metadata: {name: a}
spec: {ansible: current, playbook: {hosts: localhost}}`;
  const found = await Promise.all([
    check(OPERATOR, { env, ansible }),
    check({ 'play.yaml': play }, { env: { PATH: SDK } }),
    check(OPERATOR, { env: { PATH: '/nonexistent' } }),
  ]);
  expect(found).toEqual([
    [expect.stringMatching(/before 2\.19.*PATH has 2\.2\d.*pip install 'ansible<12' kubernetes jsonpatch jmespath/)],
    [expect.stringMatching(/2\.19 or later, and PATH has 2\.17.*pip install 'ansible>=12'/)],
    [],
  ]);
});

import { execFileSync } from 'node:child_process';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { createTempDirectory } from '@tenantry/sandbox';
import { afterAll, expect, test } from 'vitest';
import { contentOf, playbookOf, requestOf, useAnsible, writeFiles } from './testing/content.ts';

const cache = await createTempDirectory('cache');
afterAll(cache.remove);
const { ansible, dir } = await useAnsible({ dataDir: cache.path, concurrency: 2 });
const cached = () => readdirSync(join(cache.path, 'ansible', 'ansible-requirements'));

test('roles and collections are installed once, and a real operator_sdk.util wins over the fallback', async () => {
  writeFiles(dir, { 'greeter/meta/main.yml': 'dependencies: []', 'greeter/tasks/main.yml': '- debug: { msg: hello }' });
  const archive = join(dir, 'greeter.tar.gz');
  execFileSync('tar', ['-czf', archive, '-C', dir, 'greeter']);
  const files = {
    'ops/requirements.yml': `roles: [{ name: greeter, src: '${archive}' }]\ncollections: [{ source: ./util, type: dir }]`,
    'ops/util/galaxy.yml': '{ namespace: operator_sdk, name: util, version: 1.0.0, readme: README.md, authors: [a] }',
    'ops/util/plugins/modules/requeue_after.py': `#!/bin/sh\n# WANT_JSON\necho '{"period": "7s"}'`,
    'ops/util/playbooks/site.yml':
      '- { hosts: localhost, gather_facts: false, roles: [greeter], tasks: [requeue_after: { time: 1s }] }',
  };
  const entry = { type: 'collection-playbook', name: 'operator_sdk.util.site' };
  const content = contentOf(files, { entry, requirements: 'ops/requirements.yml' });

  const [first, checked] = await Promise.all([ansible.run(requestOf(content)), ansible.check(content, { lint: true })]);
  expect(first.error).toBeUndefined();
  expect(first).toMatchObject({ succeeded: true, requeueAfterMs: 7000 });
  expect(first.log).toContain('ok: [localhost] greeter : debug: hello');
  expect(checked.problems).toEqual([]);

  rmSync(archive);
  expect((await ansible.check(content, { lint: false })).problems).toEqual([]);

  // A change to the local collection needs a new install, which now fails and leaves nothing behind.
  const changed = contentOf({ ...files, 'ops/util/README.md': '' }, { entry, requirements: content.requirements });
  const { succeeded, error } = await ansible.run(requestOf(changed));
  expect(succeeded).toBe(false);
  expect(error).toMatch(/^ops\/requirements\.yml:1: ansible-galaxy could not install the requirements: .*greeter/);
  expect(cached()).toHaveLength(1);
});

test('a file from which every entry has been removed requires nothing', async () => {
  const files = { 'site.yml': playbookOf(' []'), 'requirements.yml': '---\n# What the image has\n' };
  const content = contentOf(files, { requirements: 'requirements.yml' });
  expect((await ansible.check(content, { lint: false })).problems).toEqual([]);
});

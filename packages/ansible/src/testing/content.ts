import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { createTempDirectory } from '@tenantry/sandbox';
import { afterAll } from 'vitest';
import { createAnsible } from '../ansible.ts';

/** Content whose entry is site.yml, unless `rest` names another. */
export function contentOf(files, rest = {}) {
  return {
    entry: { type: 'playbook', path: 'site.yml' },
    files: Object.entries(files).map(([path, data]) => ({
      path,
      base64: Buffer.from(data).toString('base64'),
      executable: path.endsWith('.sh'),
    })),
    rolesPaths: [],
    digest: 'digest',
    ...rest,
  };
}

/** A playbook for localhost. The first line of `tasks` is its line 4. */
export function playbookOf(tasks) {
  return `- hosts: localhost\n  gather_facts: false\n  tasks:${tasks}`;
}

export function requestOf(content, rest = {}) {
  return { content, vars: {}, secrets: [], timeoutMs: 110_000, ...rest };
}

/** An Ansible that lasts for one test file, with a temp directory of its own. */
export async function useAnsible({ env = {}, ...options } = {}) {
  const { path: dir, remove } = await createTempDirectory('play');
  const TMPDIR = join(dir, 't');
  mkdirSync(TMPDIR);
  const ansible = createAnsible({ env: { PATH: process.env.PATH, TMPDIR, ...env }, ...options });
  afterAll(async () => {
    await ansible.close();
    await remove();
  });
  return { ansible, dir, TMPDIR, leftovers: () => readdirSync(TMPDIR) };
}

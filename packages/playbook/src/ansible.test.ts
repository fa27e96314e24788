import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { isError } from '@tenantry/model';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createAnalyser } from './index.ts';
import { KEYWORDS } from './keywords.ts';
import { runBesideAnsible, syntaxCheck } from './testing/ansible.ts';
import { cases } from './testing/cases.ts';
import { analyse, at, filesOf } from './testing/files.ts';

const home = mkdtempSync(join(tmpdir(), 'playbook-'));
afterAll(() => rmSync(home, { recursive: true, force: true }));

describe('compared with --syntax-check', () => {
  let accepted;
  beforeAll(async () => {
    cases.forEach(([, playbook, , others], index) => {
      for (const [name, text] of Object.entries({ 'site.yml': playbook, ...others })) {
        const path = join(home, String(index), name);
        mkdirSync(dirname(path), { recursive: true });
        writeFileSync(path, text);
      }
    });
    accepted = await syntaxCheck(
      cases.map((_, index) => join(home, String(index), 'site.yml')),
      home,
    );
  }, 300_000);

  cases.forEach(([title, playbook, expected, others], index) => {
    test(title, async () => {
      const { diagnostics, content } = await analyse({ 'site.yml': playbook, ...others }, { playbook: './site.yml' });
      expect(diagnostics.map(({ severity, code, file, line }) => `${severity} ${code} ${file}:${line}`)).toEqual(
        expected,
      );
      expect(content !== undefined).toBe(accepted[index]);
    });
  });
});

test('knows the keywords that ansible-doc lists', async () => {
  const listed = JSON.parse(await runBesideAnsible('ansible-doc', ['-t', 'keyword', '--list', '--json'], home));
  const names = Object.keys(listed);
  const docs = JSON.parse(await runBesideAnsible('ansible-doc', ['-t', 'keyword', '--json', ...names], home));
  // Ansible takes the last of each row without listing them for that place.
  for (const [place, title, unlisted] of [
    ['play', 'Play', ['user', 'validate_argspec']],
    ['block', 'Block', []],
    ['role entry', 'Role', ['role']],
    ['task', 'Task', ['async_val', 'local_action', 'loop_with']],
    ['handler', 'Handler', ['async_val', 'listen', 'local_action', 'loop_with']],
  ]) {
    const documented = Object.keys(docs).filter(
      (name) => docs[name].applies_to.includes(title) && !name.startsWith('with_'),
    );
    expect([...KEYWORDS[place]].sort(), place).toEqual([...new Set([...documented, ...unlisted])].sort());
  }
});

test('refuses no playbook or role of the installed collections that Ansible accepts', async () => {
  const script = 'import ansible_collections as c; print(list(c.__path__)[0])';
  const installed = (await runBesideAnsible('python', ['-c', script], home)).trim();
  const root = dirname(installed);
  const texts = {};
  const below = (directories) =>
    directories.flatMap((directory) =>
      readdirSync(directory, { withFileTypes: true })
        .filter((entry) => entry.isDirectory())
        .map(({ name }) => join(directory, name)),
    );
  for (const part of below(below(below([installed]))).filter((path) => /\/(?:roles|playbooks)$/.test(path))) {
    for (const entry of readdirSync(part, { recursive: true, withFileTypes: true })) {
      const path = join(entry.parentPath, entry.name);
      if (entry.isFile()) texts[relative(root, path)] = readFileSync(path, 'utf8');
    }
  }
  const paths = Object.keys(texts);
  const roles = new Set(paths.flatMap((path) => /^(?:[^/]+\/){3}roles\/[^/]+(?=\/tasks\/)/.exec(path) ?? []));
  const playbooks = paths.filter(
    (path) =>
      /\.ya?ml$/.test(path) && /^(?:- | {2})(?:hosts|import_playbook):/m.test(texts[path]) && /^- /m.test(texts[path]),
  );
  expect(roles.size).toBeGreaterThan(100);
  expect(playbooks.length).toBeGreaterThan(100);

  const [analyser, files] = [createAnalyser(), filesOf(texts)];
  const refused = [];
  for (const request of [...[...roles].map((role) => ({ role })), ...playbooks.map((playbook) => ({ playbook }))]) {
    const { diagnostics } = await analyser.analyse(files, { at, locate: () => at, ...request });
    if (diagnostics.some(isError)) refused.push({ ...request, errors: diagnostics.filter(isError) });
  }
  const entries = refused.map(({ role, playbook }, index) => {
    if (playbook) return join(root, playbook);
    const path = join(home, `role-${index}.yml`);
    writeFileSync(
      path,
      JSON.stringify([{ hosts: 'all', roles: [role.split('/').slice(1).toSpliced(2, 1).join('.')] }]),
    );
    return path;
  });
  const accepted = await syntaxCheck(entries, home);
  expect(refused.filter((_, index) => accepted[index])).toEqual([]);
}, 300_000);

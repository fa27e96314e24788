import { expect, test } from 'vitest';
import { contentOf, playbookOf, useAnsible } from './testing/content.ts';

const { ansible, leftovers } = await useAnsible();
const check = async (files, lint) => (await ansible.check(contentOf(files), { lint })).problems;

test('a syntax error is one line at its place in the repository, and lint is not run', async () => {
  const files = { 'site.yml': '- { hosts: all, roles: [web] }', 'roles/web/tasks/main.yml': '- ping:\n- pign:\n' };
  expect(await check(files, true)).toEqual([
    {
      severity: 'error',
      code: 'ansible-syntax',
      message: expect.stringMatching(/^couldn't resolve module\/action 'pign'[^^]+$/),
      source: { file: 'roles/web/tasks/main.yml', line: 2, column: 3 },
    },
  ]);
});

test('what only a run can know is a warning', async () => {
  expect(await check({ 'site.yml': '- hosts: "{{ target }}"' }, false)).toMatchObject([
    { severity: 'warning', code: 'ansible-unchecked', message: expect.stringContaining("'target' is undefined") },
  ]);
});

test("ansible-lint's findings are warnings, under the repository's own settings", async () => {
  const tasks = `
    - name: Wait
      operator_sdk.util.requeue_after:
        time: 5s
    - name: Greet
      ansible.builtin.command: echo hello\n`;
  const files = { 'site.yml': playbookOf(tasks), '.ansible-lint': '---\nskip_list: ["name[play]"]\n' };
  expect(await check(files, false)).toEqual([]);
  expect(await check(files, true)).toEqual([
    {
      severity: 'warning',
      code: 'ansible-lint',
      message: expect.stringMatching(/^no-changed-when: /),
      source: { file: 'site.yml', line: 7, column: expect.any(Number) },
    },
  ]);
  expect(leftovers()).toEqual([]);
});

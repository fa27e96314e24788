import { dirname } from 'node:path';
import { toolPath } from '@tenantry/toolchain';
import { expect, test } from 'vitest';
import { contentOf, playbookOf, requestOf, useAnsible } from './testing/content.ts';

const { ansible } = await useAnsible();

test(
  "content for the Operator SDK runs on that Ansible, with its Python's packages",
  { timeout: 120_000 },
  async () => {
    const tasks = `
    - command: ansible-galaxy --version
      register: galaxy
    - debug: {msg: "{{ ansible_version.full }} {{ galaxy.stdout_lines[0] }} {{ {'a': 7} | json_query('a') }}"}
      when: "[1] | length"
    - kubernetes.core.k8s_info: {kind: Pod}
      when: false`;
    const content = contentOf({ 'site.yml': playbookOf(tasks) }, { release: 'sdk' });
    const result = await ansible.run(requestOf(content, { isWatch: true }));
    expect(result.log.join('\n')).not.toContain('warning');
    expect(result).toMatchObject({ succeeded: true });
    expect(result.log.join('\n')).toMatch(/(2\.17\.\d+) ansible-galaxy \[core \1\] 7/);
    expect(await ansible.version()).toMatch(/^2\.2\d\./);
    expect(await ansible.version('current')).toBe(await ansible.version());
  },
);

test("a long warning of the SDK's Ansible is whole, and so is masked", { timeout: 120_000 }, async () => {
  const secret = 'correct-horse-battery-staple-'.repeat(3);
  const files = { 'site.yml': `- {hosts: ${secret}, tasks: []}` };
  const request = requestOf(contentOf(files, { release: 'sdk' }), { isWatch: true, secrets: [secret] });
  const { log } = await ansible.run(request);
  expect(log.filter((line) => line.startsWith('warning'))).toEqual([
    'warning: Could not match supplied host pattern, ignoring: ***',
  ]);
});

const { ansible: current } = await useAnsible({ env: { PATH: dirname(toolPath('ansible-playbook')) } });

test('content never runs on another release than it names', { timeout: 120_000 }, async () => {
  const content = contentOf({ 'site.yml': playbookOf(' []') }, { release: 'sdk' });
  await expect(current.run(requestOf(content))).rejects.toThrow('needs an ansible-core before 2.19');
});

test("ansible-lint checks the SDK's content with its own Ansible", { timeout: 120_000 }, async () => {
  const content = contentOf({ 'site.yml': playbookOf('\n    - ping:\n') }, { release: 'sdk' });
  const { problems } = await ansible.check(content, { lint: true });
  expect(new Set(problems.map(({ severity, code }) => `${severity} ${code}`))).toEqual(
    new Set(['warning ansible-lint']),
  );
});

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
    const result = await ansible.run(requestOf(contentOf({ 'site.yml': playbookOf(tasks) }, { release: 'sdk' })));
    expect(result).toMatchObject({ succeeded: true });
    expect(result.log.join('\n')).toMatch(/(2\.17\.\d+) ansible-galaxy \[core \1\] 7/);
    expect(await ansible.version()).toMatch(/^2\.2\d\./);
    expect(await ansible.version('current')).toBe(await ansible.version());
  },
);

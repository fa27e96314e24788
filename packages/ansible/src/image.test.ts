import { expect, test } from 'vitest';
import { contentOf, playbookOf, requestOf, useAnsible } from './testing/content.ts';

const { ansible } = await useAnsible();

const files = {
  'op/roles/shop/tasks/main.yml': '- debug: { msg: role }',
  'op/parts/tasks.yml': '- debug: { msg: imported }',
  'op/parts/vars.yml': 'size: 3',
  'op/parts/sign.j2': 'size {{ size }}',
  'op/parts/run.sh': '#!/bin/sh\necho script',
  'site.yml': playbookOf(`
    - import_role: { name: /opt/ansible/roles/shop }
    - import_tasks: /opt/ansible/parts/tasks.yml
    - { include_vars: '{{ item }}', loop: [/opt/ansible/parts/vars.yml] }
    - debug: { msg: "{{ lookup('template', '/opt/ansible/parts/sign.j2') }}" }
    - { shell: '/opt/ansible/parts/run.sh; echo /opt/ansible/other /srv/opt/ansible/parts', register: script }
    - shell: import kubernetes; print("python")
      args: { executable: /usr/local/bin/python3 }
      register: python
    - debug: { msg: '{{ script.stdout }} {{ python.stdout }} {{ tag }}' }`),
};

test.each(['sdk', 'current'])(
  'an operator finds its files and Python where its image has them (%s)',
  async (release) => {
    const { log, failures, error } = await ansible.run(
      requestOf(contentOf(files, { release }), {
        isWatch: true,
        home: ['op/roles', 'op/parts'],
        vars: { ansible_operator_meta: {} },
        localhostVars: { tag: '{{ 6 * 7 }}' },
      }),
    );
    expect([error, failures]).toEqual([undefined, []]);
    expect(log.flatMap((line) => line.split('debug: ').slice(1))).toEqual([
      'role',
      'imported',
      'size 3',
      'script /opt/ansible/other /srv/opt/ansible/parts python {{ 6 * 7 }}',
    ]);
  },
);

test('Ansible’s own check, which has no such files, does not block it', async () => {
  const { problems } = await ansible.check(contentOf(files, { release: 'sdk' }), { lint: false });
  expect(problems).toMatchObject([{ severity: 'warning', code: 'ansible-unchecked' }]);
});

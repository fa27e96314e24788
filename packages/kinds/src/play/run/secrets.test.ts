import { redact } from '@tenantry/model';
import { expect, test } from 'vitest';
import { readPlaySecrets } from './secrets.ts';

test.each([
  'all: {hosts: {web-1: {ansible_password: correct horse}}}',
  'all:\n  hosts:\n    web-1:\n      ansible_become_pass: >-\n        correct horse\n',
  'all:\n  hosts: {web-1: }\n  vars:\n    secrets:\n      db: correct horse\n',
  '[all]\nweb-1 ansible_password="correct horse"\n',
  '[all]\r\nweb-1\r\n[all:vars]\r\nansible_password = correct horse\r\n',
])('the password of the inventory %j is masked whole, and its host is not', async (text) => {
  const { values } = await readPlaySecrets({}, { varsFrom: [], inventory: { text } });
  expect(redact('web-1: correct horse', values)).toMatch(/^web-1: \W+$/);
});

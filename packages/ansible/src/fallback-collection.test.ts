import { startCluster } from '@tenantry/sandbox';
import { afterAll, expect, test } from 'vitest';
import { contentOf, requestOf, useAnsible } from './testing/content.ts';

const cluster = await startCluster({ controllers: false });
afterAll(() => cluster.stop());
const { ansible } = await useAnsible();

const crd = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: shops.example.org }
spec:
  group: example.org
  scope: Namespaced
  names: { kind: Shop, plural: shops }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema: { openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true } }
`;

const site = `- hosts: localhost
  gather_facts: false
  collections: [operator_sdk.util]
  vars:
    shop: { api_version: example.org/v1, kind: Shop, namespace: default }
  tasks:
    - kubernetes.core.k8s:
        definition:
          - { apiVersion: example.org/v1, kind: Shop, metadata: { name: a, namespace: default } }
    - k8s_status: '{{ shop | combine({"name": "a"}, item) }}'
      register: writes
      ignore_errors: true
      loop:
        - { status: { old: 1 } }
        - { force: true, status: { keep: 1, list: [a, b], conditions: [{ type: Other, status: 'True' }] } }
        - { conditions: [{ type: Ready, status: true, lastTransitionTime: '2026-01-01T00:00:00Z' }] }
        - { status: { list: [a] }, conditions: [{ type: Ready, status: 'True', lastTransitionTime: '2026-02-02T00:00:00Z' }] }
        - { status: { list: [b] }, replace_lists: true, conditions: [{ type: Other, status: 'False', reason: Closed }] }
        - { conditions: [{ type: Ready, status: 'True', reason: Http404 }] }
        - { name: absent, status: { a: 1 } }
    - debug: { msg: "{{ writes.results | json_query('[].changed') }}" }
    - operator_sdk.util.k8s_event:
        name: opened
        namespace: default
        reason: Opened
        message: '{{ item }}'
        involvedObject: { apiVersion: example.org/v1, kind: Shop, name: a, namespace: default }
      loop: [once, twice]
    - { operator_sdk.util.requeue_after: { time: 1h30m }, no_log: true }
    - debug: { msg: "{{ lookup('file', lookup('env', 'KUBECONFIG')) | regex_search('token.*') }}" }
    - requeue_after: { time: 1.5h }
`;

test('k8s_status, k8s_event and requeue_after work by short and full name, beside kubernetes.core', async () => {
  await cluster.kubectl(['apply', '-f', '-'], { input: crd });
  await cluster.kubectl(['wait', '--for=condition=Established', 'crd/shops.example.org']);
  const kubeconfig = await cluster.kubectl(['config', 'view', '--flatten']);
  const result = await ansible.run(requestOf(contentOf({ 'site.yml': site }), { kubeconfig }));

  expect(result.failures).toMatchObject([{ task: 'requeue_after', message: expect.stringContaining('"1.5h"') }]);
  expect(result.requeueAfterMs).toBe(5_400_000);
  expect(result.log).toEqual(
    expect.arrayContaining([
      'ok: [localhost] debug: [true, true, true, false, true, false, false]',
      expect.stringMatching(/^ignored: .*Ready must be one word of letters; shops.example.org "absent" not found$/),
      expect.stringMatching(/debug: token\W+\*\*\*/),
    ]),
  );
  const shop = await cluster.get('/apis/example.org/v1/namespaces/default/shops/a');
  expect(shop.status).toEqual({
    keep: 1,
    list: ['b'],
    conditions: [
      { type: 'Other', status: 'False', reason: 'Closed' },
      { type: 'Ready', status: 'True', lastTransitionTime: '2026-01-01T00:00:00Z' },
    ],
  });
  expect(await cluster.get('/api/v1/namespaces/default/events/opened')).toMatchObject({
    count: 2,
    message: 'twice',
    involvedObject: { uid: shop.metadata.uid },
  });
}, 240_000);

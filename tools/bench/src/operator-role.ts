import { stringify } from 'yaml';
import type { Files } from './workload.ts';

export const SHOPS = '/apis/example.org/v1/namespaces/default/shops';

export const SHOP_DEFINITION = {
  metadata: { name: 'shops.example.org' },
  spec: {
    group: 'example.org',
    scope: 'Namespaced',
    names: { kind: 'Shop', plural: 'shops' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
};

const NAME = '{{ ansible_operator_meta.name }}';
const labels = { app: NAME };
const pod = { metadata: { labels }, spec: { containers: [{ name: 'shop', image: '{{ image }}' }] } };

export const OBJECTS_OF_A_SHOP = [
  { apiVersion: 'v1', kind: 'ServiceAccount' },
  { apiVersion: 'v1', kind: 'ConfigMap', data: { greeting: `Welcome to ${NAME}` } },
  { apiVersion: 'v1', kind: 'Secret', stringData: { key: '{{ ansible_operator_meta.name | hash }}' } },
  { apiVersion: 'v1', kind: 'Service', spec: { selector: labels, ports: [{ port: 80 }] } },
  { apiVersion: 'apps/v1', kind: 'Deployment', spec: { selector: { matchLabels: labels }, template: pod } },
];

/** One `k8s` task for each object. */
export function shopRole(): Files {
  const metadata = { name: NAME, namespace: '{{ ansible_operator_meta.namespace }}', labels };
  const tasks = OBJECTS_OF_A_SHOP.map((object) => ({
    name: object.kind,
    'kubernetes.core.k8s': { definition: { ...object, metadata } },
  }));
  return { 'roles/shop/tasks/main.yml': stringify(tasks, { aliasDuplicateObjects: false }) };
}

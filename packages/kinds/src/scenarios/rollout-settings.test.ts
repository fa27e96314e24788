import { expect, test } from 'vitest';
import { catalogOf, instanceOf, tenant } from '../testing/repository.ts';

const FRIDAY = 'schedule: "0 18 * * FRI", duration: 62h';

test.each([
  ['rollout: {waves: [0]}', 'rollout.waves[0] must be a count such as 3, a share such as 10%'],
  ['rollout: {waves: [1, 0.5]}', 'rollout.waves[1] must be a count'],
  ['rollout: {waves: [110%]}', 'rollout.waves[0] must be a count'],
  ['rollout: {waves: [{canary: "yes"}]}', 'or labels such as {selector: {canary: "yes"}}'],
  ['rollout: {waves: [{selector: {canary: yes}}]}', 'rollout.waves[0].selector.canary must be text; quote it'],
  ['rollout: {waves: [{selector: {matchLabels: {a: b}}}]}', 'write the labels right below selector'],
  ['rollout: {checks: [{prometheus: {url: "http://a/api/v1/query", query: up}}]}', 'remove /api/v1'],
  ['rollout: {waves: [{selector: {}}]}', 'rollout.waves[0].selector must name a label'],
  ['rollout: {waves: 10%}', 'rollout.waves must be a list'],
  ['rollout: {after: staging}', 'rollout.after must be a list'],
  ['rollout: {soak: 10}', 'rollout.soak must be a duration'],
  ['rollout: {sook: 10m}', 'did you mean "soak"?'],
  ['rollout: {checks: [{}]}', 'must have either play or prometheus'],
  ['rollout: {checks: [{play: smoke}]}', 'must be the id of a play'],
  ['rollout: {checks: [{prometheus: {url: "http://a:b@c", query: up}}]}', 'with no login'],
  [`freeze: {${FRIDAY}}`, 'freeze must be a list'],
  [`freeze: [{${FRIDAY}, timeZone: Europe/Berln}]`, 'did you mean "Europe/Berlin"?'],
  [`freeze: [{${FRIDAY}, timeZone: Berlin}]`, 'did you mean "Europe/Berlin"?'],
  [`freeze: [{${FRIDAY}, timezone: UTC}]`, 'did you mean "timeZone"?'],
  ['freeze: [{schedule: friday, duration: 1h}]', 'freeze[0].schedule must be a cron expression of five fields'],
  ['freeze: [{schedule: "0 0 31 2 *", duration: 1h}]', 'is out of range or never comes'],
  ['freeze: [{schedule: "@daily"}]', 'freeze[0].duration is missing'],
  ['freeze: [{schedule: "@daily", duration: 0s}]', 'freeze[0].duration must be longer than 0s'],
])('%s leaves no instance', async (settings, message) => {
  const { instance, diagnostics } = await instanceOf({}, settings);
  expect(instance).toBeUndefined();
  expect(diagnostics).toMatchObject([{ file: 'tenantry.yaml', line: 2, message: expect.stringContaining(message) }]);
});

test.each([
  ['rollout: {after: [stagign]}', 'error', 'no tenantry.yaml has that name; did you mean "staging"?'],
  ['rollout: {after: [prod]}', 'error', 'names this instance itself'],
  ['rollout: {after: [last]}', 'error', 'names "last", which waits for "prod" in turn'],
  ['rollout: {waves: [{selector: {canry: "yes"}}]}', 'error', 'none has canry=yes; did you mean "canary=yes"?'],
  ['rollout: {waves: [{selector: {canary: "yes", zone: eu}}]}', 'error', 'set that in metadata.labels'],
  ['rollout: {waves: [{selector: {canary: "yes"}}, 100%, 10%]}', 'error', 'waves[2] comes after 100%'],
  ['rollout: {checks: [{play: play/smoke}]}', 'error', 'which is no Play of this instance'],
  [`freeze: [{${FRIDAY}, except: [tenant/shpo]}]`, 'warning', 'did you mean "tenant/shop"?'],
])('%s is told, and the instance still heals', async (settings, severity, message) => {
  const files = {
    'prod/tenantry.yaml': `name: prod\n${settings}`,
    'prod/shop.yaml': tenant('shop'),
    'prod/note.yaml': '{apiVersion: v1, kind: Namespace, metadata: {name: note, labels: {canary: "yes"}}}',
    'staging/tenantry.yaml': 'name: staging',
    'next/tenantry.yaml': 'name: next\nrollout: {after: [prod]}',
    'last/tenantry.yaml': 'name: last\nrollout: {after: [next]}',
  };
  const { instance, diagnostics } = await catalogOf(files, 'prod');
  expect(instance.name).toBe('prod');
  expect(diagnostics).toMatchObject([
    { severity, code: 'invalid-rollout', line: 2, message: expect.stringContaining(message) },
  ]);
});

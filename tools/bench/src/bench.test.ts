import { describe, expect, test } from 'vitest';
import { contentsOf, differences } from './cluster/same-objects.ts';
import { parseOptions } from './options.ts';
import { sumOfSeries } from './prometheus.ts';
import { plotOf } from './report/plot.ts';
import { Results } from './results.ts';
import { sizesFrom } from './sizes.ts';
import { median, rise, summarise } from './statistics.ts';
import { verdictsOf } from './report/verdicts.ts';

/** Takes `{ 'measure@size': value or values }`. */
function resultsOf(figures) {
  const results = new Results();
  for (const [key, values] of Object.entries(figures)) {
    const [measure, size] = key.split('@');
    for (const value of [values].flat()) results.add(measure, Number(size), value);
  }
  return results;
}

test('statistics', () => {
  expect(summarise([100, 9, 20])).toEqual({ median: 20, least: 9, most: 100, runs: 3 });
  expect([median([4, 1, 2, 10]), median([])]).toEqual([3, NaN]);
  expect([rise([1, 100, 500, 500, 120]), rise([1, 2])]).toEqual([1.2, NaN]);
  const metrics = '# HELP jobs 5\njobs{queue="a"} 2\njobs{queue="b c"} 1e3\njobs_failed 7\n';
  expect([sumOfSeries(metrics, 'jobs'), sumOfSeries(metrics, 'jobs', /"a"/)]).toEqual([1002, 2]);
});

describe('verdicts', () => {
  const onboard = (ours, floor, helm) => ({
    'onboard: Tenantry@100': 1,
    'onboard: floor@100': 1,
    'onboard: Helm@100': helm,
    'onboard: Tenantry@1000': ours,
    'onboard: floor@1000': floor,
    'onboard: Tenantry@5000': 9999,
  });
  const edit = (ours, floor) => ({ 'flavor edit: Tenantry@1000': ours, 'flavor edit: floor@1000': floor });
  const latencies = [
    ['One tenant changed', 'one change'],
    ["One tenant's preview", 'one preview'],
    ['One Release changed', 'one change of a Release'],
    ["One Release's preview", 'one preview of a Release'],
  ].flatMap(([work, measure]) => [
    [work, 'met', { [`${measure}@10`]: 200, [`${measure}@5000`]: [1, 300, 900] }],
    [work, 'missed', { [`${measure}@10`]: 200, [`${measure}@5000`]: 301 }],
    [work, 'not measured', { [`${measure}@10`]: 200 }],
  ]);
  const byHand = (change, preview) => ({
    'one change@1000': change,
    'one preview@1000': preview,
    'one change@5000': 999,
    'one helm upgrade@1000': 250,
    'one git fetch@1000': 50,
  });
  const restart = (ready, work = 'Lease writes') => ({
    'onboard: Tenantry@5000': 1000,
    'restart: ready@5000': ready,
    [`restart: ${work}@5000`]: 1,
  });
  const workers = (four, trip, idle) => ({
    'onboard: 1 worker@300': 100,
    'onboard: 2 workers@300': 110,
    'onboard: 4 workers@300': four,
    'workers: round trip@300': trip,
    'workers: with no apply job@300': idle,
  });
  const flavor = (ours) => ({ 'flavor preview@1000': ours, 'helm template for each@100': 3000 });
  const idle = (renders, writes) => ({
    'unrelated commit: renders@1000': renders,
    'unrelated commit: writes@1000': 0,
    'idle poll: renders@1000': 0,
    'idle poll: writes@1000': writes,
  });
  const sweep = (busy) => ({
    'merge behind a sweep@1000': busy,
    'merge with no sweep@1000': 200,
    'rest of the sweep@1000': 1000,
  });
  const memory = (peak, last) => ({
    'serve: peak@5000': peak,
    'serve: after each sync@100': [90, 200, 200, 200, last].flat(),
  });
  const growth = (time, peak) => ({
    'onboard: Tenantry@10': 1,
    'onboard: Tenantry@100': 3000,
    'onboard: Tenantry@1000': time,
    'serve: peak after onboarding@100': 100,
    'serve: peak after onboarding@1000': peak,
  });
  const operator = (ours) => ({
    'operator: Tenantry@30': ours,
    'operator: ansible-playbook@30': 60_000,
    'operator: Tenantry, peak@30': 400,
    'operator: ansible-playbook, peak@30': 200,
  });

  const merge = (applied, status) => ({
    'merge: applied@0': 200,
    'merge: applied@300': applied,
    'merge: its status@0': 2000,
    'merge: its status@300': status,
  });
  const requests = (writes, share) => ({
    'merge: requests@300': 90,
    'merge: writes to other pull requests@300': writes,
    "merges: share of GitHub's nearest limit@300": share,
  });
  const hour = (hooked, polled) => ({
    'idle hour with webhooks@300': hooked,
    'idle hour without webhooks@300': polled,
  });

  test.each([
    ['A merge', 'met', merge(300, 3000)],
    ['A merge', 'missed', merge(301, 3000)],
    ['A merge', 'missed', merge(300, 3001)],
    ['A merge', 'not measured', merge([], [])],
    ['Forge requests', 'met', requests(0, 50)],
    ['Forge requests', 'missed', requests([0, 0, 1], 50)],
    ['Forge requests', 'missed', requests(0, [40, 40, 51])],
    ['An idle hour', 'met', hour(500, 5000)],
    ['An idle hour', 'missed', hour(501, 5000)],
    ['An idle hour', 'missed', hour(500, 5001)],
    ['An operator', 'met', operator(30_000)],
    ['An operator', 'missed', operator(30_001)],
    ['Onboard', 'met', onboard([30, 30, 900], 15, 24)],
    ['Onboard', 'missed', onboard(30, 15, 23.9)],
    ['Onboard', 'missed', onboard(30, 14.9, 24)],
    ['Onboard', 'not measured', onboard(30, 15, [])],
    ['Onboard', 'not measured', onboard([], 15, 24)],
    ['Apply a flavor', 'met', edit(200, 100)],
    ['Apply a flavor', 'missed', edit(201, 100)],
    ['Apply a flavor', 'not measured', edit(200, [])],
    ...latencies,
    ['Against a change', 'met', byHand(300, 300)],
    ['Against a change', 'missed', byHand(301, 300)],
    ['Against a change', 'missed', byHand(300, 301)],
    ['A restart', 'met', restart(100)],
    ['A restart', 'met', restart(100, 'Helm starts')],
    ['A restart', 'missed', restart(101)],
    ['A restart', 'missed', restart(100, 'renders')],
    ['A restart', 'missed', restart(100, 'Helm starts to render')],
    ['A restart', 'missed', restart(100, 'writes')],
    ['Separate workers', 'met', workers(120, 20, 0)],
    ['Separate workers', 'missed', workers(50, 19, 0)],
    ['Separate workers', 'missed', workers(50, 20, [0, 0, 1])],
    ['Separate workers', 'not measured', workers([], 20, 0)],
    ['Preview of a flavor', 'met', flavor(6000)],
    ['Preview of a flavor', 'missed', flavor(6001)],
    ['A commit', 'met', idle(0, 0)],
    ['A commit', 'missed', idle([0, 0, 1], 0)],
    ['A commit', 'missed', idle(0, [0, 1, 0])],
    ['An urgent merge behind a sweep', 'met', sweep(699)],
    ['An urgent merge behind a sweep', 'missed', sweep(700)],
    ['Memory', 'met', memory(599, 219)],
    ['Memory', 'missed', memory(600, 200)],
    ['Memory', 'missed', memory([300, 600], 200)],
    ['Memory', 'not measured', memory(300, [])],
    ['Memory', 'missed', memory(300, 221)],
    ['Growth', 'met', growth(30_000, 1000)],
    ['Growth', 'missed', growth(30_001, 200)],
    ['Growth', 'missed', growth(20_000, 1001)],
  ])('%s is %s with %j', (work, verdict, figures) => {
    const results = resultsOf(figures);
    const rows = verdictsOf(results);
    expect(rows.find((row) => row.work.startsWith(work)).verdict).toBe(verdict);
    expect(JSON.stringify(rows) + plotOf(results)).not.toMatch(/NaN|Infinity/);
  });

  test('nothing is met that was not measured', () => {
    expect(new Set(verdictsOf(new Results()).map(({ verdict }) => verdict))).toEqual(new Set(['not measured']));
  });
});

describe('the same objects', () => {
  const object = (kind, name, fields = {}, metadata = {}) => ({
    apiVersion: 'v1',
    kind,
    metadata: { name, namespace: 'a', ...metadata },
    ...fields,
  });
  const service = (clusterIP, port, metadata) =>
    object('Service', 'web', { spec: { clusterIP, ports: [port] } }, metadata);
  const compare = (...objects) =>
    differences(contentsOf([service('10.0.0.1', { port: 80, nodePort: 30_001 })]), contentsOf(objects));

  test("leaves out each tool's marks and records, and what the cluster chooses", () => {
    const marks = {
      uid: '1',
      labels: { 'tenantry.dev/instance': 'x', 'app.kubernetes.io/managed-by': 'Helm' },
      annotations: { 'meta.helm.sh/release-name': 'a' },
    };
    expect(
      compare(
        { ...service('10.0.0.2', { nodePort: 30_002, port: 80 }, marks), status: { loadBalancer: {} } },
        object('Secret', 'sh.helm.release.v1.a.v1', { type: 'helm.sh/release.v1' }),
        object('Unit', 'a', { apiVersion: 'tenantry.dev/v1alpha1' }),
        object('ServiceAccount', 'default'),
      ),
    ).toEqual([]);
  });

  test('finds what is missing, extra or different', () => {
    const port = { port: 80, nodePort: 30_001 };
    expect([
      ...compare(object('Secret', 'web')),
      ...compare(service('None', port)),
      ...compare(service('10.0.0.1', { ...port, port: '80' })),
      ...compare(service('10.0.0.1', { port: 80 })),
      ...compare(service('10.0.0.1', port, { labels: { team: 'b' } })),
    ]).toEqual([
      'Service a/web is missing',
      'Secret a/web is extra',
      'Service a/web differs at spec.clusterIP',
      'Service a/web differs at spec.ports.0.port',
      'Service a/web differs at spec.ports.0.nodePort',
      'Service a/web differs at metadata.labels.team',
    ]);
  });
});

test('options', () => {
  expect(parseOptions(['--only', 'idle,onboard', '--sizes', '100,20', '--out', 'x'], '/a')).toMatchObject({
    only: ['onboard', 'idle'],
    sizes: [20, 100],
    out: '/a/x',
  });
  expect(() => parseOptions(['--only', 'idel'], '/')).toThrow('no scenario "idel"; use onboard, ');
  expect(() => parseOptions(['--runs', '0'], '/')).toThrow('--runs takes whole numbers');
});

test('Helm and the floor are spared the largest sizes', () => {
  expect(sizesFrom(parseOptions([], '/').sizes)).toEqual({ smallest: 10, sample: 100, compared: 1000, largest: 5000 });
  expect(sizesFrom([5, 20])).toEqual({ smallest: 5, sample: 20, compared: 20, largest: 20 });
  expect(sizesFrom([2000])).toEqual({ smallest: 2000, sample: 2000, compared: 2000, largest: 2000 });
});

import { Counter, Gauge, Histogram } from 'prom-client';
import { expect, test } from 'vitest';
import { Metrics } from './metrics.ts';

test("instances' series share one family, also those that are made late, and go with their owner", async () => {
  const root = new Metrics();
  const about = (name, registry) => ({ name, help: name, registers: [registry] });
  new Gauge(about('own', root)).set(1);
  const hide = ['east', 'west'].map((name, index) => {
    const instance = root.child();
    const term = instance.child();
    term.show();
    const hideIt = instance.show({ instance_name: name });
    new Histogram({ ...about('seconds', term), buckets: [1] }).observe(index * 2);
    new (index ? Counter : Gauge)(about('of_a_role', term)).inc();
    new Gauge(about('own', term)).set(2);
    return hideIt;
  });
  const series = async () =>
    (await root.metrics()).split('\n').filter((line) => /^(# TYPE|own|of_a|.*le="1")/.test(line));

  expect(await series()).toEqual([
    '# TYPE own gauge',
    'own 1',
    '# TYPE seconds histogram',
    'seconds_bucket{le="1",instance_name="east"} 1',
    'seconds_bucket{le="1",instance_name="west"} 0',
    '# TYPE of_a_role gauge',
    'of_a_role{instance_name="east"} 1',
  ]);
  for (const each of hide) each();
  expect(await series()).toEqual(['# TYPE own gauge', 'own 1']);
});

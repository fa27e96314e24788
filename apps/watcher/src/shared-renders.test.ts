import { expect, test } from 'vitest';
import { SharedRenders } from './shared-renders.ts';

function setUp() {
  const shared = new SharedRenders();
  const rendered = [];
  const render = (instance, units, { digest = 'same', withdrawn = false } = {}) =>
    shared.for(instance, async ({ items }) => {
      if (withdrawn) throw new Error('withdrawn');
      rendered.push(...items.map(({ unit }) => `${instance} ${unit}`));
      return items.map((item) => ({ ...item, status: 'rendered', by: instance, secondRender: item.unit === 'random' }));
    })({ items: units.map((unit) => ({ unit, digest })) });
  return { render, rendered };
}

test('what instances share is rendered once, but not what is random or has other inputs', async () => {
  const { render, rendered } = setUp();
  const [, west] = await Promise.all([
    render('east', ['plain', 'random']),
    render('west', ['plain', 'random', 'own']),
    render('old', ['plain'], { digest: 'other capabilities' }),
  ]);
  expect(Object.fromEntries(west.map(({ unit, by }) => [unit, by]))).toEqual({
    plain: 'east',
    random: 'west',
    own: 'west',
  });
  expect(rendered.sort()).toEqual(['east plain', 'east random', 'old plain', 'west own', 'west random']);
});

test("a job that one instance withdraws fails no other's", async () => {
  const { render } = setUp();
  const [east, west] = await Promise.allSettled([render('east', ['a'], { withdrawn: true }), render('west', ['a'])]);
  expect([east.status, west.value]).toMatchObject(['rejected', [{ unit: 'a', by: 'west' }]]);
});

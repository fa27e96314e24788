import { Registry } from 'prom-client';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createMetrics } from './metrics.ts';

/** Redis answers for each queue after so many milliseconds, or never. */
function registryWith(delays) {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const registry = new Registry();
  const depth = (queue) =>
    new Promise((resolve) => queue in delays && setTimeout(resolve, delays[queue], { waiting: 2, active: 1 }));
  createMetrics(registry, { depth });
  return registry;
}
const waitingIn = (text) => [...text.matchAll(/queue="(\w+)",state="waiting"\} 2/g)].map(([, queue]) => queue);

test('a Redis that is silent costs a scrape only its depths', async () => {
  const scrape = registryWith({ apply: 10 }).metrics();
  await vi.advanceTimersByTimeAsync(3000);
  expect(waitingIn(await scrape)).toEqual(['apply']);
  expect(await scrape).toContain('tenantry_polls_total 0');
});

test('scrapes that overlap each have every queue', async () => {
  const delays = { render: 10, check: 10, apply: 10, run: 10, report: 100 };
  const registry = registryWith(delays);
  const first = registry.metrics();
  await vi.advanceTimersByTimeAsync(95);
  const second = registry.metrics();
  await vi.advanceTimersByTimeAsync(100);
  for (const scrape of [first, second]) expect(waitingIn(await scrape).sort()).toEqual(Object.keys(delays).sort());
});

import { expect, test } from 'vitest';
import { describeFreeze, freezesAt } from './freeze.ts';

const HOUR = 3_600_000;

function freeze(schedule: string, hours: number, timeZone = 'UTC', except: string[] = []) {
  return { schedule, durationMs: hours * HOUR, timeZone, except };
}

async function endAt(time: string, freezes: ReturnType<typeof freeze>[], id = 'tenant/shop') {
  const until = (await freezesAt(freezes, Date.parse(time)))(id);
  return until && new Date(until.at).toISOString().slice(0, 16);
}

test.for([
  ['2026-01-09T16:59:59.999Z', undefined],
  ['2026-01-09T17:00:00.000Z', '2026-01-12T07:00'],
  ['2026-01-09T17:00:00.500Z', '2026-01-12T07:00'],
  ['2026-01-12T06:59:59.999Z', '2026-01-12T07:00'],
  ['2026-01-12T07:00:00.000Z', undefined],
  ['2026-07-10T16:00:00.000Z', '2026-07-13T06:00'],
  // The duration is time that passes, also over a change of the clocks.
  ['2026-03-29T12:00:00.000Z', '2026-03-30T07:00'],
  ['2026-10-25T12:00:00.000Z', '2026-10-26T06:00'],
] as const)('at %s, the weekend in Berlin ends at %s', async ([time, end]) => {
  expect(await endAt(time, [freeze('0 18 * * FRI', 62, 'Europe/Berlin')])).toBe(end);
});

test('a start that the clocks skip comes an hour later, and one that they repeat holds from the first', async () => {
  const nightly = [freeze('30 2 * * *', 4, 'Europe/Berlin')];
  expect(await endAt('2026-03-29T03:00:00Z', nightly)).toBe('2026-03-29T05:30');
  expect(await endAt('2026-10-25T00:45:00Z', nightly)).toBeDefined();
  expect(await endAt('2026-10-25T01:15:00Z', nightly)).toBeDefined();
});

test('windows that follow each other are one, whichever freeze they are of', async () => {
  expect(await endAt('2026-01-10T12:00:00Z', [freeze('0 0 * * SAT,SUN', 24)])).toBe('2026-01-12T00:00');
  const both = [freeze('0 0 * * SUN', 24, 'UTC', ['tenant/status']), freeze('0 0 * * SAT', 24)];
  expect(await endAt('2026-01-10T12:00:00Z', both)).toBe('2026-01-12T00:00');
  expect(await endAt('2026-01-10T12:00:00Z', both, 'tenant/status')).toBe('2026-01-11T00:00');
  expect(await endAt('2026-01-11T12:00:00Z', both, 'tenant/status')).toBeUndefined();
});

test('a freeze that never ends names no end, which would be written anew to every waiting record', async () => {
  const until = (await freezesAt([freeze('* * * * *', 1)], Date.parse('2026-01-10T01:00:00Z')))('tenant/shop');
  expect(until && describeFreeze(until)).toBe('waiting for the freeze to end');
});

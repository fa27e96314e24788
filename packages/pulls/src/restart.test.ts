import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { Instances } from './instances.ts';
import { MergedPulls } from './merged-pulls.ts';
import { Results } from './results.ts';

const pulls = Array.from({ length: 100 }, (_, number) => ({ number, mergedAs: `c${number}`, version: '1' }));

/** Answers all open reads together, and counts how often it had to. */
function slowForge() {
  const counts = { reads: 0, roundTrips: 0 };
  let answer;
  async function read() {
    counts.reads++;
    await (answer ??= nextTurn().then(() => ((answer = undefined), counts.roundTrips++)));
    return [];
  }
  const log = { child: () => log, error: (fields) => expect.unreachable(JSON.stringify(fields)) };
  const context = {
    forge: { listStatuses: read, listComments: read },
    instances: new Instances(() => [{ name: 'east', path: '' }]),
    stopping: new AbortController().signal,
    log,
  };
  return { context, counts };
}

test("after a restart, the tip's status does not wait a round trip for each earlier merge", async () => {
  const { context, counts } = slowForge();
  await new Results(context).desiredState(pulls.map((pull) => ({ commit: pull.mergedAs, pull })));
  await new MergedPulls(context).scan({ merged: pulls, isNew: () => false, isUnsynced: () => false });
  expect(counts).toEqual({ reads: 200, roundTrips: 26 });
});

test('a forge that fails is not asked about the rest', async () => {
  const { context } = slowForge();
  context.forge.listStatuses = vi.fn(() => nextTurn().then(() => Promise.reject(new Error('down'))));
  await expect(new Results(context).desiredState(pulls.map(({ mergedAs }) => ({ commit: mergedAs })))).rejects.toThrow(
    'down',
  );
  await nextTurn();
  expect(context.forge.listStatuses).toHaveBeenCalledTimes(8);
});

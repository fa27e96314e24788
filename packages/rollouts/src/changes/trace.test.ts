import type { Snapshot } from '@tenantry/pipeline';
import { expect, test } from 'vitest';
import { traceChanges } from './trace.ts';

/** The tip of a branch whose commits give their units these versions, oldest first. */
function tipOf(commits: Record<string, string>[]): Snapshot {
  const units = new Map(Object.entries(commits.at(-1) ?? {}).map(([id, digest]) => [id, { digest }]));
  const history = {
    commits: (limit: number) => Promise.resolve(commits.map((_, index) => `${commits.length - index}`).slice(0, limit)),
    at: (commit: string) => Promise.resolve(tipOf(commits.slice(0, Number(commit)))),
  };
  return { catalog: { revision: `${commits.length}`, units }, history } as unknown as Snapshot;
}

test('a commit stays one change when the history does not lead to the version of one of its units', async () => {
  const tip = tipOf([
    { a: '1', b: '1', c: '1' },
    { a: '1', b: '1', c: '2' },
    { a: '2', b: '2', c: '2' },
  ]);
  const changes = await traceChanges(tip, new Map(Object.entries({ a: '1', b: 'rewritten', c: '1' })));
  expect(changes.map(({ base, ids }) => [base?.catalog.revision, ids.toSorted()])).toEqual([
    ['1', ['c']],
    [undefined, ['a', 'b']],
  ]);
});

import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bareRepository, open } from './testing/fixtures.ts';

const SIZE = 40;

test.each([
  ['rising', (index) => index * 60],
  ['equal', () => 0],
])('history agrees with git rev-list when commit times are %s', async (_, timeOf) => {
  const url = await bareRepository();
  const git = (args, input = '') => execFileSync('git', args, { cwd: url, input }).toString().split('\n').slice(0, -1);
  const script = fc
    .sample(fc.tuple(fc.nat(3), fc.nat(9)), { seed: 7, numRuns: SIZE })
    .flatMap(([near, far], index) => [
      `commit refs/heads/c${index}\nmark :${index + 1}`,
      `committer T <t@example.com> ${1_700_000_000 + timeOf(index)} +0000\ndata <<.\nCommit ${index}\n.`,
      ...(index > near ? [`from :${index - near}`] : []),
      ...(index > far && far > 4 ? [`merge :${index - far}`] : []),
    ]);
  git(['fast-import', '--quiet'], `${script.join('\n')}\n`);
  const oids = git(['rev-parse', '--branches']);
  const { repository } = await open({ url });

  const commit = fc.constantFrom(...oids);
  await fc.assert(
    fc.asyncProperty(commit, fc.array(commit, { maxLength: 2 }), fc.nat(SIZE), async (tip, stops, limit) => {
      const hidden = new Set(stops.flatMap((stop) => git(['rev-list', stop])));
      const expected = git(['rev-list', '--parents', tip]).filter((line) => !hidden.has(line.slice(0, 40)));
      const history = await repository.history(tip, { stopAt: [...stops, 'f'.repeat(40), 'local-1'], limit });
      const lines = history.map(({ oid, parents }) => [oid, ...parents].join(' '));
      expect(expected).toEqual(expect.arrayContaining(lines));
      expect(new Set(lines).size).toBe(Math.min(limit, expected.length));
      if (timeOf(1) > 0) expect(lines).toEqual(expected.slice(0, limit));
    }),
    { seed: 1, numRuns: 25 },
  );
});

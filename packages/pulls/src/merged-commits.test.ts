import { openRepository } from '@tenantry/git';
import { createTempDirectory, createWorkingCopy } from '@tenantry/sandbox';
import { expect, onTestFinished, test } from 'vitest';
import { MergedCommits } from './merged-commits.ts';

test('a commit that has left the look-back is still older than the tip, and is followed while it is pending', async () => {
  const [copy, clone] = await Promise.all([createWorkingCopy(), createTempDirectory('merged-commits')]);
  const commits = [];
  for (let index = 0; index < 6; index++) commits.unshift(await copy.commit('Change', { 'a.txt': String(index) }));
  const repository = await openRepository({ url: copy.dir, directory: clone.path });
  onTestFinished(async () => {
    await repository.close();
    await Promise.all([copy.remove(), clone.remove()]);
  });
  await repository.fetch('main');
  const merged = new MergedCommits({ repository, origin: { lookBack: 2 } });
  const [, tip] = commits;

  const recent = await merged.upTo(tip, [], []);
  expect(await Promise.all(commits.map((commit) => merged.placeOf(commit, recent)))).toEqual([-1, 0, 1, 2, 2, 2]);
  const followed = async (...pending) => (await merged.upTo(tip, [], pending)).map(({ commit }) => commit);
  expect(await followed(commits[4])).toEqual(commits.slice(1, 5));
  expect(await followed('f'.repeat(40))).toEqual(commits.slice(1, 3));
});

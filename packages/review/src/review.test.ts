import fc from 'fast-check';
import { expect, test } from 'vitest';
import { evaluateReview, parseCommands, parseDependsOn, readOwners } from './index.ts';

const ownersOf = (files) =>
  readOwners({
    files: new Map(Object.keys(files).map((path) => [path, { type: 'file' }])),
    read: async (path) => Buffer.from(files[path]),
  });
const FILES = {
  OWNERS: 'approvers: [Team]',
  OWNERS_ALIASES: 'aliases: {team: [no, 0123]}',
  'a/OWNERS': 'options: {no_parent_owners: true}\napprovers: [ann]',
  'b/OWNERS': 'filters: {"\\\\.md$": {approvers: [bob]}}',
  'c/OWNERS': '\napprovers: ann',
};
const review = async (said, pushedAt = 0, unchanged = ['a/x', 'y']) =>
  evaluateReview({
    pull: { author: 'me', fromFork: false, state: 'open' },
    comments: said.map((line, id) => ({
      id,
      author: line.split(' ')[0],
      body: line.replace(/\S+ /, ''),
      edited: false,
      own: false,
    })),
    pushers: [],
    unchangedSince: async () => unchanged,
    isSincePush: (id) => id >= pushedAt,
    canWrite: async (user) => !['me', 'eve'].includes(user),
    owners: await ownersOf(FILES),
    changedPaths: ['a/x', 'y'],
  });

test('only the commands outside fences, quotes and comments count', () => {
  const hidden = [
    '```\n/lgtm\n```',
    '~~~~\n~~~\n/lgtm\n~~~~',
    '> a\n> /lgtm',
    'a <!--\n/lgtm\n-->',
    '    /lgtm',
    '/lgtmx',
  ];
  fc.assert(
    fc.property(fc.array(fc.constantFrom('/UnHold', ...hidden)), fc.constantFrom('\n', '\r\n'), (parts, end) => {
      const expected = parts.filter((part) => part === '/UnHold').map(() => ({ name: 'hold', cancel: true }));
      expect(parseCommands(parts.join('\n\n').replaceAll('\n', end))).toEqual(expected);
    }),
    { seed: 1 },
  );
  expect(parseCommands('<!-- tenantry:reply -->\n/lgtm')).toEqual([]);
});

test('owners follow aliases, parents and filters, and a broken file fails closed', async () => {
  const { of } = await ownersOf(FILES);
  expect(['a/OWNERS', 'b/x.md', 'b/x'].map((path) => of(path).approvers)).toEqual([
    ['ann'],
    ['bob', 'no', '0123'],
    ['no', '0123'],
  ]);
  expect(of('c/x')).toMatchObject({ anyWriter: false, approvers: [], error: { file: 'c/OWNERS', line: 2 } });
  expect((await ownersOf({})).of('x').anyWriter).toBe(true);
});

test('a push drops all but the approvals of paths that it leaves as they were', async () => {
  const said = ['Ann /approve\n/confirm-prune', 'no /approve\n/lgtm\n/ok-to-test\n/confirm-prune'];
  expect(await review(said)).toMatchObject({ missing: [], pruneConfirmation: 1 });
  expect(await review(said, 2)).toMatchObject({
    missing: [{ type: 'ok-to-test' }, { type: 'lgtm' }],
    pruneConfirmation: undefined,
    refusals: [],
  });
  expect((await review(said, 2, ['y'])).missing).toMatchObject([
    { type: 'ok-to-test' },
    { type: 'lgtm' },
    { type: 'approval', directory: 'a' },
  ]);
});

test('refusals change nothing, and are capped', async () => {
  const result = await review(['ann /hold', 'me /unhold', 'ann /revert', ...Array(9).fill('eve /lgtm')]);
  expect(result.actions).toEqual([]);
  expect(result.missing.map(({ type }) => type)).toEqual(expect.arrayContaining(['lgtm', 'hold']));
  expect(result.refusals.map(({ commentId }) => commentId)).toEqual([1, 2, 3, 4, 5]);
});

test('a dependency on another host is unreadable', () => {
  const text = ['#2', 'o/b#3', 'https://a.test/g/s/p/-/merge_requests/4', 'https://b.test/o/a/pull/5']
    .map((each) => `Depends-On: ${each}`)
    .join('\n');
  expect(parseDependsOn(text, 'https://a.test/o/a/pulls/1')).toEqual({
    dependencies: [{ number: 2 }, { repository: 'o/b', number: 3 }, { repository: 'g/s/p', number: 4 }],
    unreadable: ['https://b.test/o/a/pull/5'],
  });
});

test('a dependency directly under a quote counts', () => {
  const { dependencies } = parseDependsOn('> Depends-On: #2\nDepends-On: #3', 'https://a.test/o/a/pulls/1');
  expect(dependencies).toEqual([{ number: 3 }]);
});

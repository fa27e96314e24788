import { readOwners } from '@tenantry/review';
import { expect, test } from 'vitest';
import { Conversation } from './conversation.ts';

const owners = await readOwners({
  files: new Map([['OWNERS', { type: 'file' }]]),
  read: async () => Buffer.from('approvers: [ann, me, eve]'),
});

/**
 * What is missing after these, on a pull request by `me` whose head went from `one` to `two`. Each is said `at` a
 * head. `same` lists the heads whose change equals that of `two`.
 */
async function missingAfter(said, same = []) {
  const comments = said.map(({ by = 'ann', body = '', edited = false, verdict, head }, index) => {
    return { id: index + 1, author: by, body, edited, own: false, ...(verdict && { review: { verdict, head } }) };
  });
  const pushes = ['one', 'two'].map((head) => ({
    head,
    comments: said.flatMap(({ at = 'two' }, index) => (at === head ? index + 1 : [])),
  }));
  const forge = {
    canWrite: async (user) => user !== 'eve',
    listComments: async () => comments,
    listPushes: async () => ({ pushes, pushers: ['me'] }),
  };
  const conversation = await Conversation.read(
    { forge, instances: { ledNames: ['a'] } },
    { author: 'me', head: 'two', state: 'open', headBranch: 'b' },
  );
  const change = { paths: ['file'], unchangedSince: async (head) => (['two', ...same].includes(head) ? ['file'] : []) };
  const { missing, refusals } = await conversation.review(owners, change, 0);
  return [...missing.map(({ type }) => type), ...refusals.map(({ command }) => `refused ${command}`)].join(' ');
}

const approved = { verdict: 'approved', head: 'two' };
const requested = { verdict: 'changes-requested', head: 'two' };

test.each([
  ["an owner's approval gives both", [approved], ''],
  ["another writer's gives /lgtm", [{ ...approved, by: 'bob' }], 'approval'],
  ["the author's gives /approve", [{ ...approved, by: 'me' }], 'lgtm'],
  [
    "a stranger's verdicts count for nothing",
    [
      { ...requested, by: 'eve' },
      { ...approved, by: 'eve' },
    ],
    'lgtm approval',
  ],
  ['commands in its text count', [{ verdict: 'commented', head: 'two', body: '/lgtm\n/approve' }], ''],
  ['an edit voids only the text', [{ ...approved, body: '/retest', edited: true }], 'refused retest'],
  [
    'a request for changes holds, past a push and /hold cancel',
    [{ ...requested, by: 'bob', at: 'one' }, approved, { by: 'me', body: '/hold cancel' }],
    'changes',
  ],
  ['it withdraws an approval', [approved, requested], 'lgtm approval changes'],
  ["its author's approval lifts it", [requested, approved], ''],
  [
    'a dismissal voids the text, and revives no earlier review',
    [approved, { verdict: 'dismissed', head: 'two', body: '/lgtm' }],
    'lgtm approval',
  ],
  ['a hold in its text outlasts it', [{ verdict: 'dismissed', head: 'two', body: '/hold' }, approved], 'hold'],
  ['so does a cancel', [approved, { verdict: 'dismissed', by: 'bob', body: '/lgtm cancel' }], 'lgtm'],
  ['a cancel outlasts an edit too', [approved, { body: '/unapprove', edited: true }], 'approval'],
  ["a dismissal leaves other people's", [approved, { verdict: 'dismissed', by: 'bob' }], ''],
  ['/unapprove withdraws', [approved, { body: '/unapprove' }], 'approval'],
  ['a push ends it', [{ ...approved, head: 'one', at: 'one' }], 'lgtm approval'],
  ['so does one that came while the page was open', [{ ...approved, head: 'one' }], 'lgtm approval'],
  ['so does one that the forge moves it to', [{ ...approved, at: 'one' }], 'lgtm approval'],
  ['one of an unknown commit counts for nothing', [{ ...approved, head: '', body: '/lgtm' }], 'lgtm approval'],
])('reviews: %s', async (_title, said, missing) => {
  expect(await missingAfter(said)).toBe(missing);
});

test('a review of an earlier head still approves the paths that are as they were', async () => {
  expect(await missingAfter([{ ...approved, head: 'one' }], ['one'])).toBe('lgtm');
});

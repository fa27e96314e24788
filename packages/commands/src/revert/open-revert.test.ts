import { expect, test } from 'vitest';
import { openRevert } from './open-revert.ts';

async function titleOfRevert(message) {
  const repository = {
    fetch: async () => 'tip',
    firstParents: async () => [{ oid: 'tip', parents: ['before'], message }],
    history: async () => [],
    remoteTip: async () => undefined,
    pushRevert: async () => ({}),
  };
  const forge = { listPulls: async () => [], createPull: async (pull) => pull };
  return (await openRevert({ repository, forge, branch: 'main', target: { commit: 'tip' } })).pull.title;
}

test.each(['Fixes #12', 'Fix issue #12', 'Closes: GH-12', 'Resolves https://forge.example/o/r/issues/12'])(
  'the revert of "%s" closes no issue',
  async (title) => expect(await titleOfRevert(title)).toBe(`Revert "${title.replace(/^\w+/, '$&\u200b')}"`),
);

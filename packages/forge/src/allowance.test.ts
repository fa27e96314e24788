import { expect, onTestFinished, test, vi } from 'vitest';
import { openForge } from './open.ts';

/** Gitea's client, on a forge that answers as the test says. */
async function forgeOf(forTeam, answer) {
  const fetch = vi.fn(async () => answer(fetch.mock.calls.length));
  const repoUrl = 'https://git.example/team/app';
  const forge = await openForge({ name: 'gitea', repoUrl, credentials: { token: 'a' }, network: { fetch }, forTeam });
  /** Until it is refused, or 100 are made. */
  async function requestsFor(ask) {
    const before = fetch.mock.calls.length;
    await (async () => {
      for (let made = 0; made < 100; made++) await ask(forge);
    })().catch((error) => expect(error.message).toContain("its share of the forge's rate limit"));
    return fetch.mock.calls.length - before;
  }
  return { forge, fetch, requestsFor };
}

function limited(prefix, remaining) {
  const reset = Math.floor(Date.now() / 1000) + 3600;
  const headers = { [`${prefix}limit`]: 200, [`${prefix}remaining`]: remaining, [`${prefix}reset`]: reset };
  return Response.json([], { headers });
}
const read = (forge) => forge.listPulls('open', 'main');
const write = (forge) => forge.writeComment(1, 'text');

test.each(['x-ratelimit-', 'ratelimit-'])('by %s headers, a team takes a fifth and leaves half', async (prefix) => {
  const plenty = () => limited(prefix, 200);
  const busy = await forgeOf('platform', plenty);
  expect([await busy.requestsFor(read), await busy.requestsFor(read)]).toEqual([40, 0]);
  expect(await (await forgeOf('platform', plenty)).requestsFor(write)).toBe(8);

  const dwindling = (requests) => limited(prefix, 110 - requests);
  expect(await (await forgeOf('platform', dwindling)).requestsFor(read)).toBe(11);
  for (const whose of ['own', undefined]) expect(await (await forgeOf(whose, dwindling)).requestsFor(read)).toBe(100);

  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 3_600_000);
  onTestFinished(() => clock.mockRestore());
  expect(await busy.requestsFor(read)).toBe(40);
});

test("a list without an end fails, and a team's next call is made all the same", async () => {
  const page = JSON.stringify([{ sha: 'a', parents: [], commit: { message: 'x'.repeat(4_000_000) } }]);
  let body = page;
  const { forge, fetch } = await forgeOf('own', () => new Response(body));
  await expect(forge.listPullMessages(1)).rejects.toThrow('bytes came for one list');
  expect(fetch.mock.calls.length).toBe(9);
  body = '[]';
  expect(await read(forge)).toEqual([]);
});

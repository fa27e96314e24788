import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { ensureComment, ensureStatus } from '../comments.ts';
import { ForgeError } from '../forge-error.ts';
import type { Forge, PullRequest } from '../forge.ts';
import type { ForgeDriver, ForgeUnderTest } from './driver.ts';

/** What every forge must do alike. `setUp` runs once. */
export function describeForge(name: string, setUp: () => Promise<ForgeUnderTest>): void {
  describe(`${name} as a forge`, { timeout: 180_000 }, () => {
    let subject: ForgeUnderTest;
    let forge: Forge;
    let driver: ForgeDriver;
    const shared: Partial<Record<string, ReturnType<ForgeDriver['openPull']>>> = {};

    beforeAll(async () => {
      subject = await setUp();
      ({ forge, driver } = subject);
      await driver.createUser('writer', 'write');
      await driver.createUser('author', 'write');
      await driver.createUser('reader', 'read');
    }, 180_000);
    afterAll(() => subject.stop(), 60_000);

    const pastOnePage = (prefix: string) => Array.from({ length: subject.pageSize + 1 }, (_, i) => `${prefix}-${i}`);
    const authorOf = (from: 'branch' | 'fork') => (from === 'fork' ? 'reader' : 'writer');
    /** Opening one is slow, so the tests that do not push share these two. One test each may comment. */
    const pullFrom = (from: 'branch' | 'fork') => (shared[from] ??= driver.openPull(authorOf(from), from, from));
    async function get(number: number): Promise<PullRequest> {
      const pull = await forge.getPull(number);
      if (!pull) throw new Error(`Pull request ${number} is missing`);
      return pull;
    }

    it('names its own account as the author of a commit', async () => {
      const { name, email } = await forge.account();
      expect(email).toContain(`${name}@`);
    });

    it('knows who can write', async () => {
      const answers = await Promise.all(['writer', 'reader', 'nobody'].map((user) => forge.canWrite(user)));
      expect(answers).toEqual([true, false, false]);
    });

    it('lacks none of the rights that it needs, and changes nothing by asking', async () => {
      const needed = (await forge.missingRights('main')).filter(({ need }) => need !== 'optional');
      expect([needed, await forge.listPulls('open', 'main')]).toEqual([[], []]);
      expect(await forge.listStatuses(await driver.resolve('refs/heads/main'))).toEqual([]);
    });

    it('links to a file and has a token for git', async () => {
      expect(forge.fileUrl('abc123', 'a b/c#.yaml', 7)).toMatch(/^http.*\/abc123\/a%20b\/c%23\.yaml(\?.*)?#L7$/);
      expect(forge.commitUrl('abc123')).toMatch(/^http.*\/commit\/abc123$/);
      expect(await forge.gitToken()).toMatch(/^\S+$/);
    });

    // These leave main alone, and mostly wait for the forge to digest a push, so they run side by side.
    it.concurrent.each(['branch', 'fork'] as const)('reads a pull request from a %s', async (from) => {
      const author = authorOf(from);
      const { number, head } = await pullFrom(from);
      const pull = await get(number);
      expect(pull).toMatchObject({ number, head, author, title: from, headBranch: from, baseBranch: 'main' });
      expect(pull).toMatchObject({ state: 'open', draft: false, fromFork: from === 'fork' });
      expect(pull.mergedAs).toBeUndefined();
      expect(await driver.resolve(pull.headRef)).toBe(head);
      expect(await forge.getPull(number, subject.repository)).toMatchObject({ number, head });
      expect(await forge.getPull(number, 'no/such')).toBeUndefined();
      expect(await forge.getPull(99_999)).toBeUndefined();
    });

    it.concurrent('opens pull requests, and lists more than a page of them by base branch', async () => {
      await driver.push('release', 'Start release');
      const branches = pastOnePage('many');
      for (const headBranch of branches) {
        const head = await driver.push(headBranch, 'Change');
        const wanted = { title: headBranch, description: 'Why', headBranch, baseBranch: 'release' };
        expect(await forge.createPull(wanted)).toMatchObject({ ...wanted, head, state: 'open' });
      }
      const listed = await forge.listPulls('open', 'release');
      expect(listed.map((pull) => pull.headBranch).sort()).toEqual(branches.sort());
      expect(await forge.listPulls('merged', 'release')).toEqual([]);
    });

    it.concurrent('lists more than a page of commit messages, and refuses to merge a stale head', async () => {
      const { number, head } = await driver.openPull('writer', 'stale', 'branch');
      for (const message of pastOnePage('Commit')) await driver.push('stale', message);
      const messages = await forge.listPullMessages(number);
      expect(messages.map((message) => message.trim())).toEqual(['Start stale', ...pastOnePage('Commit')]);
      expect((await forge.mergePull(number, head, 'merge')).refusal).toMatch(/\w/);
      expect((await get(number)).state).toBe('open');
    });

    it.concurrent(
      'lists more than a page of comments, and tells edits from reactions, the push that each follows, and who pushed',
      async () => {
        const { number } = await driver.openPull('writer', 'talk', 'branch');
        const opened = await get(number);
        await driver.nextSecond();
        const early: number[] = [];
        for (const body of pastOnePage('early')) early.push(await driver.comment('reader', number, body));
        expect((await get(number)).version).not.toBe(opened.version);
        await driver.nextSecond();
        const head = await driver.push('talk', 'More', 'writer');
        await driver.nextSecond();
        const late = await driver.comment('writer', number, 'late');
        await driver.editComment(number, early[0] ?? 0, 'changed');
        await driver.react(number, early[1] ?? 0);

        const comments = await forge.listComments(number);
        for (const { createdAt } of comments) expect(Math.abs(createdAt - Date.now())).toBeLessThan(24 * 3_600_000);
        expect(comments).toMatchObject([
          ...early.map((id, i) => ({
            id,
            author: 'reader',
            body: i ? `early-${i}` : 'changed',
            edited: !i,
            own: false,
          })),
          { id: late, author: 'writer', body: 'late', edited: false, own: false },
        ]);
        const { pushes, pushers } = await forge.listPushes(number);
        expect(pushes).toEqual([
          { head: opened.head, comments: early },
          { head, comments: [late] },
        ]);
        expect(pushers.at(-1)).toBe('writer');
      },
    );

    it.concurrent(
      'keeps one comment up to the limit, ignores a pasted marker, and surfaces posting errors',
      async () => {
        const { number } = await pullFrom('branch');
        const marker = '<!-- preview -->';
        await driver.comment('reader', number, marker);
        const longest = marker.padEnd(forge.commentLimit, 'x');
        for (const body of [`${marker} first`, longest]) {
          await ensureComment(forge, number, await forge.listComments(number), marker, body);
        }
        await expect(forge.writeComment(number, `${longest}x`)).rejects.toBeInstanceOf(ForgeError);
        await expect(forge.writeComment(99_999, 'lost')).rejects.toMatchObject({ name: 'ForgeError' });
        expect(await forge.listComments(number)).toMatchObject([
          { own: false, body: marker },
          { own: true, body: longest },
        ]);
      },
    );

    it.concurrent(
      'lists the latest status of more than a page of contexts, and does not repeat one that was cut',
      async () => {
        const { head } = await pullFrom('branch');
        expect(await forge.listStatuses(head)).toEqual([]);
        const others = pastOnePage('ci').map((context) => ({ context, state: 'failure' as const, description: 'Red' }));
        for (const status of others) await driver.setStatus(head, status);
        const ours = { context: 'ours', description: 'long '.repeat(100), url: 'https://ci.example/1' };
        const setStatus = vi.fn(forge.setStatus.bind(forge));
        for (const state of ['pending', 'success', 'success'] as const) {
          await ensureStatus({ listStatuses: forge.listStatuses.bind(forge), setStatus }, head, { ...ours, state });
        }
        expect(setStatus).toHaveBeenCalledTimes(2);
        const listed = await forge.listStatuses(head);
        expect(listed.filter(({ context }) => context.startsWith('ci-'))).toHaveLength(others.length);
        expect(listed).toEqual(expect.arrayContaining(others));
        expect(listed.filter(({ context }) => context === 'ours')).toMatchObject([{ state: 'success', url: ours.url }]);
      },
    );

    it('lists reviews among the comments, with the push that each follows, and notices each one', async () => {
      const { number, head } = await driver.openPull('author', 'reviewed', 'branch');
      const versions = new Set<unknown>();
      async function step(act: () => unknown): Promise<void> {
        await driver.nextSecond();
        await act();
        versions.add((await forge.listPulls('open', 'main')).find((pull) => pull.number === number)?.version);
      }
      const verdicts = async () => (await forge.listComments(number)).flatMap(({ review }) => review?.verdict ?? []);
      await step(() => driver.comment('reader', number, 'first'));
      await step(() => driver.review('writer', number, 'changes-requested', '/hold'));
      expect(await verdicts()).toEqual(['changes-requested']);
      await driver.dismiss(number, 'writer');
      expect(await verdicts()).toEqual(['dismissed']);
      await step(() => driver.review('writer', number, 'approved'));
      expect([await verdicts(), versions.size]).toEqual([['dismissed', 'approved'], 3]);

      const comments = await forge.listComments(number);
      const ids = comments.map(({ id }) => id);
      expect(comments.flatMap(({ body, author, edited }) => (body ? [[author, body, edited]] : []))).toEqual([
        ['reader', 'first', false],
        ['writer', '/hold', false],
      ]);
      expect(ids).toEqual([...new Set(ids)].sort((a, b) => a - b));
      expect((await forge.listPushes(number)).pushes).toEqual([{ head, comments: ids }]);
    });

    it.each(['merge', 'squash', 'rebase'] as const)('merges by %s', async (method) => {
      const { number } = await driver.openPull('writer', `by-${method}`, 'branch');
      const head = await driver.push(`by-${method}`, 'More');
      await driver.push('main', `Move on before ${method}`);
      expect(await forge.mergePull(number, head, method)).toEqual({});
      expect(await get(number)).toMatchObject({ state: 'merged', mergedAs: await driver.resolve('refs/heads/main') });
    });

    it('still knows a merged pull request whose branch is deleted', async () => {
      const { number, head } = await driver.openPull('writer', 'gone', 'branch');
      await driver.comment('writer', number, 'before');
      await driver.nextSecond();
      await driver.merge(number);
      await driver.nextSecond();
      await driver.comment('writer', number, 'after');
      const [{ mergedAt = 0 }, comments] = [await get(number), await forge.listComments(number)];
      expect(comments.map(({ createdAt }) => Math.sign(createdAt - mergedAt))).toEqual([-1, 1]);
      const mergedAs = await driver.resolve('refs/heads/main');
      const expected = { state: 'merged', head, headBranch: 'gone', fromFork: false, mergedAs };
      expect(await get(number)).toMatchObject(expected);
      expect((await forge.listPulls('merged', 'main')).find((pull) => pull.number === number)).toMatchObject(expected);
      expect((await forge.listPulls('open', 'main')).map((pull) => pull.number)).not.toContain(number);
      expect((await forge.listPullMessages(number)).map((message) => message.trim())).toEqual(['Start gone']);
    });

    it('waits out a rate limit, and writes once', async () => {
      const { number } = await pullFrom('fork');
      driver.limitNextRequest();
      await forge.writeComment(number, 'once');
      driver.limitNextRequest();
      expect(await forge.listComments(number)).toMatchObject([{ body: 'once', own: true }]);
    });
  });
}

import { createWorkingCopy, startGitea } from '@tenantry/sandbox';
import { afterAll, expect, test } from 'vitest';
import { tenantry } from './testing/cli.ts';

const gitea = await startGitea();
const { token } = gitea;
const { url, owner, name } = await gitea.createRepository('platform', { unguarded: true });
const person = await createWorkingCopy({ remote: url, token });
await person.commit('Start', { start: 'start' });
await person.push();
afterAll(() => Promise.all([gitea.stop(), person.remove()]));

const revert = (commit) =>
  tenantry(['revert', commit, '--forge', 'gitea'], { cwd: person.dir, env: { TENANTRY_FORGE_TOKEN: token } });
const api = (method, path, body) =>
  fetch(`${gitea.url}/api/v1/repos/${owner}/${name}/${path}`, {
    method,
    headers: { authorization: `token ${token}`, 'content-type': 'application/json' },
    body: JSON.stringify(body),
  });

test.each(['merge', 'squash', 'rebase'])('reverts a %s once, and keeps a later commit', async (method) => {
  await person.commit('Add for @team\n\nTenantry-Prune: confirm', { [method]: 'bad' });
  await person.push('origin', `HEAD:refs/heads/${method}`);
  const { number } = await (await api('POST', 'pulls', { title: 'Add for @team', head: method, base: 'main' })).json();
  const merge = async () => (await api('POST', `pulls/${number}/merge`, { Do: method })).status;
  await expect.poll(merge, { timeout: 90_000, interval: 300 }).toBe(200);
  await person.git('fetch');
  await person.git('reset', '--hard', 'origin/main');
  await person.commit('Later', { later: method });
  await person.push();

  const run = await revert('HEAD~1');
  expect(run, run.stderr).toMatchObject({ code: 0, stdout: expect.stringContaining(`/pulls/${number + 1}\n`) });
  const bad = (await person.git('rev-parse', 'HEAD~1')).trim();
  const branch = `origin/tenantry/revert/${bad.slice(0, 12)}`;
  await person.git('fetch');
  expect(await person.git('diff', '--name-status', 'main', branch)).toBe(`D\t${method}\n`);
  const message = await person.git('log', '-1', '--format=%B', branch);
  expect(message).toContain(`This reverts commit ${bad}.`);
  expect(message).not.toMatch(/Tenantry-Prune|@team/);
  if (method === 'merge') expect((await revert(bad.slice(0, 8))).stdout).toBe(run.stdout);
});

test('names a conflict, and refuses a commit of another branch', async () => {
  const first = await person.commit('One', { start: 'one' });
  await person.commit('Two', { start: 'two' });
  await person.push();
  expect(await revert(first)).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('\n  start\n') });
  await person.commit('Aside', { aside: 'x' });
  await person.push('origin', 'HEAD:refs/heads/aside');
  expect(await revert('HEAD')).toMatchObject({ code: 2, stderr: expect.stringContaining('is not on main') });
});

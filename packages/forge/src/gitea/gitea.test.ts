import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { createNetwork } from '@tenantry/net';
import { startGitea } from '@tenantry/sandbox';
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { openForge } from '../open.ts';
import { describeForge } from '../testing/contract.ts';

const PAGE_SIZE = 2;
const REPO = '/repos/platform/fleet';
/** Those that the manual asks for. */
const SCOPES = ['write:repository', 'write:issue', 'read:user', 'read:organization'];
const network = createNetwork({ env: {} });
const tokens = new Map();
let gitea, password;
let limitNext = false;
let files = 0;

// Plays what the sandbox's Gitea lacks: small pages, a rate limit, and MySQL's limit on comments.
const relay = createServer(async (request, response) => {
  const body = await text(request);
  if (limitNext) {
    limitNext = false;
    return response.writeHead(429, { 'retry-after': '1' }).end();
  }
  if (body && JSON.parse(body).body?.length > 65_535) return response.writeHead(413).end();
  const answer = await fetch(gitea.url + request.url.replace('limit=50', `limit=${PAGE_SIZE}`), {
    method: request.method,
    headers: { authorization: request.headers.authorization ?? '', 'content-type': 'application/json' },
    body: body || undefined,
  });
  response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text());
});

async function call(method, path, body, user) {
  const answer = await gitea.api(method, path, body, tokens.get(user));
  expect(answer.status, `${method} ${path}: ${JSON.stringify(answer.body)}`).toBeLessThan(300);
  return answer.body;
}
const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 300 });
const resolve = async (ref) => [await call('GET', `${REPO}/git/${ref}`)].flat().find((r) => r.ref === ref).object.sha;
const addUser = async (name) => tokens.set(name, (await gitea.createUser(name)).token);
const open = (repository, token = tokens.get('bot')) =>
  openForge({ repoUrl: `http://127.0.0.1:${relay.address().port}/${repository}.git`, credentials: { token }, network });

async function commit(repo, branch, message, user) {
  const exists = (await gitea.api('GET', `${repo}/branches/${branch}`)).status === 200;
  const change = { content: btoa(message), message, ...(exists ? { branch } : { new_branch: branch }) };
  return (await call('POST', `${repo}/contents/file-${files++}`, change, user)).commit.sha;
}

async function tokenWith(scopes) {
  const created = await fetch(`${gitea.url}/api/v1/users/bot/tokens`, {
    method: 'POST',
    headers: { authorization: `Basic ${btoa(`bot:${password}`)}`, 'content-type': 'application/json' },
    body: JSON.stringify({ name: scopes.join(), scopes }),
  });
  return (await created.json()).sha1;
}

const pulls = new Map();
const digested = (number, head) =>
  until(async () => {
    expect(await resolve(`refs/pull/${number}/head`)).toBe(head);
    expect(JSON.stringify(await call('GET', `${REPO}/issues/${number}/timeline`))).toContain(head);
  });

const driver = {
  resolve,
  async createUser(name, permission) {
    await addUser(name);
    await call('PUT', `${REPO}/collaborators/${name}`, { permission });
  },
  async push(branch, message, pusher) {
    const head = await commit(REPO, branch, message, pusher);
    if (pulls.has(branch)) await digested(pulls.get(branch), head);
    return head;
  },
  async openPull(author, branch, from) {
    if (from === 'fork') await call('POST', `${REPO}/forks`, {}, author);
    const head = await commit(from === 'fork' ? `/repos/${author}/fleet` : REPO, branch, `Start ${branch}`, author);
    const pull = { title: branch, base: 'main', head: from === 'fork' ? `${author}:${branch}` : branch };
    const { number } = await until(() => call('POST', `${REPO}/pulls`, pull, author));
    pulls.set(branch, number);
    return { number, head };
  },
  comment: async (author, number, body) =>
    (await call('POST', `${REPO}/issues/${number}/comments`, { body }, author)).id,
  editComment: (_number, id, body) => call('PATCH', `${REPO}/issues/comments/${id}`, { body }),
  react: (_number, id) => call('POST', `${REPO}/issues/comments/${id}/reactions`, { content: '+1' }),
  review: (author, number, verdict, body) =>
    call(
      'POST',
      `${REPO}/pulls/${number}/reviews`,
      { event: verdict === 'approved' ? 'APPROVED' : 'REQUEST_CHANGES', body },
      author,
    ),
  async dismiss(number, reviewer) {
    const { id } = (await call('GET', `${REPO}/pulls/${number}/reviews`)).findLast(
      ({ user }) => user.login === reviewer,
    );
    await call('POST', `${REPO}/pulls/${number}/reviews/${id}/dismissals`, { message: 'Settled' });
  },
  setStatus: (sha, status) => call('POST', `${REPO}/statuses/${sha}`, status),
  merge: (number) =>
    until(() => call('POST', `${REPO}/pulls/${number}/merge`, { Do: 'merge', delete_branch_after_merge: true })),
  nextSecond: () => sleep(1020 - (Date.now() % 1000)),
  limitNextRequest: () => (limitNext = true),
};

beforeAll(async () => {
  [gitea] = await Promise.all([startGitea(), once(relay.listen(0, '127.0.0.1'), 'listening')]);
  await gitea.createRepository('fleet');
  await call('POST', `${REPO}/contents/README.md`, { content: btoa('Fleet') });
  ({ password } = await gitea.createUser('bot'));
  await call('PUT', `${REPO}/collaborators/bot`, { permission: 'write' });
  tokens.set('bot', await tokenWith(SCOPES));
}, 180_000);

afterAll(async () => {
  await network.close();
  relay.close();
  await gitea?.stop();
});

describeForge('Gitea', async () => ({
  forge: await open('platform/fleet'),
  driver,
  repository: 'platform/fleet',
  pageSize: PAGE_SIZE,
  stop: async () => {},
}));

it('tells writers from readers in an organisation, with write access alone', { timeout: 180_000 }, async () => {
  const people = ['platform', 'dev', 'guest', 'viewer'];
  for (const name of people.slice(1)) await addUser(name);
  await call('POST', '/orgs', { username: 'acme' });
  await call('POST', '/orgs/acme/repos', { name: 'fleet', private: true });
  await call('PUT', '/repos/acme/fleet/collaborators/guest', { permission: 'write' });
  async function addTeam(name, access, members) {
    const units = { 'repo.code': access, 'repo.pulls': access };
    const team = { name, permission: access, units_map: units, includes_all_repositories: true };
    const { id } = await call('POST', '/orgs/acme/teams', team);
    for (const member of members) await call('PUT', `/teams/${id}/members/${member}`);
  }
  async function writers(token) {
    const forge = await open('acme/fleet', token);
    const answers = await Promise.all(people.map((name) => forge.canWrite(name)));
    return people.filter((_, i) => answers[i]);
  }

  expect(await (await open('platform/fleet')).canWrite('platform')).toBe(true);
  await addTeam('devs', 'write', ['bot', 'dev']);
  expect(await writers()).toEqual(['platform', 'dev', 'guest']);
  await addTeam('viewers', 'read', ['viewer']);
  expect(await writers()).toEqual(['dev']);
  await call('PUT', '/repos/acme/fleet/collaborators/bot', { permission: 'admin' });
  expect(await writers()).toEqual(['platform', 'dev', 'guest']);
});

it('changes the version with each comment, and keeps the head that was merged', { timeout: 180_000 }, async () => {
  const forge = await open('platform/fleet');
  const { number, head } = await driver.openPull('platform', 'quick', 'branch');
  const versions = new Set();
  for (const body of ['a', 'b', 'c']) {
    const id = await driver.comment('platform', number, body);
    const pull = await forge.getPull(number);
    versions.add(pull.version);
    expect((await forge.listPushes(pull.number)).pushes.at(-1).comments).toContain(id);
  }
  expect(versions.size).toBe(3);

  expect(await forge.mergePull(number, head, 'squash')).toEqual({});
  await commit(REPO, 'quick', 'After the merge');
  expect((await forge.getPull(number)).head).toBe(head);
  expect((await forge.listPulls('merged', 'main')).find((pull) => pull.number === number).head).toBe(head);
});

it('names a missing scope, and a missing place on the merge allowlist', async () => {
  const missing = async (token) =>
    (await (await open('platform/fleet', token)).missingRights('main')).map(({ right }) => right);
  expect(await missing()).toEqual([]);
  expect(await missing(await tokenWith(['read:repository', 'read:issue']))).toEqual(
    SCOPES.map((scope) => `the scope "${scope}"`),
  );
  const rule = {
    rule_name: 'main',
    enable_push: true,
    enable_merge_whitelist: true,
    merge_whitelist_usernames: ['platform'],
  };
  await call('POST', `${REPO}/branch_protections`, rule);
  expect(await missing()).toEqual(['a place on the merge allowlist of main']);
});

it('reports a wrong token without repeating it', async () => {
  const error = await (await open('platform/fleet', 'wrong-token')).getPull(1).catch((thrown) => thrown);
  expect(error.name).toBe('UnreachableError');
  expect(error.message).not.toContain('wrong-token');
});

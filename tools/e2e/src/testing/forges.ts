import { eventually, type GiteaUser, type Sandbox } from '@tenantry/sandbox';
import type { MockGitHub, MockGitLab } from '@tenantry/sandbox/forges';
import { expect, onTestFinished } from 'vitest';
import { createProject, projectAt } from './service.ts';

export type People = Record<'author' | 'approver' | 'outsider', GiteaUser>;
export type Verdict = 'approved' | 'changes-requested';
type Soon<T> = T | Promise<T>;

/** A project on one forge, and what people do and see there. The author and the approver may write. */
export interface Host<Project = Awaited<ReturnType<typeof projectAt>>> {
  project: Project;
  /** Gives the URL of the outsider's fork. */
  fork(): Soon<string>;
  open(branch: string, body: string, fork: boolean): Soon<number>;
  read(number: number): Soon<{ head: string; mergedAs: string | undefined }>;
  comments(number: number): Soon<string[]>;
  say(user: GiteaUser, number: number, body: string): Soon<unknown>;
  review(user: GiteaUser, number: number, verdict: Verdict, body: string): Soon<unknown>;
  merge(number: number, method: string): Soon<unknown>;
  /** The latest of each context. */
  statuses(commit: string): Soon<{ context: string; status: string; description: string; target_url?: string }[]>;
  setStatus(commit: string, context: string, state: 'success' | 'failure'): Soon<unknown>;
}

export async function onGitea(sandbox: Sandbox, people: People) {
  const project = await createProject(sandbox);
  const { owner, name } = project.repository;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any
  async function api(method: string, path: string, body?: unknown, user?: GiteaUser): Promise<any> {
    const response = await sandbox.gitea.api(method, `/repos/${owner}/${name}${path}`, body, user?.token);
    expect(response.status, JSON.stringify(response.body)).toBeLessThan(300);
    return response.body;
  }
  for (const { name } of Object.values(people)) {
    await api('PUT', `/collaborators/${name}`, { permission: name === 'outsider' ? 'read' : 'write' });
  }
  const host: Host<typeof project & { api: typeof api }> = {
    project: { ...project, api },
    fork: () => api('POST', '/forks', {}, people.outsider).then(() => `${sandbox.gitea.url}/outsider/${name}.git`),
    async open(branch, body, fork) {
      const request = { title: `Change ${branch}`, body, base: 'main', head: fork ? `outsider:${branch}` : branch };
      return (await eventually(() => api('POST', '/pulls', request, fork ? people.outsider : people.author))).number;
    },
    async read(number) {
      const { head, merged, merge_commit_sha: commit } = await api('GET', `/pulls/${number}`);
      return { head: head.sha, mergedAs: merged ? commit : undefined };
    },
    comments: async (number) => (await api('GET', `/issues/${number}/comments`)).map(({ body }) => body),
    say: (user, number, body) => api('POST', `/issues/${number}/comments`, { body }, user),
    review: (user, number, verdict, body) =>
      api(
        'POST',
        `/pulls/${number}/reviews`,
        { event: verdict === 'approved' ? 'APPROVED' : 'REQUEST_CHANGES', body },
        user,
      ),
    merge: (number, method) => eventually(() => api('POST', `/pulls/${number}/merge`, { Do: method }, people.approver)),
    statuses: async (commit) => (await api('GET', `/commits/${commit}/status`)).statuses ?? [],
    setStatus: (commit, context, state) => api('POST', `/statuses/${commit}`, { context, state }),
  };
  return host;
}

/** The service gets the weakest token that the manual allows. The mock ends with the test, after the service. */
export async function onMock(sandbox: Sandbox, mock: MockGitHub | MockGitLab, url = mock.cloneUrl): Promise<Host> {
  onTestFinished(mock.stop);
  const { driver, store } = mock;
  driver.createUser('approver', 'write');
  driver.createUser('outsider', 'read');
  const tokens = { person: driver.createUser('author', 'maintain'), service: mock.createToken() };
  /** On GitHub, what is said in the second of a push counts as said before it. */
  function later<T>(act: () => T): T {
    driver.nextSecond();
    return act();
  }
  return {
    project: await projectAt(sandbox, { url }, tokens),
    fork: () => mock.forkUrl,
    open: (branch, body, fork) =>
      driver.openPull(fork ? 'outsider' : 'author', branch, fork ? 'fork' : 'branch', body).number,
    read(number) {
      const { head = '', merged } = store.pull(number) ?? {};
      return { head, mergedAs: merged?.sha };
    },
    comments: (number) => store.pull(number)?.comments.map(({ body }) => body) ?? [],
    say: (user, number, body) => later(() => driver.comment(user.name, number, body)),
    review: (user, number, verdict, body) => later(() => driver.review(user.name, number, verdict, body)),
    merge: driver.merge,
    statuses: (commit) =>
      driver.statuses(commit).map((each) => ({ ...each, status: each.state, target_url: each.url })),
    setStatus: (commit, context, state) => driver.setStatus(commit, { context, state, description: '' }),
  };
}

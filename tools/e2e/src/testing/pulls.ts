import { eventually, type GiteaUser, type Sandbox } from '@tenantry/sandbox';
import { expect } from 'vitest';
import { createProject } from './service.ts';

type Files = Record<string, string | null>;
export type People = Record<'author' | 'approver' | 'outsider', GiteaUser>;

export async function createPeople({ gitea }: Sandbox): Promise<People> {
  return {
    author: await gitea.createUser('author'),
    approver: await gitea.createUser('approver'),
    outsider: await gitea.createUser('outsider'),
  };
}

/** A project with OWNERS and collaborators, whose pull requests are driven through Gitea's API. */
export async function createReviewedProject(
  sandbox: Sandbox,
  people: People,
  settings: { name: string },
  files: Files,
) {
  const project = await createProject(sandbox);
  const { clone, repository } = project;
  const repo = `/repos/${repository.owner}/${repository.name}`;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any
  async function api(method: string, path: string, body?: unknown, user?: GiteaUser): Promise<any> {
    const response = await sandbox.gitea.api(method, repo + path, body, user?.token);
    expect(response.status, JSON.stringify(response.body)).toBeLessThan(300);
    return response.body;
  }
  for (const { name } of Object.values(people)) {
    await api('PUT', `/collaborators/${name}`, { permission: name === 'outsider' ? 'read' : 'write' });
  }
  const first = await project.push('Start', {
    'tenantry.yaml': JSON.stringify(settings),
    OWNERS: 'approvers: [approver]\n',
    ...files,
  });

  async function onBranch(start: string, work: () => Promise<string>): Promise<string> {
    await clone.git('checkout', '--quiet', '--detach', start);
    const head = await work();
    await clone.git('checkout', '--quiet', 'main');
    return head;
  }
  const updateMain = () => clone.git('pull', '--quiet', 'origin', 'main');

  /** Waits until the commit's status of this stage matches. */
  const commitStatus = (commit: string, stage: string, expected: object) =>
    eventually(async () => {
      const { statuses } = await api('GET', `/commits/${commit}/status`);
      const context = `tenantry/${settings.name}/${stage}`;
      expect(statuses).toContainEqual(expect.objectContaining({ context, ...expected }));
    });

  function pull(number: number) {
    const read = () => api('GET', `/pulls/${number}`);
    const ours = async (topic: string): Promise<string[]> => {
      const comments: { body: string }[] = await api('GET', `/issues/${number}/comments`);
      return comments
        .map(({ body }) => body)
        .filter((body) => body.startsWith(`<!-- tenantry:${settings.name}:${topic}`));
    };
    return {
      number,
      read,
      ours,
      say: (user: GiteaUser, body: string) => api('POST', `/issues/${number}/comments`, { body }, user),
      /** Waits until exactly one of our comments on the topic holds all these texts. */
      shows: (topic: string, ...texts: string[]) =>
        eventually(async () => {
          const bodies = await ours(topic);
          const matching = bodies.filter((body) => texts.every((text) => body.includes(text)));
          expect(matching, `${texts.join(' and ')} in:\n${(await ours('')).join('\n').slice(0, 3000)}\n`).toHaveLength(
            1,
          );
          return matching[0];
        }),
      previewStatus: async (expected: object) => commitStatus((await read()).head.sha, 'preview', expected),
      merged: () =>
        eventually(async () => {
          const { merged, merge_commit_sha: commit } = await read();
          expect(merged).toBe(true);
          return commit as string;
        }),
      async merge(method: string) {
        await eventually(() => api('POST', `/pulls/${number}/merge`, { Do: method }, people.approver));
        return this.merged();
      },
    };
  }

  return {
    ...project,
    first,
    api,
    pull,
    commitStatus,
    async pushToMain(message: string, changes: Files) {
      await updateMain();
      return project.push(message, changes);
    },
    /** Each set of files becomes a commit. */
    async propose(branch: string, commits: Files[], { body = '', fork = false } = {}) {
      await updateMain();
      if (fork) await api('POST', '/forks', {}, people.outsider);
      const remote = fork ? `${sandbox.gitea.url}/outsider/${repository.name}.git` : 'origin';
      let head = 'main';
      async function push(...changes: Files[]) {
        head = await onBranch(head, async () => {
          let commit = '';
          for (const [index, each] of changes.entries()) commit = await clone.commit(`Change ${branch} ${index}`, each);
          await clone.push(remote, `HEAD:refs/heads/${branch}`);
          return commit;
        });
        return head;
      }
      await push(...commits);
      const request = { title: `Change ${branch}`, body, base: 'main', head: fork ? `outsider:${branch}` : branch };
      const { number } = await eventually(() => api('POST', '/pulls', request, fork ? people.outsider : people.author));
      return { ...pull(number), push, head };
    },
  };
}

import { eventually, type GiteaUser, type Sandbox } from '@tenantry/sandbox';
import { expect } from 'vitest';
import { type Host, onGitea, type People, type Verdict } from './forges.ts';

type Files = Record<string, string | null>;

export async function createPeople({ gitea }: Sandbox): Promise<People> {
  return {
    author: await gitea.createUser('author'),
    approver: await gitea.createUser('approver'),
    outsider: await gitea.createUser('outsider'),
  };
}

/** A project on Gitea with OWNERS and collaborators. */
export async function createReviewedProject(
  sandbox: Sandbox,
  people: People,
  settings: { name: string },
  files: Files,
) {
  return reviewedProjectOn(await onGitea(sandbox, people), settings, files);
}

export async function reviewedProjectOn<Project extends Host['project']>(
  host: Host<Project>,
  settings: { name: string },
  files: Files,
) {
  const { project } = host;
  const { clone } = project;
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
      const context = `tenantry/${settings.name}/${stage}`;
      expect(await host.statuses(commit)).toContainEqual(expect.objectContaining({ context, ...expected }));
    });

  function pull(number: number) {
    const read = async () => host.read(number);
    const ours = async (topic: string): Promise<string[]> =>
      (await host.comments(number)).filter((body) => body.startsWith(`<!-- tenantry:${settings.name}:${topic}`));
    return {
      number,
      read,
      ours,
      say: async (user: GiteaUser, body: string) => host.say(user, number, body),
      review: async (user: GiteaUser, verdict: Verdict, body = '') => host.review(user, number, verdict, body),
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
      previewStatus: async (expected: object) => commitStatus((await read()).head, 'preview', expected),
      merged: () =>
        eventually(async () => {
          const { mergedAs } = await read();
          expect(mergedAs).toBeDefined();
          return mergedAs as string;
        }),
      async merge(method: string) {
        await host.merge(number, method);
        return this.merged();
      },
    };
  }

  return {
    ...project,
    first,
    host,
    pull,
    commitStatus,
    async pushToMain(message: string, changes: Files) {
      await updateMain();
      return project.push(message, changes);
    },
    /** Each set of files becomes a commit. */
    async propose(branch: string, commits: Files[], { body = '', fork = false } = {}) {
      await updateMain();
      const remote = fork ? await host.fork() : 'origin';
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
      return { ...pull(await host.open(branch, body, fork)), push, head };
    },
  };
}

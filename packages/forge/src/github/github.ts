import type { Octokit } from '@octokit/rest';
import { clip, messageOf } from '@tenantry/model';
import { LRUCache } from 'lru-cache';
import type * as z from 'zod';
import type { ForgeConnection } from '../connection.ts';
import { encodePath } from '../encode-path.ts';
import { unless } from '../forge-error.ts';
import { type Forge, MERGED_PULLS, type PullRequest } from '../forge.ts';
import { withComments } from '../pushes.ts';
import { explain, type GitHubClient, type Repo, signIn, statusOf } from './client.ts';
import { EditRecord, readConversation } from './conversation.ts';
import { dequeue, listQueued, mergeOrEnqueue } from './merging.ts';
import { missingRights } from './rights.ts';
import {
  Activity,
  CheckRun,
  Commit,
  Mergeability,
  MergeCommits,
  Permission,
  Profile,
  Pull,
  Status,
  toPullRequest,
} from './schema.ts';
import { combineStatuses, fromMergeability } from './statuses.ts';

const MERGE_COMMITS = 'query ($ids: [ID!]!) { nodes(ids: $ids) { ... on PullRequest { id mergeCommit { oid } } } }';
const DESCRIPTION_LIMIT = 140;
const REPOSITORY = /^[\w-]+\/(?!\.\.?$)[\w.-]+$/;

export function createGitHub(connection: ForgeConnection): Forge {
  const here = splitRepository(connection.repository);
  const paged = { ...here, per_page: 100 };
  let client: Promise<GitHubClient> | undefined;
  let isFineGrained = false;
  const edits = new EditRecord();
  const mergeCommits = new LRUCache<string, string>({ max: 10 * MERGED_PULLS });

  async function call<T>(activity: string, work: (client: GitHubClient) => Promise<T>): Promise<T> {
    client ??= signIn(connection, here).catch((error: unknown) => {
      client = undefined;
      throw explain(`signing in for ${connection.repository}`, error);
    });
    return work(await client).catch((error: unknown) => {
      throw explain(activity, error);
    });
  }

  /** Only GraphQL names a merge commit in every version of the API. It never changes, so each is asked for once. */
  async function toPullRequests(api: Octokit, pulls: readonly Pull[]): Promise<PullRequest[]> {
    const ids = pulls.flatMap(({ merged_at, node_id: id }) => (merged_at && !mergeCommits.has(id) ? id : []));
    const nodes = ids.length > 0 ? MergeCommits.parse(await api.graphql(MERGE_COMMITS, { ids })).nodes : [];
    for (const node of nodes) if (node?.mergeCommit) mergeCommits.set(node.id, node.mergeCommit.oid);
    return pulls.map((pull) => toPullRequest(pull, mergeCommits.get(pull.node_id)));
  }

  async function readStatuses(api: Octokit, ref: string): Promise<z.infer<typeof Status>[]> {
    return Status.array().parse(await api.paginate(api.repos.listCommitStatusesForRef, { ...paged, ref }));
  }

  /** Undefined if the token may not read them. */
  async function readCheckRuns(api: Octokit, ref: string): Promise<z.infer<typeof CheckRun>[] | undefined> {
    if (isFineGrained) return undefined;
    try {
      return CheckRun.array().parse(await api.paginate(api.checks.listForRef, { ...paged, ref }));
    } catch (error) {
      if (statusOf(error) !== 403) throw error;
      isFineGrained = messageOf(error).includes('personal access token');
      return undefined;
    }
  }

  /** The latest page of what happened to the head branch since it was made, oldest first. */
  async function readActivities(api: Octokit, number: number): Promise<Activity[]> {
    const { head } = Pull.parse((await api.pulls.get({ ...here, pull_number: number })).data);
    if (!head.repo) return [];
    const query = { ...paged, ...splitRepository(head.repo.full_name), ref: `refs/heads/${head.ref}` };
    const response = await unless([403, 404], api.repos.listActivities({ ...query, direction: 'desc' }));
    const all = Activity.array()
      .parse(response?.data ?? [])
      .reverse();
    return all.slice(
      Math.max(
        0,
        all.findLastIndex(({ activity_type: type }) => type === 'branch_creation'),
      ),
    );
  }

  return {
    commentLimit: 65_536,

    commitUrl: (commit) => `${connection.webUrl}/commit/${commit}`,
    fileUrl: (commit, path, line) => `${connection.webUrl}/blob/${commit}/${encodePath(path)}#L${line}`,

    gitToken: () => call('getting a token', (signedIn) => signedIn.token()),

    // This address is the account's without being verified, and a bot has no other.
    account: () =>
      call('reading our own account', async ({ api, login }) => {
        const { id } = Profile.parse((await api.users.getByUsername({ username: login })).data);
        return { name: login, email: `${id}+${login}@users.noreply.${new URL(connection.webUrl).hostname}` };
      }),

    canWrite: (username) =>
      call(`reading the permission of ${username}`, async ({ api }) => {
        const response = await unless([404], api.repos.getCollaboratorPermissionLevel({ ...here, username }));
        return !!response && ['admin', 'write'].includes(Permission.parse(response.data).permission);
      }),

    missingRights: (branch) => call("trying the token's rights", (signedIn) => missingRights(signedIn, here, branch)),

    listPulls: (state, base) =>
      call('listing pull requests', async ({ api }) => {
        const filter =
          state === 'open' ? { state } : ({ state: 'closed', sort: 'updated', direction: 'desc' } as const);
        const pulls: Pull[] = [];
        const most = state === 'merged' ? MERGED_PULLS : Infinity;
        for await (const { data } of api.paginate.iterator(api.pulls.list, { ...paged, base, ...filter })) {
          pulls.push(
            ...Pull.array()
              .parse(data)
              .filter((pull) => toPullRequest(pull).state === state),
          );
          if (pulls.length >= most) break;
        }
        return toPullRequests(api, pulls.slice(0, most));
      }),

    getPull: (number, repository = connection.repository) =>
      call(`reading pull request ${number}`, async ({ api }) => {
        if (!REPOSITORY.test(repository)) return undefined;
        const response = await unless([404], api.pulls.get({ ...splitRepository(repository), pull_number: number }));
        return response && (await toPullRequests(api, [Pull.parse(response.data)]))[0];
      }),

    listPullMessages: (number) =>
      call(`listing the commits of pull request ${number}`, async ({ api }) => {
        const commits = await api.paginate(api.pulls.listCommits, { ...paged, pull_number: number });
        return Commit.array()
          .parse(commits)
          .map(({ commit }) => commit.message);
      }),

    createPull: ({ title, description, headBranch, baseBranch }) =>
      call('opening a pull request', async ({ api }) => {
        const { data } = await api.pulls.create({
          ...here,
          title,
          body: description,
          head: headBranch,
          base: baseBranch,
        });
        return toPullRequest(Pull.parse(data));
      }),

    mergePull: (number, head, method) =>
      call(`merging pull request ${number}`, (signedIn) => mergeOrEnqueue(signedIn, here, number, head, method)),

    mergeQueue: {
      list: (branch) => call('reading the merge queue', (signedIn) => listQueued(signedIn, here, branch)),
      remove: (number) =>
        call(`taking pull request ${number} out of the merge queue`, (signedIn) => dequeue(signedIn, here, number)),
    },

    listComments: (number) =>
      call(`listing the comments of pull request ${number}`, async (signedIn) =>
        edits.comments(signedIn, await readConversation(signedIn, here, number)),
      ),

    listPushes: (number) =>
      call(`listing the pushes to pull request ${number}`, async (signedIn) => {
        const activities = await readActivities(signedIn.api, number);
        const entries = activities.length > 0 ? await readConversation(signedIn, here, number) : [];
        return {
          pushes: withComments(
            activities.map(({ after, timestamp }) => ({ head: after, at: timestamp })),
            entries.map(({ comment: { id }, at }) => ({ id, at })),
          ),
          pushers: activities.map(({ actor }) => actor),
        };
      }),

    writeComment: (number, body, id) =>
      call(`commenting on pull request ${number}`, async ({ api }) => {
        if (id === undefined) await api.issues.createComment({ ...here, issue_number: number, body });
        else await api.issues.updateComment({ ...here, comment_id: id, body });
      }),

    listStatuses: (ref) =>
      call(`listing the statuses of ${ref}`, async ({ api }) => combineStatuses(await readStatuses(api, ref), [])),

    listChecks: ({ number, head }) =>
      call(`listing the checks of pull request ${number}`, async ({ api }) => {
        const runs = await readCheckRuns(api, head);
        const checks = combineStatuses(await readStatuses(api, head), runs ?? []);
        if (runs) return checks;
        const { data } = await api.pulls.get({ ...here, pull_number: number });
        return [...checks, fromMergeability(Mergeability.parse(data))];
      }),

    setStatus: (sha, { context, state, description, url }) =>
      call(`setting a status on ${sha}`, async ({ api }) => {
        // GitHub refuses characters of four bytes here.
        const plain = description.replace(/[\u{10000}-\u{10ffff}]/gu, '\ufffd');
        const cut = clip(plain, DESCRIPTION_LIMIT);
        await api.repos.createCommitStatus({ ...here, sha, context, state, description: cut, target_url: url });
      }),
  };
}

function splitRepository(repository: string): Repo {
  const [owner = '', repo = ''] = repository.split('/');
  return { owner, repo };
}

import { UnreachableError } from '@tenantry/model';
import type { ForgeConnection } from '../connection.ts';
import { encodePath } from '../encode-path.ts';
import { unless } from '../forge-error.ts';
import { type Forge, MERGED_PULLS } from '../forge.ts';
import { withComments } from '../pushes.ts';
import { call, createClient, hasStatus } from './client.ts';
import { isComment, Notes } from './notes.ts';
import { defuseQuickActions } from './quick-actions.ts';
import { missingRights } from './rights.ts';
import {
  Commit,
  DEVELOPER,
  Member,
  MergeRequest,
  MergeRights,
  OwnAccount,
  Project,
  toPullRequest,
  User,
  Version,
} from './schema.ts';
import { Statuses } from './statuses.ts';

const PAGED = { perPage: 100 };
const REPOSITORY = /^[\w.-]+(?:\/[\w.-]+)+$/;
/** A train merges onto a commit that has had no preview, and does not wait for one. */
const NO_TRAINS = 'This project uses merge trains, which Tenantry does not join. Add it to the train yourself.';

/** The system note that each push leaves, in the pusher's name. */
const PUSH = /^added \d+ commits?\b/;

export function createGitLab(connection: ForgeConnection): Forge {
  const { credentials, repository: project } = connection;
  if (!('token' in credentials))
    throw new UnreachableError('GitLab needs an access token, not the key of a GitHub App.');
  const api = createClient(connection, credentials.token);
  const notes = new Notes(api, project);
  const statuses = new Statuses(api, project);
  let ownId: number | undefined;

  return {
    commentLimit: 1_000_000,

    commitUrl: (commit) => `${connection.webUrl}/-/commit/${commit}`,
    fileUrl: (commit, path, line) => `${connection.webUrl}/-/blob/${commit}/${encodePath(path)}#L${line}`,

    gitToken: () => Promise.resolve(credentials.token),

    account: () =>
      call('reading our own account', async () => {
        const { name, email, commit_email: forCommits } = OwnAccount.parse(await api.users.showCurrentUser());
        return { name, email: forCommits ?? email };
      }),

    canWrite: (username) =>
      call(`reading the role of ${username}`, async () => {
        const users = User.array().parse(await api.users.all({ username, perPage: 1, maxPages: 1 }));
        const user = users.find((found) => found.username.toLowerCase() === username.toLowerCase());
        const found = user && (await unless([404], api.members.show(project, user.id, { includeInherited: true })));
        if (!found) return false;
        const member = Member.parse(found);
        return member.access_level >= DEVELOPER && member.state === 'active' && member.membership_state === 'active';
      }),

    missingRights: (branch) => call("reading the token's rights", () => missingRights(api, project, branch)),

    listPulls: (state, targetBranch) =>
      call('listing merge requests', async () => {
        const filter =
          state === 'open'
            ? ({ ...PAGED, state: 'opened' } as const)
            : ({ state, orderBy: 'updated_at', sort: 'desc', perPage: MERGED_PULLS, maxPages: 1 } as const);
        const requests = MergeRequest.array()
          .parse(await api.requests.all({ projectId: project, targetBranch, ...filter }))
          .filter((request) => request.sha);
        if (state === 'merged') return requests.map(toPullRequest);
        const listedAt = api.lastAnswerAt();
        const pulls = [];
        for (const request of requests) pulls.push(await notes.withVersion(request, listedAt));
        return pulls;
      }),

    getPull: (number, repository = project) =>
      call(`reading merge request ${number}`, async () => {
        if (!REPOSITORY.test(repository)) return undefined;
        const request = await unless([404], api.requests.show(repository, number));
        return request && toPullRequest(MergeRequest.parse(request));
      }),

    listPullMessages: (number) =>
      call(`listing the commits of merge request ${number}`, async () => {
        const commits = Commit.array().parse(await api.requests.allCommits(project, number));
        return commits.map((commit) => commit.message).reverse();
      }),

    createPull: ({ title, description, headBranch, baseBranch }) =>
      call('opening a merge request', async () => {
        const request = await api.requests.create(project, headBranch, baseBranch, title, {
          description: defuseQuickActions(description),
        });
        return toPullRequest(MergeRequest.parse(request));
      }),

    mergePull: (number, sha, method) =>
      call(`merging merge request ${number}`, async () => {
        // GitLab would answer 401, as if the token had expired.
        const { user } = MergeRights.parse(await api.requests.show(project, number));
        if (!user.can_merge) return { refusal: "The token's account may not merge into this branch." };
        if (Project.parse(await api.get(`projects/${encodeURIComponent(project)}`)).merge_trains_enabled)
          return { refusal: NO_TRAINS };
        try {
          // Whether there is a merge commit or a fast-forward is the project's setting.
          await api.requests.merge(project, number, { sha, squash: method === 'squash' });
          return {};
        } catch (error) {
          if (hasStatus(error, 403, 405, 406, 409, 422)) return { refusal: error.message };
          throw error;
        }
      }),

    listComments: (number) =>
      call(`listing the comments of merge request ${number}`, async () => {
        ownId ??= User.parse(await api.users.showCurrentUser()).id;
        return notes.comments(number, ownId);
      }),

    listPushes: (number) =>
      call(`listing the pushes to merge request ${number}`, async () => {
        const versions = Version.array().parse(await api.requests.allDiffVersions(project, number));
        const all = await notes.all(number);
        return {
          pushes: withComments(
            versions.sort((a, b) => a.id - b.id).map(({ head_commit_sha: head, created_at: at }) => ({ head, at })),
            all.filter(isComment).map(({ id, created_at: at }) => ({ id, at })),
          ),
          pushers: all.filter(({ system, body }) => system && PUSH.test(body)).map(({ author }) => author.username),
        };
      }),

    writeComment: (number, text, id) =>
      call(`commenting on merge request ${number}`, async () => {
        const body = defuseQuickActions(text);
        if (id === undefined) await api.notes.create(project, number, body);
        else await api.notes.edit(project, number, id, { body }).then(() => notes.noteEdit(id));
      }),

    listStatuses: (commit) => call(`listing the statuses of ${commit}`, () => statuses.list(commit)),
    listChecks: (pull) => call(`listing the pipelines of merge request ${pull.number}`, () => statuses.checks(pull)),
    setStatus: (commit, status) => call(`setting a status on ${commit}`, () => statuses.set(commit, status)),
  };
}

import { setTimeout as sleep } from 'node:timers/promises';
import type * as z from 'zod';
import type { ForgeConnection } from '../connection.ts';
import { encodePath } from '../encode-path.ts';
import { ForgeError, unless } from '../forge-error.ts';
import { type Comment, type CommitStatus, type Forge, MERGED_PULLS, type PullRequest } from '../forge.ts';
import { withComments } from '../pushes.ts';
import { canWrite } from './access.ts';
import { GiteaApi, parseBody } from './api.ts';
import { missingRights } from './rights.ts';
import * as schema from './schema.ts';

const DESCRIPTION_LIMIT = 255;
const DIGEST_WAITS_MS = [250, 500, 1000, 2000, 4000, 8000];

/** Gitea and Forgejo. */
export function createGitea(connection: ForgeConnection): Forge {
  const api = new GiteaApi(connection);
  const repo = `/repos/${encodePath(connection.repository)}`;
  let ownId: number | undefined;

  /** Unpaged, it comes whole. Its pages are filtered after they are cut, so even an empty one may not be the last. */
  async function readTimeline(number: number): Promise<z.infer<typeof schema.eventSchema>[]> {
    const events = await api.get(`${repo}/issues/${number}/timeline`, schema.eventSchema.array().nullable());
    return (events ?? []).sort((a, b) => a.id - b.id);
  }

  async function listStatuses(commit: string): Promise<CommitStatus[]> {
    const all = await api.list(`${repo}/commits/${commit}/statuses`, schema.statusSchema, { sort: 'highestindex' });
    const latest = new Map(all.sort((a, b) => a.id - b.id).map((status) => [status.context, status]));
    return [...latest.values()].map(schema.toCommitStatus);
  }

  return {
    // Gitea states no limit, but old MySQL installations have this one.
    commentLimit: 65_535,
    // Without `display`, Markdown is rendered and has no lines.
    commitUrl: (commit) => `${connection.webUrl}/commit/${commit}`,
    fileUrl: (commit, path, line) =>
      `${connection.webUrl}/src/commit/${commit}/${encodePath(path)}?display=source#L${line}`,
    gitToken: () => Promise.resolve(api.token),
    async account() {
      const { login, full_name: name, email } = await api.get('/user', schema.ownAccountSchema);
      return { name: name || login, email };
    },
    canWrite: (user) => canWrite(api, repo, user),
    // Gitea lets any reader begin a push, as that is one way to open a pull request.
    isReadOnly: async () => !(await api.get(repo, schema.ownRightsSchema)).permissions.push,
    missingRights: (branch) => missingRights(api, repo, branch),

    async listPulls(state, baseBranch) {
      const query = state === 'open' ? { state, sort: 'oldest' } : { state: 'closed', sort: 'recentupdate' };
      const pulls = new Map<number, PullRequest>();
      for await (const item of api.each(`${repo}/pulls`, schema.pullSchema, { ...query, base_branch: baseBranch })) {
        const pull = schema.toPullRequest(item);
        // Older versions ignore `base_branch`.
        if (pull.state === state && pull.baseBranch === baseBranch) pulls.set(pull.number, pull);
        if (state === 'merged' && pulls.size === MERGED_PULLS) break;
      }
      return [...pulls.values()];
    },

    async getPull(number, repository = connection.repository) {
      if (!/^\w[\w.-]*\/(?!\.\.?$)[\w.-]+$/.test(repository)) return undefined;
      // Gitea gives the branch's tip, which is ahead of the ref just after a push, and moves on after a merge.
      const path = `/repos/${repository}/git/refs/pull/${number}/head`;
      const [pull, refs] = await Promise.all([
        unless([404], api.get(`/repos/${repository}/pulls/${number}`, schema.pullSchema)),
        unless([403, 404], api.get(path, schema.refsSchema.or(schema.refsSchema.element))),
      ]);
      if (!pull) return undefined;
      const sha = [refs].flat()[0]?.object.sha ?? pull.head.sha;
      return schema.toPullRequest({ ...pull, head: { ...pull.head, sha } });
    },

    async listPullMessages(number) {
      const query = { verification: 'false', files: 'false' };
      const commits = await api.list(`${repo}/pulls/${number}/commits`, schema.commitSchema, query);
      return commits.map(({ commit }) => commit.message).reverse();
    },

    async createPull({ title, description: body, headBranch: head, baseBranch: base }) {
      const response = await onceDigested(
        () => api.send('POST', `${repo}/pulls`, { title, body, head, base }),
        ({ status }) => status === 404,
      );
      return schema.toPullRequest(await parseBody(response, schema.pullSchema));
    },

    async mergePull(number, head, method) {
      try {
        await onceDigested(
          () => api.send('POST', `${repo}/pulls/${number}/merge`, { Do: method, head_commit_id: head }),
          ({ status, message }) => status === 405 && /try again later/i.test(message),
        );
        return {};
      } catch (error) {
        if (error instanceof ForgeError && [405, 409].includes(error.status)) return { refusal: error.message };
        throw error;
      }
    },

    async listComments(number) {
      const events = (await readTimeline(number)).filter(isComment);
      const hasReviews = events.some(({ type }) => type === 'review');
      const reviews = hasReviews ? await api.list(`${repo}/pulls/${number}/reviews`, schema.reviewSchema) : [];
      const self = (ownId ??= (await api.get('/user', schema.userSchema)).id);
      return events.flatMap(({ id, type, user, body, review_id: reviewId, created_at, updated_at }): Comment | [] => {
        const said = {
          id,
          author: user?.login ?? '',
          body,
          createdAt: Date.parse(created_at),
          edited: updated_at !== created_at,
        };
        if (type === 'comment') return { ...said, own: user?.id === self };
        const review = reviews.find((each) => each.id === reviewId);
        return review ? { ...said, own: false, review: schema.toReview(review) } : [];
      });
    },

    async listPushes(number) {
      const events = await readTimeline(number);
      const pushes = events.filter(({ type }) => type === 'pull_push');
      return {
        pushes: withComments(
          pushes.map(({ id, body }) => ({ head: lastCommitOf(body) ?? '', at: id })),
          events.filter(isComment).map(({ id }) => ({ id, at: id })),
        ),
        pushers: pushes.flatMap(({ user }) => user?.login ?? []),
      };
    },

    async writeComment(number, body, id) {
      if (id === undefined) await api.send('POST', `${repo}/issues/${number}/comments`, { body });
      else await api.send('PATCH', `${repo}/issues/comments/${id}`, { body });
    },

    listStatuses,
    listChecks: ({ head }) => listStatuses(head),

    async setStatus(commit, { context, state, description, url }) {
      const cut = Array.from(description).slice(0, DESCRIPTION_LIMIT).join('');
      await api.send('POST', `${repo}/statuses/${commit}`, { context, state, description: cut, target_url: url });
    },
  };
}

function isComment({ type }: { type: string }): boolean {
  return type === 'comment' || type === 'review';
}

/** Gitea digests a push in the background, and until then refuses what depends on it. */
async function onceDigested(send: () => Promise<Response>, isEarly: (error: ForgeError) => boolean): Promise<Response> {
  for (const wait of DIGEST_WAITS_MS) {
    try {
      return await send();
    } catch (error) {
      if (!(error instanceof ForgeError && isEarly(error))) throw error;
    }
    await sleep(wait);
  }
  return send();
}

/** A push event lists the new commits, oldest first; after a force push, the old head and the new one. */
function lastCommitOf(event: string): string | undefined {
  try {
    return schema.pushSchema.parse(JSON.parse(event)).commit_ids?.at(-1);
  } catch {
    return undefined;
  }
}

import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMs, clip } from '@tenantry/model';
import { LRUCache } from 'lru-cache';
import { ForgeError } from '../forge-error.ts';
import type { CommitStatus, PullRequest } from '../forge.ts';
import { hasStatus, type GitLabClient } from './client.ts';
import { MergeRequest, Pipeline, Status, toPullRequest } from './schema.ts';

const DESCRIPTION_LIMIT = 255;
const URL_LIMIT = 255;
const ATTEMPTS = 5;
const ROLE_FIX = 'On a protected branch that takes a role that is "Allowed to merge", which is Maintainer by default.';

/** On GitLab a status is a job in a pipeline, and a commit can have several pipelines. */
export class Statuses {
  /** By commit and context, the pipeline that has the latest status. */
  readonly #pipelines = new LRUCache<string, Map<string, number | null | undefined>>({ max: 1000 });

  constructor(
    private readonly api: GitLabClient,
    private readonly project: string,
  ) {}

  async list(sha: string): Promise<CommitStatus[]> {
    return (await this.#jobs(sha)).map(toCommitStatus);
  }

  /** Jobs do not tell it all: a pipeline may have none yet, or run in a fork, or on the merged result. */
  async checks({ number, head }: Pick<PullRequest, 'number' | 'head'>): Promise<CommitStatus[]> {
    const jobs = await this.#jobs(head);
    const path = `projects/${encodeURIComponent(this.project)}/merge_requests/${number}/pipelines`;
    const pipelines = Pipeline.array()
      .parse(await this.api.get(path, 'per_page=100'))
      .filter(
        ({ sha, ref, source }) =>
          source !== 'external' && (sha === head || ref === `refs/merge-requests/${number}/merge`),
      )
      .sort(byId);
    // A job that is not green speaks for itself. It may be a status of ours, which must not count again as its pipeline.
    const explained = new Set(
      jobs.filter((job) => toCommitStatus(job).state !== 'success').map((job) => job.pipeline_id),
    );
    const checks = [
      ...jobs.map(toCommitStatus),
      ...pipelines.map(({ id, ref, status, web_url: url }) => ({
        context: `pipeline (${ref})`,
        state: explained.has(id) ? ('success' as const) : toState(status),
        description: status,
        url,
      })),
    ];
    return latest(checks, ({ context }) => context);
  }

  /** Left to itself GitLab takes the newest pipeline, so that an earlier status would stay pending in another. */
  async set(sha: string, status: CommitStatus): Promise<void> {
    if (!this.#pipelines.has(sha)) await this.#jobs(sha);
    const fields = {
      name: status.context,
      description: clip(status.description, DESCRIPTION_LIMIT),
      targetUrl: status.url && status.url.length <= URL_LIMIT ? status.url : undefined,
      pipelineId: this.#pipelines.get(sha)?.get(status.context) ?? undefined,
    };
    const state = status.state === 'failure' ? 'failed' : status.state;
    let ref: string | undefined;
    for (let attempt = 1; ; attempt++) {
      try {
        const made = Status.parse(await this.api.commits.editStatus(this.project, sha, state, { ...fields, ref }));
        this.#pipelines.get(sha)?.set(made.name, made.pipeline_id);
        return;
      } catch (error) {
        if (hasStatus(error, 400) && state === 'pending' && error.message.includes('Cannot transition status')) return;
        if (hasStatus(error, 403)) throw new ForgeError(403, `setting a status on ${sha}: ${error.message}`, ROLE_FIX);
        if (attempt === ATTEMPTS || !hasStatus(error, 404, 409)) throw error;
        if (hasStatus(error, 409)) {
          await sleep(backoffMs(attempt, 100));
          continue;
        }
        // A new pipeline needs a ref, and a fork's commit is on no branch here.
        ref = ref ? undefined : await this.#refOf(sha);
        if (!ref) throw error;
      }
    }
  }

  /** The latest of each name. */
  async #jobs(sha: string): Promise<Status[]> {
    const latestOnly = { all: false, perPage: 100 };
    const jobs = Status.array()
      .parse(await this.api.commits.allStatuses(this.project, sha, latestOnly))
      .sort(byId);
    this.#pipelines.set(sha, new Map(jobs.map((job) => [job.name, job.pipeline_id])));
    return latest(jobs, ({ name }) => name);
  }

  async #refOf(head: string): Promise<string | undefined> {
    const open = await this.api.requests.all({ projectId: this.project, state: 'opened', perPage: 100 });
    return MergeRequest.array()
      .parse(open)
      .map(toPullRequest)
      .find((pull) => pull.head === head)?.headRef;
  }
}

function latest<T>(oldestFirst: readonly T[], nameOf: (each: T) => string): T[] {
  return [...new Map(oldestFirst.map((each) => [nameOf(each), each])).values()];
}

function toCommitStatus({ name, status, allow_failure, description, target_url: url }: Status): CommitStatus {
  const excused = allow_failure && ['failed', 'canceled', 'manual'].includes(status);
  return { context: name, state: excused ? 'success' : toState(status), description, ...(url && { url }) };
}

function toState(status: string): CommitStatus['state'] {
  if (status === 'success' || status === 'skipped') return 'success';
  return status === 'failed' || status === 'canceled' ? 'failure' : 'pending';
}

function byId(a: { id: number }, b: { id: number }): number {
  return a.id - b.id;
}

import type { HostedRepository } from '../repository.ts';
import { refuse, type Reply } from '../routes.ts';

export interface Job {
  id: number;
  name: string;
  status: string;
  description?: string;
  target_url?: string | null;
  allow_failure?: boolean;
}
export interface Pipeline {
  id: number;
  sha: string;
  ref: string;
  source: string;
  /** The latest of each name. */
  jobs: Job[];
  /** Stands while it has no jobs. */
  status?: string;
}
export interface PostedStatus extends Omit<Job, 'id'> {
  ref?: string | undefined;
  pipelineId?: unknown;
}

/** A commit status is a job in one of the commit's pipelines, and counts towards that pipeline's own status. */
export class Pipelines {
  readonly all: Pipeline[] = [];

  constructor(private readonly store: HostedRepository) {}

  start(sha: string, ref: string, source: string, jobs: Omit<Job, 'id'>[] = []): Pipeline {
    const pipeline = {
      id: this.store.nextId(),
      sha,
      ref,
      source,
      jobs: jobs.map((job) => ({ ...job, id: this.store.nextId() })),
    };
    this.all.push(pipeline);
    return pipeline;
  }

  /** Oldest first. */
  jobsOf(sha: string): (Job & { pipeline_id: number })[] {
    const pipelines = this.all.filter((pipeline) => pipeline.sha === sha);
    return pipelines
      .flatMap(({ id, jobs }) => jobs.map((job) => ({ ...job, pipeline_id: id })))
      .sort((a, b) => a.id - b.id);
  }

  statusOf({ jobs, status = 'created' }: Pipeline): string {
    if (jobs.some((job) => ['pending', 'running'].includes(job.status))) return 'running';
    if (jobs.some((job) => job.status === 'failed' && !job.allow_failure)) return 'failed';
    return jobs.length > 0 ? 'success' : status;
  }

  /** It goes to the newest pipeline that matches. A pipeline that has to be made stays, even if the status is refused. */
  post(sha: string, { ref, pipelineId, ...status }: PostedStatus, mayUpdate: (ref: string) => boolean): Reply {
    const { store } = this;
    if (!store.resolve(sha)) return refuse(404, '404 Commit Not Found');
    let pipeline = this.all.findLast(
      (each) => each.sha === sha && (ref ?? each.ref) === each.ref && (pipelineId ?? each.id) === each.id,
    );
    if (!pipeline) {
      const branch =
        ref ?? store.git('for-each-ref', '--count=1', '--format=%(refname:lstrip=2)', '--contains', sha, 'refs/heads');
      if (!branch) return refuse(404, '404 References for commit Not Found');
      pipeline = this.start(sha, branch, 'external');
    }
    if (!mayUpdate(pipeline.ref)) return refuse(403, '403 Forbidden');
    if (
      status.status === 'pending' &&
      pipeline.jobs.some((job) => job.name === status.name && job.status === 'pending')
    )
      return refuse(400, 'Cannot transition status via :enqueue from :pending');
    const job = { ...status, id: store.nextId() };
    pipeline.jobs = [...pipeline.jobs.filter(({ name }) => name !== job.name), job];
    return { status: 201, body: { ...job, pipeline_id: pipeline.id } };
  }
}

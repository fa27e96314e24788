import type { Repository } from '@tenantry/git';
import { ROLLOUTS_FILE, statusBranchOf } from '@tenantry/model';
import type { RunningJob } from '@tenantry/queue';
import { isStatusFile, STATUS_README, statusCommitMessage, statusFiles, statusPathOf } from '@tenantry/report';
import {
  type Access,
  attemptStop,
  connect,
  openClone,
  type ServiceContext,
  type StatusTask,
  type StopStep,
} from '@tenantry/service';

/** GitHub, GitLab and Gitea all start no pipeline for such a commit. */
const SKIP_CI = '[skip ci]';

interface StatusWriterOptions extends Access {
  repo?: string;
}

/** Writes status branches. It must not be called twice at once. */
export function createStatusWriter(
  service: ServiceContext,
  { repo, ...access }: StatusWriterOptions,
): (task: StatusTask, job: RunningJob) => Promise<{ commit: string | undefined }> {
  const clones = new Map<string, Repository>();
  // Clones open on demand, yet have to close after the workers have.
  const closers: StopStep[] = [];
  const context: ServiceContext = { ...service, onStop: (step) => closers.unshift(step) };
  service.onStop(async () => {
    for (const close of closers) await attemptStop(close, service.log);
  });

  async function open(url: string): Promise<Repository> {
    const { pushToken, committer } = await connect(service, url, access);
    return openClone(context, { purpose: 'status', url, token: pushToken, committer });
  }

  return async ({ repository: url, instance, result, held, refused, since }, { confirm }) => {
    if (repo !== undefined && url !== repo) {
      throw new Error("the report worker's --repo is not the watcher's; give each instance its own TENANTRY_SEAL_KEY");
    }
    const repository = clones.get(url) ?? (await open(url));
    clones.set(url, repository);

    const some = new Set([STATUS_README, ...(since ? [ROLLOUTS_FILE, ...since.units.map(statusPathOf)] : [])]);
    const owns = held !== undefined || since ? (path: string) => some.has(path) : isStatusFile;
    const commit = await repository.publish({
      branch: statusBranchOf(instance),
      files: statusFiles(instance, result, held, owns, refused),
      owns,
      onlyAt: since?.commit,
      message: (paths) =>
        `${held ? `Hold ${result.revision.slice(0, 7)}\n` : statusCommitMessage(result, paths)}\n${SKIP_CI}\n`,
      confirm,
    });
    return { commit };
  };
}

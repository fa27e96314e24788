import assert from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Bench } from '../bench.ts';
import { watchQuota } from '../cluster/watch.ts';
import type { Service } from '../contenders/service.ts';
import type { Setting } from '../phase.ts';
import type { Repository } from '../repository.ts';
import { type Files, type Tenant, tenantAt, tenantFile } from '../workload.ts';

const COMMENT_POLL_MS = 5;
const COMMENT_PATIENCE_MS = 60_000;
const MOST_SPOILT_RUNS = 5;

/** A running service whose tenants are all applied. */
export interface Stage extends Bench, Setting {
  repository: Repository;
  service: Service;
  /** How many have been made. */
  edits: number;
}

export interface Edit {
  tenant: Tenant;
  files: Files;
}

/** Another tenant each time, with a quota that none has had, so that no cache knows it. */
export function nextEdit(stage: Stage): Edit {
  const count = ++stage.edits;
  const tenant = { ...tenantAt((count * 37) % stage.size), pods: 100 + count };
  return { tenant, files: tenantFile(tenant) };
}

/** Gives a function that sends the webhook, and tells the milliseconds until a watch shows the edit. */
export async function expectEdit({ cluster, service }: Stage, { tenant }: Edit): Promise<() => Promise<number>> {
  const { seen } = await watchQuota(cluster, tenant.name, tenant.pods);
  return async () => {
    const start = performance.now();
    await service.webhook();
    return (await seen) - start;
  };
}

/** Waits for the comment that previews so many tenants. Gitea is asked only once the plan is made, to leave it the CPU. */
export async function previewComment(
  { service, repository }: Stage,
  pull: { number: number; head: string },
  tenants: number,
): Promise<void> {
  await service.logged({ msg: 'previewed', head: pull.head });
  const deadline = performance.now() + COMMENT_PATIENCE_MS;
  for (;;) {
    const comment = (await repository.comments(pull.number)).find((body) => body.includes(pull.head.slice(0, 7)));
    if (comment !== undefined) {
      const changed = /Merging changes ([\d,]+) tenant/.exec(comment)?.[1]?.replaceAll(',', '');
      assert(Number(changed) === tenants, `the preview should change ${tenants} tenants:\n${comment.slice(0, 1000)}`);
      return;
    }
    assert(performance.now() < deadline, 'the preview was made, but never posted');
    await sleep(COMMENT_POLL_MS);
  }
}

/** `attempt` gives false for a run that does not count, as when a poll came before the webhook. */
export async function repeat({ options }: Stage, usualRuns: number, attempt: () => Promise<boolean>): Promise<void> {
  for (let counted = 0, spoilt = 0; counted < (options.runs ?? usualRuns);) {
    if (await attempt()) counted++;
    else
      assert(
        ++spoilt <= MOST_SPOILT_RUNS,
        `${spoilt} runs did not count: a poll came first, or the large job had ended`,
      );
  }
}

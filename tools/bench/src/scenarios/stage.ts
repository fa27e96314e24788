import assert from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Bench } from '../bench.ts';
import { watchQuota } from '../cluster/watch.ts';
import type { Service, ServiceSettings } from '../contenders/service.ts';
import { quiet } from '../machine/usage.ts';
import { phase, type Setting } from '../phase.ts';
import type { Repository } from '../repository.ts';
import type { UnitKind } from '../units.ts';
import { type Files, type Tenant, tenantAt } from '../workload.ts';

const COMMENT_POLL_MS = 5;
const COMMENT_PATIENCE_MS = 60_000;
const MOST_SPOILT_RUNS = 5;

/** A running service whose units are all applied. */
export interface Stage extends Bench, Setting {
  repository: Repository;
  kind: UnitKind;
  service: Service;
  /** What it was started with. */
  settings: ServiceSettings;
  /** How many have been made. */
  edits: number;
}

export interface Edit {
  tenant: Tenant;
  files: Files;
}

/** Another unit each time, with a quota that none has had, so that no cache knows it. */
export function nextEdit(stage: Stage): Edit {
  const count = ++stage.edits;
  const tenant = { ...tenantAt((count * 37) % stage.size), pods: 100 + count };
  return { tenant, files: stage.kind.fileOf(tenant) };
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

/** Lands a commit that must change every unit, and gives the milliseconds until it is synced. */
export async function changeAll(stage: Stage, name: string, files: Files): Promise<number> {
  const { repository, size } = stage;
  const [revision = ''] = await repository.stage([files]);
  await quiet();
  return phase(stage, name, () => syncCommit(stage, revision, size));
}

/** It lands with the webhook, as a poll must not get a head start. */
export async function syncCommit({ repository, service }: Stage, revision: string, units: number): Promise<void> {
  await repository.land(revision);
  await service.webhook();
  const { changed } = await service.logged({ msg: 'synced', revision });
  assert.equal(changed, units, `the sync changed ${String(changed)} units, and not ${units}`);
}

/** Waits for the comment that previews so many units. Gitea is asked only once the plan is made, to leave it the CPU. */
export async function previewComment(
  { service, repository, kind }: Stage,
  pull: { number: number; head: string },
  units: number,
): Promise<void> {
  await service.logged({ msg: 'previewed', head: pull.head });
  const deadline = performance.now() + COMMENT_PATIENCE_MS;
  for (;;) {
    const comment = (await repository.comments(pull.number)).find((body) => body.includes(pull.head.slice(0, 7)));
    if (comment !== undefined) {
      const changed = new RegExp(`Merging changes ([\\d,]+) ${kind.noun}`).exec(comment)?.[1]?.replaceAll(',', '');
      assert(Number(changed) === units, `the preview should change ${units} ${kind.noun}s:\n${comment.slice(0, 1000)}`);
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

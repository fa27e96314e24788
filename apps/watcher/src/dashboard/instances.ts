import type { Fleet, Instances, InstanceSummary, PullSummary } from '@tenantry/api';
import { compareText, groupBy, isError, type RolloutSettings } from '@tenantry/model';
import { countsOf, diagnosticsOf, originOf, revisionsOf, summaryOf } from './fleet.ts';
import type { Links } from './links.ts';
import type { Overview, Visible } from './overview.ts';
import { A_FEW, rolloutsOf } from './rollouts.ts';

const WORST_FIRST: readonly PullSummary['status'][] = ['failure', 'untrusted', 'pending', 'success'];

/** What a process knows of an instance whether it leads or not. */
export type Standing = Pick<InstanceSummary, 'name' | 'path' | 'reachable' | 'leader' | 'problems'>;

/** What its leader adds. */
export interface Brief extends Pick<Fleet, 'revision' | 'pending' | 'counts' | 'rollouts' | 'pulls'> {
  origin: Pick<Fleet, 'repository' | 'branch'>;
  errors: number;
}

export async function briefOf(overview: Visible, links: Links): Promise<Brief> {
  const { suspensions } = overview;
  const counts = countsOf(overview.units().map((unit) => summaryOf(unit, suspensions)));
  const errors = diagnosticsOf(overview, links).filter(isError).length;
  const pulls = overview.pulls().map(({ summary }) => summary);
  const [revisions, rollouts] = await Promise.all([
    revisionsOf(overview, links),
    rolloutsOf(overview.rollouts, links, A_FEW),
  ]);
  return { origin: originOf(overview), ...revisions, counts, errors, rollouts, pulls };
}

export function instancesOf(
  all: readonly (Standing & { after: string[]; brief: Brief | undefined })[],
  problems: readonly string[],
): Instances {
  const briefs = all.flatMap(({ brief }) => brief ?? []);
  const revisions = briefs.flatMap(({ revision, pending }) => [revision ?? [], pending ?? []].flat());
  const pulls = all.flatMap(({ name, brief }) => brief?.pulls.map((pull) => ({ name, pull })) ?? []);
  const unknown = all.filter(({ brief }) => !brief).map(({ name }) => name);
  return {
    ...briefs[0]?.origin,
    instances: all.map(({ brief, ...standing }) => {
      const { revision, pending, counts, errors, rollouts = [] } = brief ?? {};
      return { ...standing, revision: revision?.commit, pending: pending?.commit, counts, errors, rollouts };
    }),
    revisions: [...new Map(revisions.map((revision) => [revision.commit, revision])).values()],
    pulls: [...groupBy(pulls, ({ pull }) => `${pull.repository ?? ''}#${pull.number}`).values()]
      .flatMap((each) => worstOf(each, unknown))
      .sort((left, right) => compareText(left.repository ?? '', right.repository ?? '') || right.number - left.number),
    problems: [...problems],
  };
}

/** It names the instance that it speaks of, unless all say the same. It may yet fail in those that are `unknown`. */
function worstOf(each: readonly { name: string; pull: PullSummary }[], unknown: readonly string[]): PullSummary[] {
  const [worst] = each.toSorted(
    (left, right) => WORST_FIRST.indexOf(left.pull.status) - WORST_FIRST.indexOf(right.pull.status),
  );
  if (!worst) return [];
  const { name, pull } = worst;
  if (pull.status === 'success' && unknown.length > 0)
    return [{ ...pull, status: 'pending', summary: `${unknown.join(', ')}: unknown to this watcher; the others pass` }];
  const isShared = unknown.length === 0 && each.every((other) => other.pull.summary === pull.summary);
  return [isShared ? pull : { ...pull, summary: `${name}: ${pull.summary}` }];
}

/** Each comes after those that it waits for. One that is not led here is placed by what the others say of it. */
export function inRolloutOrder<Instance extends { name: string }>(
  all: readonly Instance[],
  overviewOf: (name: string) => Overview | undefined,
): (Instance & { after: string[] })[] {
  const settingsOf = (name: string): RolloutSettings | undefined =>
    overviewOf(name)?.followed?.catalog.instance?.rollout;
  const placed = all.map((instance) => {
    const earlier = all.filter(({ name }) => settingsOf(name)?.followers.some((other) => other.name === instance.name));
    const after = (settingsOf(instance.name)?.after ?? earlier).map(({ name }) => name);
    return { ...instance, after };
  });
  // `after` holds all that come before, so it is longer than that of any of them.
  return placed.sort((left, right) => left.after.length - right.after.length);
}

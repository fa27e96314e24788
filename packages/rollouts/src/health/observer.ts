import { type RolloutMember, type RolloutRecord, statusOfVersion, type UnitRecord } from '@tenantry/apply';
import { isNamespace, isTroubled, keyOfObject, type KubeObject, messageOf, objectKey, textAt } from '@tenantry/model';
import type { Pass } from '@tenantry/pipeline';
import type { Finding } from './finding.ts';
import { hostOf } from './host.ts';
import { isWebhookDown, podOf } from './pods.ts';
import { askPrometheus } from './prometheus.ts';
import { recheck } from './units.ts';
import { listWorkloads, nameOfWorkload, wantedPodsOf, whyUnavailable } from './workloads.ts';

/** For each wave. What refuses the pods of a whole flavor shows among the first. */
const MOST_DRY_RUNS = 100;

export interface Baseline {
  /** Units and workloads. */
  unhealthy: string[];
  admitted: string[];
}

/** How things stand before the members get a change. What has broken since one got it ahead of its wave must recover. */
export async function baselineOf(
  pass: Pass,
  { ignoredBefore }: RolloutRecord,
  members: readonly RolloutMember[],
): Promise<Baseline> {
  const fresh = await standingOf(
    pass,
    members.filter(({ baselined }) => !baselined),
  );
  const changed = await standingOf(
    pass,
    members.filter(({ baselined }) => baselined),
  );
  const ignored = new Set(ignoredBefore);
  return {
    unhealthy: [...fresh.unhealthy, ...changed.unhealthy.filter((subject) => ignored.has(subject))],
    admitted: [...fresh.admitted, ...changed.admitted],
  };
}

async function standingOf(pass: Pass, members: readonly RolloutMember[]): Promise<Baseline> {
  const records = recordsOf(pass, members);
  const before = new Set(members.filter(({ reached }) => !reached).map(({ id }) => id));
  const units = records.filter((record) => before.has(record.id) && wasUnhealthy(record)).map(({ id }) => id);
  const workloads = await listWorkloads(pass.engine.cluster, namespacesOf(records));
  const isUp = (workload: KubeObject): boolean => wantedPodsOf(workload) > 0 && !whyUnavailable(workload);
  const down = workloads.filter((workload) => !isUp(workload));
  const tried = spreadOf(workloads.filter(isUp));
  const refusals = tried.length > 0 ? await hostOf(pass.engine).dryRunPods(tried.map(podOf)) : [];
  return {
    unhealthy: [...units, ...down.map(nameOfWorkload)],
    admitted: tried.filter((_, index) => refusals[index] === null).map(nameOfWorkload),
  };
}

/**
 * What the cluster and Prometheus say against members whose records are in order. A thorough look also asks for what
 * is too costly to ask throughout a soak.
 */
export async function observe(
  pass: Pass,
  rollout: RolloutRecord,
  members: readonly RolloutMember[],
  isThorough: boolean,
): Promise<Finding[]> {
  const { cluster, addons } = pass.engine;
  const { network } = hostOf(pass.engine);
  const ignored = new Set(rollout.ignored);
  const current = members.filter(({ id, wave }) => wave === rollout.begunAt.length - 1 && !ignored.has(id));
  const queries = (pass.options.instance.rollout?.checks ?? []).flatMap((each) => ('prometheus' in each ? each : []));
  const findings = await Promise.all([
    findingsAmongWorkloads(pass, rollout, members, isThorough),
    isThorough ? recheck(cluster, recordsOf(pass, current), addons) : [],
    ...queries.map(async ({ prometheus }) => (await askPrometheus(network, prometheus)) ?? []),
  ]).catch((error: unknown): Finding[] => {
    if (pass.signal.aborted) throw error;
    const message = `its health is unknown: ${messageOf(error)}`;
    return [{ subject: 'the cluster', severity: 'unhealthy', message, isUnknown: true }];
  });
  return findings.flat().filter(({ subject }) => !ignored.has(subject));
}

async function findingsAmongWorkloads(
  pass: Pass,
  { begunAt, admitted }: RolloutRecord,
  members: readonly RolloutMember[],
  isThorough: boolean,
): Promise<Finding[]> {
  const records = recordsOf(pass, members).filter(({ removed }) => !removed);
  const waves = new Map(members.map(({ id, wave }) => [id, wave]));
  const since = new Map<string, number>();
  for (const record of records) {
    const time = begunAt[waves.get(record.id) ?? 0] ?? 0;
    for (const name of namespacesOf([record])) since.set(name, Math.min(time, since.get(name) ?? time));
  }
  const own = new Set(records.flatMap(({ inventory }) => inventory.filter(({ unwanted }) => !unwanted).map(objectKey)));
  const workloads = (await listWorkloads(pass.engine.cluster, new Set(since.keys()))).filter((workload) => {
    const createdAt = Date.parse(textAt(workload, 'metadata', 'creationTimestamp') ?? '');
    return own.has(keyOfObject(workload)) || createdAt <= (since.get(workload.metadata.namespace ?? '') ?? 0);
  });

  const findings = workloads.flatMap((workload): Finding[] => {
    const [subject, cause] = [nameOfWorkload(workload), whyUnavailable(workload)];
    return cause ? [{ subject, severity: 'unhealthy', message: `${subject} is no longer available: ${cause}` }] : [];
  });
  const wasAdmitted = new Set(isThorough ? admitted : []);
  const tried = workloads.filter((workload) => wasAdmitted.has(nameOfWorkload(workload)));
  const refusals = tried.length > 0 ? await hostOf(pass.engine).dryRunPods(tried.map(podOf)) : [];
  const refused = tried.flatMap((workload, index): Finding[] => {
    const [subject, cause] = [nameOfWorkload(workload), refusals[index]];
    if (!cause) return [];
    const severity = isWebhookDown(cause) ? 'unhealthy' : 'failed';
    return [{ subject, severity, message: `${subject} can no longer create pods: ${cause}` }];
  });
  return [...refused, ...findings];
}

function wasUnhealthy(record: UnitRecord): boolean {
  const status = statusOfVersion(record);
  return record.sourceDigest !== '' && !record.removed && (isTroubled(status) || status.state === 'Progressing');
}

/** The first of each namespace before the second of any. */
function spreadOf(workloads: readonly KubeObject[]): KubeObject[] {
  const counts = new Map<string | undefined, number>();
  const ranked = workloads.map((workload) => {
    const rank = counts.get(workload.metadata.namespace) ?? 0;
    counts.set(workload.metadata.namespace, rank + 1);
    return { workload, rank };
  });
  return ranked
    .sort((left, right) => left.rank - right.rank)
    .slice(0, MOST_DRY_RUNS)
    .map(({ workload }) => workload);
}

function recordsOf({ engine }: Pass, members: readonly RolloutMember[]): UnitRecord[] {
  return members.flatMap(({ id }) => engine.view.records.get(id) ?? []);
}

function namespacesOf(records: readonly UnitRecord[]): Set<string> {
  const entries = records.flatMap(({ inventory }) => inventory);
  return new Set(entries.flatMap((entry) => (isNamespace(entry) ? entry.name : (entry.namespace ?? []))));
}

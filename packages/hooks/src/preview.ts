import {
  applyFitted,
  bodyOf,
  causeOf,
  type DesiredUnit,
  type HookRun,
  isInvalid,
  type ObjectPlan,
  type PreviewRun,
  type Rendered,
  TeamRefusal,
} from '@tenantry/apply';
import { type Cluster, targetOf } from '@tenantry/kube';
import {
  type Change,
  describeRef,
  type Diagnostic,
  digestOf,
  keepMarkOf,
  keyOfObject,
  type Manifest,
  objectKey,
  refOf,
  sameJson,
  warningAt,
} from '@tenantry/model';
import { hooksOf, runsToAnEnd } from './order.ts';
import { goesInWaves } from './plan-run.ts';
import { stepsAhead, wavesOf } from './waves.ts';

/** The hooks and waves that applying would go through, in order, and the hooks that the server would refuse. */
export async function previewHooks(
  { cluster, desired, record }: PreviewRun,
  plans: readonly ObjectPlan[],
  run: HookRun | undefined,
): Promise<{ hooks?: string[]; diagnostics: Diagnostic[] }> {
  const hooks = hooksOf(desired);
  const waves = goesInWaves(record, desired.digest, run) ? wavesOf(plans, hooks, desired.helm !== undefined) : [];
  const steps = stepsAhead(hooks, run, waves);
  const jobs = run ? [...(desired.helm?.hooks ?? []), ...(desired.hooks ?? [])] : [];
  const refusals = await Promise.all(
    jobs.filter(({ object }) => runsToAnEnd(object)).map((job) => refusalOf(cluster, desired, job)),
  );
  return { hooks: steps.length > 0 ? steps : undefined, diagnostics: refusals.flat() };
}

/** A warning, since the hooks before it may bring what it lacks. */
async function refusalOf(cluster: Cluster, desired: DesiredUnit, { object, source }: Manifest): Promise<Diagnostic[]> {
  const lookup = (await cluster.discovery.current()).lookup(object);
  if (lookup.status !== 'served') return [];
  // Under another name of the same length, so that the object of its last run has no part in the answer.
  const name = `${object.metadata.name.slice(0, -5)}${digestOf(object).slice(0, 5)}`;
  const body = bodyOf({ ...object, metadata: { ...object.metadata, name } }, { ...desired, helm: undefined });
  const options = { dryRun: true, dropsUnknownFields: desired.dropsUnknownFields };
  const { error } = await applyFitted(cluster, targetOf(lookup.resource, refOf(body)), body, options);
  const isRefused = error instanceof TeamRefusal ? !desired.upcomingRules : isInvalid(error);
  if (!error || !isRefused) return [];
  const message = `${describeRef(refOf(object))}: this hook could not be created: ${causeOf(error)}`;
  return [warningAt(source, 'invalid-hook', message)];
}

/** With no cluster: the hooks and waves between two renders of a unit. */
export function stepsBetween(
  before: Rendered | undefined,
  after: Rendered | undefined,
  changes: readonly Change[],
): string[] {
  if (!after) {
    const isDeleted = before && !keepMarkOf(before) && (changes.length > 0 || before.manifests?.length === 0);
    return isDeleted ? stepsAhead(hooksOf(before), { event: 'delete', phase: 'pre' }) : [];
  }
  const [old, next] = [before, after].map(
    (unit) => unit && [unit.helm?.metadata, unit.helm?.defaults, unit.helm?.values, hooksOf(unit)],
  );
  if (changes.length === 0 && sameJson(old, next)) return [];
  const changed = new Map(changes.map((change) => [objectKey(change), change]));
  const writes = (after.manifests ?? []).map(({ object }) => ({
    body: object,
    change: changed.get(keyOfObject(object)),
  }));
  const hooks = hooksOf(after);
  const waves = wavesOf(writes, hooks, after.helm !== undefined);
  return stepsAhead(hooks, { event: before ? 'upgrade' : 'install', phase: 'pre' }, waves);
}

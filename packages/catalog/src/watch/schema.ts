import { isDnsLabel, type ServiceAccountRef, SYSTEM_NAMESPACE, type WatchSpec } from '@tenantry/model';
import * as z from 'zod';
import { isDnsName } from '../ansible/names.ts';
import { duration } from '../settings-schema.ts';
import { dataMap, refusedKey } from '../validate.ts';
import { withStandIns } from './environment.ts';
import { compileSelector, qualifiedName, Selector } from './selector.ts';
import { text } from './text.ts';

const DEFAULT_PERIOD_MS = 10 * 3_600_000;
const DEFAULT_ARTIFACTS = 20;

const flag = z.boolean().nullish();

export const Identity = z.object({
  group: text.refine((name) => name === '' || isDnsName(name), 'must be an API group such as example.org').nullish(),
  kind: text.refine((name) => /^[a-z][a-z\d-]*$/i.test(name), 'must be a kind such as ConfigMap'),
});

export const Kind = Identity.extend({
  version: text.refine((name) => isDnsLabel(withStandIns(name)), 'must be a version such as v1 or v1alpha1'),
});

export const Content = z.object({ playbook: text.nullish(), role: text.nullish() });

export const Home = z.object({ home: z.array(text).optional() });

export const Finalizer = Content.extend({ name: qualifiedName, vars: dataMap.nullish() });

const serviceAccount = text
  .transform((written): ServiceAccountRef => {
    const slash = written.indexOf('/');
    return { namespace: slash < 0 ? SYSTEM_NAMESPACE : written.slice(0, slash), name: written.slice(slash + 1) };
  })
  .refine(({ namespace, name }) => isDnsLabel(namespace) && isDnsName(name), 'must be a name, or namespace/name');

export const Entry = Kind.extend({
  ...Content.shape,
  vars: dataMap.nullish(),
  reconcilePeriod: duration.refine((ms) => ms === 0 || ms >= 1000, 'must be at least 1s').nullish(),
  maxRunnerArtifacts: z.int('must be a whole number').min(0, 'cannot be negative').nullish(),
  manageStatus: flag,
  watchDependentResources: flag,
  watchClusterScopedResources: flag,
  watchAnnotationsChanges: flag,
  snakeCaseParameters: flag,
  markUnsafe: flag,
  selector: Selector.nullish(),
  blacklist: z.array(Kind).nullish(),
  finalizer: Finalizer.nullish(),
  serviceAccountName: serviceAccount.optional(),
  env: z.record(z.string().regex(/^[A-Za-z_]\w*$/, 'must be the name of a variable'), text).optional(),
  ...Home.shape,
  injectOwnerRef: z.boolean().optional(),
  chart: refusedKey('makes this a Helm watch, which is not supported yet; give a playbook or a role'),
});

export function specOf(entry: z.infer<typeof Entry>): WatchSpec {
  const { reconcilePeriod, maxRunnerArtifacts, finalizer } = entry;
  return {
    group: entry.group ?? '',
    version: entry.version,
    kind: entry.kind,
    vars: entry.vars ?? {},
    reconcilePeriodMs: orDefault(reconcilePeriod, DEFAULT_PERIOD_MS),
    maxRunnerArtifacts: orDefault(maxRunnerArtifacts, DEFAULT_ARTIFACTS),
    manageStatus: entry.manageStatus ?? true,
    watchDependentResources: entry.watchDependentResources ?? true,
    watchClusterScopedResources: entry.watchClusterScopedResources ?? false,
    watchAnnotationsChanges: entry.watchAnnotationsChanges ?? false,
    snakeCaseParameters: entry.snakeCaseParameters ?? true,
    markUnsafe: entry.markUnsafe ?? true,
    selector: compileSelector(entry.selector ?? {}),
    blacklist: (entry.blacklist ?? []).map((kind) => ({ ...kind, group: kind.group ?? '' })),
    finalizer: finalizer ? { name: finalizer.name, vars: finalizer.vars ?? {} } : undefined,
    serviceAccount: entry.serviceAccountName,
    env: entry.env,
    injectOwnerRef: entry.injectOwnerRef,
  };
}

/** Zero asks for the default too. */
function orDefault(amount: number | null | undefined, fallback: number): number {
  return amount === 0 ? fallback : (amount ?? fallback);
}

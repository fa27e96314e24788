import { dataMap, DNS_NAME, duration, form, isDnsName, refusedKey } from '@tenantry/catalog';
import {
  DEFAULT_RECONCILE_PERIOD_MS,
  isDnsLabel,
  type ServiceAccountRef,
  SYSTEM_NAMESPACE,
  type WatchSpec,
} from '@tenantry/model';
import { release } from '../ansible/release.ts';
import { withStandIns } from './environment.ts';
import { compileSelector, qualifiedName, Selector } from './selector.ts';
import { text } from './text.ts';
import * as z from 'zod';

const DEFAULT_ARTIFACTS = 20;
const GROUP_RULE = 'must be an API group such as example.org';
const KIND = /^[A-Za-z][A-Za-z\d-]*$/;
const KIND_RULE = 'must be a kind such as ConfigMap';

const flag = z.boolean().nullish();

export const Identity = z.object({
  group: text
    .refine((name) => name === '' || isDnsName(name), GROUP_RULE)
    .meta(form(`^$|${DNS_NAME.source}`, GROUP_RULE))
    .nullish()
    .describe('The API group. Default: the core API.'),
  kind: text
    .refine((name) => KIND.test(name), KIND_RULE)
    .meta(form(KIND, KIND_RULE))
    .describe('The kind, such as Website.'),
});

export const Name = z.object({
  name: text
    .refine(isDnsLabel, 'must be a name such as pull-secrets')
    .optional()
    .describe("Tells apart the entries of one kind, and ends the unit's id."),
});

export const Kind = Identity.extend({
  version: text
    .refine((name) => isDnsLabel(withStandIns(name)), 'must be a version such as v1 or v1alpha1')
    .describe('The API version, such as v1.'),
});

export const Content = z.object({
  playbook: text.nullish().describe('A playbook, by its path from this file.'),
  role: text.nullish().describe('A role in roles/, a path from this file, or namespace.collection.role.'),
});

export const Home = z.object({
  home: z.array(text).optional().describe('Paths from this file that a run finds in $HOME.'),
});

export const Invocation = z.object({
  inventory: text
    .optional()
    .describe('An inventory file or directory, by its path from this file. Default: localhost.'),
  ansibleArgs: z
    .array(text)
    .optional()
    .describe("Further arguments of ansible-playbook, as with the SDK's --ansible-args. Paths start at this file."),
});

export const Finalizer = Content.extend({
  name: qualifiedName.describe("The finalizer's name, such as example.org/cleanup."),
  vars: dataMap.nullish().describe('Further variables for the run on deletion.'),
});

const serviceAccount = text
  .transform((written): ServiceAccountRef => {
    const slash = written.indexOf('/');
    return { namespace: slash < 0 ? SYSTEM_NAMESPACE : written.slice(0, slash), name: written.slice(slash + 1) };
  })
  .refine(({ namespace, name }) => isDnsLabel(namespace) && isDnsName(name), 'must be a name, or namespace/name');

export const Entry = Kind.extend({
  ...Name.shape,
  ...Content.shape,
  vars: dataMap.nullish().describe("Variables for every run. They beat the spec's."),
  reconcilePeriod: duration
    .refine((ms) => ms === 0 || ms >= 1000, 'must be at least 1s')
    .nullish()
    .describe('How often an object runs when nothing happens. Default: 10h.'),
  maxRunnerArtifacts: z
    .int('must be a whole number')
    .min(0, 'cannot be negative')
    .nullish()
    .describe('How many logs are kept for each object. Default: 20.'),
  manageStatus: flag.describe('Write the conditions Running, Successful and Failure. Default: true.'),
  watchDependentResources: flag.describe('Run again when what a run has made changes. Default: true.'),
  watchClusterScopedResources: flag.describe(
    'Also watch the cluster-scoped dependents of a namespaced object. Default: false.',
  ),
  watchAnnotationsChanges: flag.describe('Editing an annotation starts a run. Default: false.'),
  snakeCaseParameters: flag.describe('pageTitle arrives as page_title. Default: true.'),
  markUnsafe: flag.describe('Text from the object is never evaluated as Jinja. Default: true.'),
  selector: Selector.nullish().describe('Only objects with these labels.'),
  namespaces: z
    .array(text.refine((name) => isDnsLabel(withStandIns(name)), 'must be the name of a namespace'))
    .min(1, 'must name a namespace; leave it out to watch all')
    .optional()
    .describe('Only objects in these namespaces. Default: those in WATCH_NAMESPACE, or all.'),
  blacklist: z.array(Kind).nullish().describe('Kinds that are not watched as dependents.'),
  finalizer: Finalizer.nullish().describe('What runs when an object is deleted.'),
  serviceAccountName: serviceAccount
    .optional()
    .describe(
      "Who the role is to the cluster: namespace/name, or a name in tenantry-system. Default: Tenantry's own rights.",
    ),
  env: z
    .record(z.string().regex(/^[A-Za-z_]\w*$/, 'must be the name of a variable'), text)
    .optional()
    .describe('Environment variables of a run.'),
  ...Home.shape,
  ...Invocation.shape,
  ansible: release
    .optional()
    .describe('sdk for an ansible-core before 2.19, as the Operator SDK has, current for a later one. Default: sdk.'),
  injectOwnerRef: z
    .boolean()
    .optional()
    .describe('With false, what a role creates is neither owned nor watched. Default: true.'),
  chart: refusedKey('makes this a Helm watch, which is not supported yet; give a playbook or a role'),
});

export function specOf(entry: z.infer<typeof Entry>): WatchSpec {
  const { reconcilePeriod, maxRunnerArtifacts, finalizer } = entry;
  return {
    group: entry.group ?? '',
    version: entry.version,
    kind: entry.kind,
    ...(entry.name && { name: entry.name }),
    ...(entry.namespaces && { namespaces: entry.namespaces }),
    vars: entry.vars ?? {},
    reconcilePeriodMs: orDefault(reconcilePeriod, DEFAULT_RECONCILE_PERIOD_MS),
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
    ansible: entry.ansible,
    injectOwnerRef: entry.injectOwnerRef,
  };
}

/** Zero asks for the default too. */
function orDefault(amount: number | null | undefined, fallback: number): number {
  return amount === 0 ? fallback : (amount ?? fallback);
}

import {
  Annotation,
  confirmMarkOf,
  isJsonObject,
  type JsonObject,
  keepMarkOf,
  listAt,
  mapAt,
  valueAt,
} from '@tenantry/model';
import type { Findings, Origin } from '../findings.ts';
import { scalarAt } from './part.ts';

const AT = ['spec', 'syncPolicy'];
const SKIP = 'argocd.argoproj.io/skip-reconcile';
const REMOVAL_DELETES = `removing an Application from git kept its objects, and removing a Release deletes them; to keep them, first give it ${Annotation.prune}: disabled`;

/** What each sync option leaves to say. Nothing, if it is converted or what Tenantry does anyway. */
const OPTIONS: readonly (readonly [RegExp, string?])[] = [
  [/^(?:CreateNamespace|ServerSideApply|ApplyOutOfSyncOnly|PruneLast|FailOnSharedResource|Force|Prune|Delete)=/],
  [/^(?:RespectIgnoreDifferences|ClientSideApplyMigration|DisableClientSideApplyMigration)=/],
  [/^(?:Validate=true|Replace=false|SkipDryRunOnMissingResource=false|PrunePropagationPolicy=(?:fore|back)ground)$/],
  [
    /^Replace=true$/,
    'objects are written with server-side apply, which has no limit on their size, and are not replaced',
  ],
  [/^Validate=false$/, 'a field that the cluster does not know is an error, except in a chart'],
  [
    /^SkipDryRunOnMissingResource=true$/,
    "a CRD of the same commit is applied first; for a kind that an operator brings, put this option into the object's own annotation",
  ],
];

const ANNOTATIONS: readonly (readonly [RegExp, string])[] = [
  [
    /^argocd\.argoproj\.io\/sync-wave$/,
    `waves among Applications are not converted; namespaces and CRDs come first anyway, and ${Annotation.dependsOn} orders the rest`,
  ],
  [/^argocd-image-updater\./, 'images are no longer updated; have a tool such as Renovate open pull requests'],
  [/^notifications\.argoproj\.io\//, "notifications are set in the service's settings"],
];

/** What an Application's sync policy and metadata make of each of its Releases. */
export function policyOf(
  findings: Findings,
  origin: Origin,
  application: JsonObject,
): { annotations: Record<string, string>; createNamespace?: true } {
  const options = optionsOf(application);
  for (const [index, option] of options.entries()) {
    const [known, message] = OPTIONS.find(([pattern]) => pattern.test(option)) ?? [];
    if (!known)
      findings.edit(
        origin,
        [...AT, 'syncOptions', index],
        `the sync option ${option} has no equivalent; see whether you need it`,
      );
    if (message) findings.note(origin, [...AT, 'syncOptions', index], message);
  }
  const annotations = annotationsOf(application);
  for (const key of Object.keys(annotations))
    for (const [pattern, message] of ANNOTATIONS)
      if (pattern.test(key)) findings.note(origin, ['metadata', 'annotations', key], message);
  const isSkipped = /^(?:1|t|true)$/i.test(annotations[SKIP] ?? '');
  if (isSkipped)
    findings.note(origin, ['metadata', 'annotations', SKIP], `Argo CD skips it, so it has ${Annotation.suspend}`);

  const automated = valueAt(application, ...AT, 'automated');
  const isAutomated = isJsonObject(automated) && automated.enabled !== false;
  if (!isAutomated)
    findings.note(origin, AT, 'it was synced by hand, and every merge is applied now; "tenantry suspend" holds a unit');
  else if (automated.selfHeal !== true)
    findings.note(
      origin,
      [...AT, 'automated'],
      'changes by hand are undone now, unless tenantry.yaml says "drift: report"',
    );

  const prunes = isPruning(application);
  const cascades = listAt(application, 'metadata', 'finalizers').some((name) =>
    scalarAt(name)?.startsWith('resources-finalizer.'),
  );
  if (!prunes)
    findings.note(
      origin,
      AT,
      `it did not delete unasked, so it has ${Annotation.prune}: disabled; remove that to have it prune`,
    );
  else if (!cascades) findings.note(origin, ['metadata'], REMOVAL_DELETES);
  return {
    annotations: {
      ...(!prunes && { [Annotation.prune]: 'disabled' }),
      ...(isSkipped && { [Annotation.suspend]: 'true' }),
      ...(options.includes('Force=true') && { [Annotation.replace]: 'true' }),
    },
    createNamespace: options.includes('CreateNamespace=true') || undefined,
  };
}

/** For an Application that deploys others. Marking their Releases would also keep what they pruned themselves. */
export function reportKeptChildren(findings: Findings, origin: Origin, parent: JsonObject): void {
  if (!isPruning(parent)) findings.note(origin, AT, REMOVAL_DELETES);
}

function isPruning(application: JsonObject): boolean {
  const automated = mapAt(application, ...AT, 'automated');
  const annotations = annotationsOf(application);
  return (
    automated.enabled !== false &&
    automated.prune === true &&
    !keepMarkOf({ annotations }) &&
    !confirmMarkOf({ annotations }) &&
    !optionsOf(application).some((option) => /^(?:Prune|Delete)=(?:false|confirm)$/.test(option))
  );
}

function annotationsOf(application: JsonObject): Record<string, string> {
  return Object.fromEntries(
    Object.entries(mapAt(application, 'metadata', 'annotations')).map(([key, value]) => [key, scalarAt(value) ?? '']),
  );
}

export function optionsOf(application: JsonObject): string[] {
  return listAt(application, ...AT, 'syncOptions').map((option) => scalarAt(option) ?? '');
}

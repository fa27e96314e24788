import {
  Annotation,
  groupBy,
  type Json,
  type JsonObject,
  keepMarkOf,
  listAt,
  mapAt,
  parseFieldPaths,
  stringifyJson,
  textAt,
  unsupportedMarkErrors,
} from '@tenantry/model';
import type { Findings } from '../findings.ts';
import { ignoreFieldsPatch, metadataPatch } from '../patches.ts';
import { unlessEmpty } from '../release-file.ts';
import { type Definition, lineageOf, specAt, type Sync } from './objects.ts';

/** The annotations of the Release that a Kustomization or HelmRelease becomes. */
export function annotationsOf(definition: Definition): Record<string, string> {
  const isHelm = definition.object.kind === 'HelmRelease';
  const pruner = isHelm ? definition.parent?.definition : definition;
  const isKept = (pruner && keeps(pruner)) || keepMarkOf(definition.object.metadata);
  // Git may be ahead of the cluster in all that lies below a suspended Kustomization.
  const isSuspended = lineageOf(definition).some((each) => specAt(each, 'suspend') === true || isUnreconciled(each));
  return {
    ...(isKept && { [Annotation.prune]: 'disabled' }),
    ...(isSuspended && { [Annotation.suspend]: 'true' }),
    ...(specAt(definition, 'force') === true && { [Annotation.replace]: 'true' }),
  };
}

/** Marking the Releases below such a Kustomization would also keep what they pruned themselves. */
export function listKeptChildren(findings: Findings, syncs: readonly Sync[]): void {
  const message = `removing a Kustomization from git kept its objects, and removing a Release deletes them; to keep them, first give it ${Annotation.prune}: disabled`;
  for (const parent of new Set(syncs.flatMap(({ definition }) => definition.parent?.definition ?? [])))
    if (keeps(parent)) findings.note(parent.origin, ['spec', 'prune'], message);
}

function keeps(kustomization: Definition): boolean {
  return (
    specAt(kustomization, 'prune') !== true ||
    specAt(kustomization, 'deletionPolicy') === 'Orphan' ||
    keepMarkOf(kustomization.object.metadata) !== undefined
  );
}

/** Its parent leaves it as the cluster has it, whatever git says. */
export function isUnreconciled({ object, document }: Definition): boolean {
  return unsupportedMarkErrors({ object, source: document.source }).length > 0;
}

/** Flux's mark on single objects, for which Tenantry has one of its own. */
export function listForced(findings: Findings, { definition, objects }: Sync): void {
  for (const { object, document } of objects) {
    const mark = { ...object.metadata.labels, ...object.metadata.annotations }['kustomize.toolkit.fluxcd.io/force'];
    const message = `to have this object replaced when an immutable field changes, annotate it with ${Annotation.replace}: "true"`;
    if (mark?.toLowerCase() === 'enabled') findings.note(definition.origin, document.source, message);
  }
}

/** The patches for `commonMetadata`, and for the rules at `path` that leave fields to others. */
export function markPatchesOf(findings: Findings, definition: Definition, ...path: string[]): JsonObject[] {
  const common = unlessEmpty<JsonObject>({
    labels: specAt(definition, 'commonMetadata', 'labels'),
    annotations: specAt(definition, 'commonMetadata', 'annotations'),
  });
  const rules = listAt(specAt(definition, ...path));
  const pathsOf = (rule: Json): string[] => listAt(rule, 'paths').map((each) => textAt(each) ?? '');
  const targetOf = (rule: Json): JsonObject => mapAt(rule, 'target');
  const isUsable = (field: string): boolean => field.startsWith('/') && parseFieldPaths(field)?.length === 1;
  if (!rules.flatMap(pathsOf).every(isUsable))
    findings.edit(
      definition.origin,
      ['spec', ...path],
      `${Annotation.ignoreFields} takes fields, and no whole object; name them`,
    );

  // One annotation holds all of an object's fields, so each target also gets those of the rules that cover it.
  const covers = (wide: JsonObject, narrow: JsonObject): boolean =>
    Object.entries(wide).every(([key, value]) => narrow[key] === value);
  const targets = Array.from(groupBy(rules, (rule) => stringifyJson(targetOf(rule))).values(), ([rule]) =>
    targetOf(rule),
  );
  const ignoring = targets
    .toSorted((left, right) => Object.keys(left).length - Object.keys(right).length)
    .flatMap((target) => {
      const fields = rules
        .filter((rule) => covers(targetOf(rule), target))
        .flatMap(pathsOf)
        .filter(isUsable);
      return fields.length > 0 ? [ignoreFieldsPatch([...new Set(fields)], unlessEmpty(target))] : [];
    });
  const areApart = (left: JsonObject, right: JsonObject): boolean =>
    covers(left, right) ||
    covers(right, left) ||
    ['kind', 'name'].some((key) => left[key] && right[key] && left[key] !== right[key]);
  if (!targets.every((left) => targets.every((right) => areApart(left, right))))
    findings.edit(
      definition.origin,
      ['spec', ...path],
      'of two patches of ignored fields that match one object, the last wins; join them',
    );
  return common ? [metadataPatch(common), ...ignoring] : ignoring;
}

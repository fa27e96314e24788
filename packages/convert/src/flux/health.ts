import { groupOf, isJsonObject, type JsonObject, listAt, sameJson, textAt } from '@tenantry/model';
import type { Findings } from '../findings.ts';
import { type Definition, isDefinition, specAt } from './objects.ts';

/** The rules of `healthCheckExprs`, for `tenantry.yaml`, where a kind has one for the whole cluster. */
export function healthRulesOf(findings: Findings, definitions: readonly Definition[]): JsonObject[] {
  const rules = new Map<string, JsonObject>();
  for (const definition of definitions) {
    for (const [index, written] of listAt(specAt(definition, 'healthCheckExprs')).entries()) {
      if (!isJsonObject(written) || isDefinition(written)) continue;
      const { apiVersion, kind, inProgress, failed, current } = written;
      const rule = { apiVersion, kind, inProgress, failed, current };
      const key = `${groupOf(textAt(apiVersion) ?? '')}/${textAt(kind) ?? ''}`;
      const known = rules.get(key);
      const edit = (message: string): void =>
        findings.edit(definition.origin, ['spec', 'healthCheckExprs', index], message);
      if (!kind) edit('a health rule is for one kind; add one to tenantry.yaml for each kind of this group');
      else if (!known) rules.set(key, rule);
      else if (!sameJson({ ...known, apiVersion }, rule))
        edit('this kind has another health rule in tenantry.yaml; make one that fits both');
    }
  }
  return [...rules.values()];
}

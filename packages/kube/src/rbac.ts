import { groupOf, type Json, listAt } from '@tenantry/model';
import type { Resource } from './api/paths.ts';

/** Whether one of a role's rules names the resource with any of these verbs. It does not look at `resourceNames`. */
export function rulesAllow(
  rules: readonly Json[],
  { apiVersion, plural }: Resource,
  verbs: readonly string[],
): boolean {
  return rules.some((rule) => {
    const names = (field: string, wanted: readonly Json[]): boolean =>
      listAt(rule, field).some((name) => name === '*' || wanted.includes(name));
    return names('apiGroups', [groupOf(apiVersion)]) && names('resources', [plural]) && names('verbs', verbs);
  });
}

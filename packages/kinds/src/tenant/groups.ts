import { listAt, memoized, type TenantUnit, textAt, valueAt } from '@tenantry/model';
import { builtinValues, mergeLayers } from '@tenantry/render';

/** Another role may allow as little as one kind, so it makes nobody one of the team. */
const READING_ROLES = ['tenantry-tenant-admin', 'admin', 'edit', 'view'];

/** The admins' group, and those that `magicnamespace.roleBindings` lets read the namespace. */
export const groupsOf = memoized(({ name, layers, chart, errors }: TenantUnit): string[] => {
  // Another chart has defaults of its own, and a flavor that cannot be read may have replaced ours.
  const defaults = chart.type === 'builtin' && errors.length === 0 ? [{ values: builtinValues() }] : [];
  const values = mergeLayers([...defaults, ...layers]);
  const prefix = valueAt(values, 'roleBindings', 'groupPrefix');
  const admins = typeof prefix === 'string' || prefix === null ? [`${prefix ?? ''}${name}.admin`] : [];
  const bound = listAt(values, 'magicnamespace', 'roleBindings').filter(
    (binding) =>
      textAt(binding, 'subject', 'kind') === 'Group' &&
      textAt(binding, 'role', 'kind') === 'ClusterRole' &&
      READING_ROLES.includes(textAt(binding, 'role', 'name') ?? ''),
  );
  return [...admins, ...bound.flatMap((binding) => textAt(binding, 'subject', 'name') ?? [])];
});

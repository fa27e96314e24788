import { isJsonObject, type Json, listAt, textAt } from '../json.ts';
import { TEAM_LABEL } from '../marks.ts';
import { memoized } from '../memoized.ts';
import { describeRef, groupOf, type KubeObject, type ObjectRef, RBAC_GROUP, refOf, type TypeRef } from '../object.ts';
import { podSpecsIn } from './pod-security.ts';

/** The cluster's `admin` role, less the right to change what confines a tenant. */
export const TENANT_ROLE = 'tenantry-tenant-admin';

const STRONG_ROLES = ['cluster-admin', 'admin', 'edit', TENANT_ROLE];
const WRITE = ['create', 'update', 'patch', 'delete'];
const STRONG_GROUPS = [
  '',
  'apps',
  'batch',
  'networking.k8s.io',
  RBAC_GROUP,
  'authorization.openshift.io',
  'user.openshift.io',
];
/** In those API groups, the verbs and resources with which a pod can become someone else, or change its confinement. */
const STRONG_RIGHTS: readonly (readonly [verbs: string[], resources: RegExp])[] = [
  [['get', 'list', 'watch'], /^(?:secrets|nodes\/proxy)$/],
  [WRITE, /^(?:pods|pods\/exec|(?:replica|stateful|daemon)sets|deployments|(?:cron)?jobs|serviceaccounts\/token)$/],
  [WRITE, /^(?:secrets|namespaces|nodes|networkpolicies|resourcequotas|(?:cluster)?role(?:binding)?s)$/],
  [['impersonate'], /^(?:users|groups|serviceaccounts)$/],
];

/** A binding that gives rights to a service account. */
export interface AccountBinding {
  account: string;
  binding: KubeObject;
  role: ObjectRef;
  /** It is for every pod of a namespace, as the cluster's own bindings are, so it matters only if its role is strong. */
  isGeneral: boolean;
}

export function isBinding({ apiVersion, kind }: TypeRef): boolean {
  return (kind === 'RoleBinding' || kind === 'ClusterRoleBinding') && groupOf(apiVersion) === RBAC_GROUP;
}

/** The service accounts that the object's pods run as. An operator's kind may name one outside a pod template. */
export const accountsOf = memoized((object: KubeObject): string[] => {
  const namesOf = (value: Json): string[] =>
    ['serviceAccountName', 'serviceAccount'].flatMap((key) => textAt(value, key) || []);
  function find(value: Json | undefined): string[] {
    if (Array.isArray(value)) return value.flatMap(find);
    return isJsonObject(value) ? [...namesOf(value), ...Object.values(value).flatMap(find)] : [];
  }
  const hasUnnamed = podSpecsIn(object).some(({ spec }) => namesOf(spec).length === 0);
  return [...new Set([...find(object.spec), ...(hasUnnamed ? ['default'] : [])])];
});

/** The user and group names of a binding's subjects. */
const subjectsOf = memoized(
  (binding: KubeObject): Set<string> =>
    new Set(
      listAt(binding, 'subjects').map((subject) => {
        const name = textAt(subject, 'name') ?? '';
        if (textAt(subject, 'kind') !== 'ServiceAccount') return name;
        return `system:serviceaccount:${textAt(subject, 'namespace') || (binding.metadata.namespace ?? '')}:${name}`;
      }),
    ),
);

/** Those that reach these accounts of a team's namespace, and that were neither lent to the team nor made by a team. */
export function foreignBindingsOf(
  accounts: readonly string[],
  team: string,
  bindings: readonly KubeObject[],
): AccountBinding[] {
  const groups = [`system:serviceaccounts:${team}`, 'system:serviceaccounts', 'system:authenticated'];
  return accounts.flatMap((account) => {
    const user = `system:serviceaccount:${team}:${account}`;
    return bindings.flatMap((binding) => {
      const subjects = subjectsOf(binding);
      if (!subjects.has(user) && !groups.some((group) => subjects.has(group))) return [];
      const { namespace, labels } = binding.metadata;
      if ([team, namespace ?? team].includes(labels?.[TEAM_LABEL] ?? '')) return [];
      const [kind = '', name = ''] = ['kind', 'name'].map((field) => textAt(binding, 'roleRef', field));
      const role = { apiVersion: `${RBAC_GROUP}/v1`, kind, name, ...(kind === 'Role' && { namespace }) };
      return { account, binding, role, isGeneral: account === 'default' || !subjects.has(user) };
    });
  });
}

/** Why the team may not run as that account. RBAC would let it: whoever makes pods can be any account beside them. */
export function bindingFault(
  { account, binding, role, isGeneral }: AccountBinding,
  team: string,
  rules: readonly Json[],
): string | undefined {
  const isStrong = (role.kind === 'ClusterRole' && STRONG_ROLES.includes(role.name)) || rules.some(isStrongRule);
  if (isGeneral && !isStrong) return undefined;
  return describeBorrowing(team, account, `has the rights of ${describeRef(refOf(binding))}`);
}

export function describeBorrowing(team: string, account: string, cause: string): string {
  return `the team ${team} may not run as the service account ${account}, which ${cause}; use one of its own, or have the platform label that ${TEAM_LABEL}: ${team}`;
}

function isStrongRule(rule: Json): boolean {
  const names = (field: string, fits: (name: string) => boolean): boolean =>
    listAt(rule, field).some((name) => name === '*' || (typeof name === 'string' && fits(name)));
  if (!names('apiGroups', (group) => STRONG_GROUPS.includes(group))) return false;
  return STRONG_RIGHTS.some(
    ([verbs, resources]) =>
      names('verbs', (verb) => verbs.includes(verb)) && names('resources', (resource) => resources.test(resource)),
  );
}

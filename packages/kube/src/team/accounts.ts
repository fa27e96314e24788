import { isJsonObject, isSecret, type Json, type KubeObject, listAt, textAt, UNIT_ANNOTATION } from '@tenantry/model';
import type { KubeClient, Resource } from '../api/client.ts';
import { SERVICE_ACCOUNTS } from '../resources.ts';
import { foreignUnitOf, isOfTeam, TEAM_LABEL } from './marks.ts';
import { TeamRefusal } from './refusal.ts';

const ROLE_BINDINGS: Resource = {
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'RoleBinding',
  plural: 'rolebindings',
  namespaced: true,
};

/** RBAC lets whoever makes pods or Secrets in a namespace become any service account there. This refuses that. */
export async function refuseBorrowedRights(client: KubeClient, team: string, object: KubeObject): Promise<void> {
  if (isSecret(object) && object.type === 'kubernetes.io/service-account-token') {
    throw new TeamRefusal(`the team ${team} may not make a service account's token; let a pod mount its own`);
  }
  // Tenantry writes real ones by another way. A forged one could steer a release that has wider rights.
  if (isSecret(object) && object.metadata.name.startsWith('sh.helm.release.')) {
    throw new TeamRefusal(`the team ${team} may not write Helm's records; give the Secret another name`);
  }
  const names = new Set(accountsIn(object.spec));
  names.delete('default');
  if (names.size === 0) return;

  // A release that has just moved into the team's directory has not labelled its own objects yet.
  const unit = object.metadata.annotations?.[UNIT_ANNOTATION] ?? '';
  const { items: bindings } = await client.list(ROLE_BINDINGS, { namespace: team });
  for (const name of names) {
    const account = await client.get({ resource: SERVICE_ACCOUNTS, namespace: team, name }, { metadataOnly: true });
    const holder = account && foreignUnitOf(account, team);
    const binding = bindings.find(
      (each) =>
        !isOfTeam(each, team) && each.metadata.annotations?.[UNIT_ANNOTATION] !== unit && binds(each, team, name),
    );
    const cause =
      holder !== undefined && holder !== unit
        ? `belongs to ${holder}`
        : binding && `has the rights of RoleBinding ${binding.metadata.name}`;
    if (!cause) continue;
    throw new TeamRefusal(
      `the team ${team} may not run as the service account ${name}, which ${cause}; use one of its own, or have the platform label that ${TEAM_LABEL}: ${team}`,
    );
  }
}

/** At any depth, as each kind keeps its pod template somewhere else. */
function accountsIn(value: Json | undefined): string[] {
  if (Array.isArray(value)) return value.flatMap(accountsIn);
  if (!isJsonObject(value)) return [];
  const named = ['serviceAccountName', 'serviceAccount'].flatMap((key) => textAt(value, key) || []);
  return [...named, ...Object.values(value).flatMap(accountsIn)];
}

function binds(binding: KubeObject, namespace: string, name: string): boolean {
  return listAt(binding, 'subjects').some((subject) =>
    textAt(subject, 'kind') === 'ServiceAccount'
      ? textAt(subject, 'name') === name && (textAt(subject, 'namespace') || namespace) === namespace
      : textAt(subject, 'name') === `system:serviceaccount:${namespace}:${name}`,
  );
}

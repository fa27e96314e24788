import { didYouMean, groupOf, OWN_GROUP, TENANT_GROUP, TENANT_TYPE, type TypeRef } from '@tenantry/model';

export const FLAVOR_KIND = 'TenantNamespaceFlavor';

export type Role = 'object' | 'tenant' | 'flavor' | 'release' | 'play' | 'ansibleee';

export interface TypeFault {
  field: keyof TypeRef;
  code: string;
  message: string;
  /** It may be a slip for something that we know, and that something must not look removed. */
  unclear: boolean;
}

export const OWN_VERSION = 'tenantry.dev/v1alpha1';
export const OWN_KINDS = ['Release', 'Play'];
export const ANSIBLEEE = { apiVersion: 'ansibleee.openstack.org/v1beta1', kind: 'OpenStackAnsibleEE' };
const RECORDS = ['Unit', 'Instance'];

/** What an object of this type is to the catalog. */
export function roleOf({ apiVersion, kind }: TypeRef): Role | TypeFault {
  const group = groupOf(apiVersion) || apiVersion;
  if (kind === TENANT_TYPE.kind || kind === FLAVOR_KIND) {
    if (apiVersion !== TENANT_TYPE.apiVersion) return wrongVersion(kind, TENANT_TYPE.apiVersion);
    return kind === FLAVOR_KIND ? 'flavor' : 'tenant';
  }
  // The GitLab runner operator shares this group.
  if (group === TENANT_GROUP && !kind.endsWith('GitlabRunner')) {
    return unknownKind(kind, group, [TENANT_TYPE.kind, FLAVOR_KIND, 'GitlabRunner']);
  }
  if (kind === ANSIBLEEE.kind) {
    return apiVersion === ANSIBLEEE.apiVersion ? 'ansibleee' : wrongVersion(kind, ANSIBLEEE.apiVersion);
  }
  if (group === groupOf(ANSIBLEEE.apiVersion)) return unknownKind(kind, group, [ANSIBLEEE.kind]);
  if (group !== OWN_GROUP) return 'object';
  if (RECORDS.includes(kind)) {
    const message = `${kind} is a record that Tenantry keeps in the cluster; remove it from the repository`;
    return { field: 'kind', code: 'reserved-kind', message, unclear: false };
  }
  if (!OWN_KINDS.includes(kind)) return unknownKind(kind, group, OWN_KINDS);
  if (apiVersion !== OWN_VERSION) return wrongVersion(kind, OWN_VERSION);
  return kind === 'Play' ? 'play' : 'release';
}

/** The fields of `spec` that are written for Ansible to read. */
export function ansibleFieldsOf(type: TypeRef): string[] {
  const role = roleOf(type);
  if (role === 'play') return ['playbook', 'vars', 'inventory'];
  return role === 'ansibleee' ? ['playbookContents', 'play'] : [];
}

function wrongVersion(kind: string, expected: string): TypeFault {
  const message = `the apiVersion of ${kind} must be ${expected}`;
  return { field: 'apiVersion', code: 'wrong-api-version', message, unclear: true };
}

function unknownKind(kind: string, group: string, known: string[]): TypeFault {
  const message = `${group} has no kind "${kind}"${didYouMean(kind, known) || `; it has ${known.join(', ')}`}`;
  return { field: 'kind', code: 'unknown-kind', message, unclear: true };
}

import {
  Annotation,
  type Diagnostic,
  errorAt,
  isDnsLabel,
  isSystemNamespace,
  TENANT_GROUP,
  textAt,
  valueAt,
  type YamlDocument,
} from '@tenantry/model';
import * as z from 'zod';
import { FLAVOR_KIND, type Role } from './kinds.ts';
import { refusedKey, strictMap, validate } from './validate.ts';

/** Helm's limit for a release name. It leaves room for `-admin` in a namespace's 63 characters. */
export const LONGEST_NAME = 53;

const any = z.unknown().optional();
const misspeltFlavorRef = refusedKey('is unknown; did you mean "flavorRef"?');

export const head = {
  apiVersion: any,
  kind: any,
  metadata: strictMap({
    name: any,
    generateName: any,
    namespace: any,
    labels: any,
    annotations: any,
    finalizers: any,
    ownerReferences: any,
  }),
};

export const Flavor = strictMap({
  ...head,
  spec: z.looseObject({}).nullish().describe('Helm values that the tenants of this flavor share.'),
});

export const Tenant = strictMap({
  ...head,
  spec: z
    .looseObject({
      flavorRef: z
        .looseObject({
          name: z.string().describe('The name of a TenantNamespaceFlavor.'),
          kind: z.literal(FLAVOR_KIND).nullish().describe('May be left out.'),
          group: z.literal(TENANT_GROUP).nullish().describe('May be left out.'),
        })
        .nullish()
        .describe('The flavor whose values this tenant starts from.'),
      // All other keys are the chart's, and not every chart has a schema that would catch these.
      flavourRef: misspeltFlavorRef,
      flavorref: misspeltFlavorRef,
    })
    .nullish()
    .describe("Helm values. They win over the flavor's: maps merge, lists are replaced, and null removes a value."),
});

/** What is wrong with a tenant or a flavor, taken alone. */
export function definitionErrors(role: Role, document: YamlDocument): Diagnostic[] {
  if (role !== 'tenant' && role !== 'flavor') return [];
  if (role === 'flavor') return validate(Flavor, document, 'invalid-flavor').diagnostics;
  return [...nameErrors(document), ...validate(Tenant, document, 'invalid-tenant').diagnostics];
}

function nameErrors({ value, locate }: YamlDocument): Diagnostic[] {
  const name = textAt(value, 'metadata', 'name') ?? '';
  const error = (code: string, message: string): Diagnostic[] => [errorAt(locate(['metadata', 'name']), code, message)];
  if (name.length > LONGEST_NAME) {
    return error(
      'invalid-name',
      `the name has ${name.length} characters; Helm allows a tenant at most ${LONGEST_NAME}`,
    );
  }
  if (!isDnsLabel(name)) {
    const unaccented = name.normalize('NFKD').replace(/\p{M}/gu, '');
    const fixed = (unaccented.toLowerCase().match(/[a-z\d]+/g) ?? []).join('-');
    const rule = 'use lower-case letters, digits and "-", with a letter or digit at each end';
    return error('invalid-name', `"${name}" cannot name a namespace: ${rule}${fixed && `, such as "${fixed}"`}`);
  }
  const isReserved = isSystemNamespace(name) || /^(?:kube|openshift)-/.test(name);
  if (!isReserved || valueAt(value, 'metadata', 'annotations', Annotation.adopt) === 'true') return [];
  const advice = `rename the tenant, or annotate it with ${Annotation.adopt}: "true" to take the namespace over`;
  return error('system-namespace', `namespace "${name}" is reserved for the system; ${advice}`);
}

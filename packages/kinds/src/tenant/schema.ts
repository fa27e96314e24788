import {
  convert,
  type DefinitionSchema,
  type DefinitionType,
  dnsLabel,
  head,
  type JsonSchema,
  refusedKey,
  strictMap,
  validate,
} from '@tenantry/catalog';
import {
  Annotation,
  type Diagnostic,
  errorAt,
  isDnsLabel,
  isSystemNamespace,
  LONGEST_RELEASE_NAME,
  TENANT_GROUP,
  TENANT_TYPE,
  tenantIdOf,
  textAt,
  valueAt,
  type YamlDocument,
} from '@tenantry/model';
import * as z from 'zod';

/** A tenant is a Helm release. This also leaves room for `-admin` in a namespace's 63 characters. */
const LONGEST_NAME = LONGEST_RELEASE_NAME;

const FLAVOR_KIND = 'TenantNamespaceFlavor';

const misspeltFlavorRef = refusedKey('is unknown; did you mean "flavorRef"?');

const Flavor = strictMap({
  ...head,
  spec: z
    .looseObject({
      extends: z
        .string('must be the name of one flavor, as in "extends: small"')
        .nullish()
        .describe('The name of a flavor whose values this one starts from.'),
      flavorRef: refusedKey('is for tenants; a flavor starts from another with "extends: NAME"'),
    })
    .nullish()
    .describe('Helm values that the tenants of this flavor share.'),
});

const Tenant = strictMap({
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

export const TENANT: DefinitionType = {
  ...TENANT_TYPE,
  name: 'tenant',
  idOf: ({ name }) => tenantIdOf(name),
  valuesAt: [],
  // The GitLab runner operator shares this group.
  otherKinds: ['GitlabRunner'],
  teamRefusal: { cause: 'defines a tenant' },
  check: tenantErrors,
  jsonSchema: (values) => ({ ...withChartValues(convert(Tenant), values), name: convert(dnsLabel.max(LONGEST_NAME)) }),
};

export const FLAVOR: DefinitionType = {
  ...TENANT_TYPE,
  kind: FLAVOR_KIND,
  name: 'flavor',
  idOf: ({ name }) => `flavor/${name}`,
  valuesAt: [],
  teamRefusal: { cause: 'defines a flavor' },
  check: (document) => validate(Flavor, document, 'invalid-flavor').diagnostics,
  jsonSchema: (values) => ({ ...withChartValues(convert(Flavor), values), name: { type: 'string' } }),
};

function tenantErrors(document: YamlDocument): Diagnostic[] {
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

/**
 * A tenant or flavor whose `spec` holds the values of a chart with this schema. The chart's schema is for the merged
 * values, and one layer may leave out any of them.
 */
function withChartValues(schema: JsonSchema, values: JsonSchema | undefined): DefinitionSchema {
  if (!values) return { body: schema };
  const { properties, additionalProperties } = asLayer(values);
  const own = schema.properties?.spec as JsonSchema;
  const [map, ...others] = own.anyOf ?? [];
  const spec = { ...map, additionalProperties, properties: { ...properties, ...map?.properties } };
  const body = { ...schema, properties: { ...schema.properties, spec: { ...own, anyOf: [spec, ...others] } } };
  return { body, definitions: values.definitions };
}

/** Lists are replaced whole, so their items keep all their rules. A null removes a value, unless it is required. */
function asLayer({ required = [], if: condition, then, ...schema }: JsonSchema): JsonSchema {
  if (!schema.properties) return schema;
  const properties = Object.entries(schema.properties).map(([key, child]): [string, JsonSchema | boolean] => {
    if (typeof child === 'boolean') return [key, child];
    const layer = asLayer(child);
    const takesNull = required.includes(key) || [layer.type].flat().includes('null');
    return [key, takesNull ? layer : { anyOf: [layer, { type: 'null' }] }];
  });
  return { ...schema, properties: Object.fromEntries(properties) };
}

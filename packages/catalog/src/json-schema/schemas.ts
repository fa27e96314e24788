import { type JsonObject, OWN_GROUP, TENANT_TYPE } from '@tenantry/model';
import * as z from 'zod';
import { objectName } from '../ansible/names.ts';
import { AnsibleEE } from '../ansibleee/schema.ts';
import { ANSIBLEEE, FLAVOR_KIND, OWN_KINDS, OWN_VERSION } from '../kinds.ts';
import { Play } from '../play/schema.ts';
import { ChartSpec } from '../release/chart-release.ts';
import { KustomizeSpec } from '../release/kustomize.ts';
import { TemplateSpec } from '../release/template.ts';
import { dnsLabel, SettingsFile } from '../settings-schema.ts';
import { Flavor, head, LONGEST_NAME, Tenant } from '../tenant-schema.ts';
import { strictMap } from '../validate.ts';
import { withChartValues } from './chart-values.ts';
import { convert, type JsonSchema } from './convert.ts';
import { type KindHead, withHead } from './metadata.ts';
import { withSharedParts } from './share.ts';
import { watchesSchema } from './watches.ts';

type KindName = 'tenant' | 'flavor' | 'release' | 'play' | 'ansibleee';

/** `objects` is for any file: it tells Tenantry's kinds by their type, and lets all else pass. */
export type SchemaName = 'tenantry' | 'watches' | 'objects' | KindName;

type Kind = KindHead & { body: JsonSchema };

/** `tenantValues` is the schema of the tenants' chart. Without it, a tenant or flavor may hold any values. */
export function jsonSchemaOf(name: SchemaName, tenantValues?: JsonObject): JsonSchema {
  const root = { $schema: 'http://json-schema.org/draft-07/schema#' } as const;
  if (name === 'tenantry') return { ...root, title: 'tenantry.yaml', ...convert(SettingsFile) };
  if (name === 'watches') return { ...root, ...watchesSchema() };
  const kinds = kindsWith(tenantValues);
  const definitions = ['objects', 'tenant', 'flavor'].includes(name) && tenantValues?.definitions;
  const schema = name === 'objects' ? anyOfKinds(Object.values(kinds)) : withHead(kinds[name].body, kinds[name]);
  const whole = { ...root, ...schema, ...(definitions ? { definitions } : {}) };
  return name === 'objects' ? withSharedParts(whole) : whole;
}

function kindsWith(values: JsonSchema | undefined): Record<KindName, Kind> {
  const withValues = (schema: JsonSchema): JsonSchema => (values ? withChartValues(schema, values) : schema);
  const source = z.union([ChartSpec, TemplateSpec, KustomizeSpec]).describe('One of chart, template and kustomize.');
  return {
    tenant: { ...TENANT_TYPE, body: withValues(convert(Tenant)), name: convert(dnsLabel.max(LONGEST_NAME)) },
    flavor: { ...TENANT_TYPE, kind: FLAVOR_KIND, body: withValues(convert(Flavor)), name: { type: 'string' } },
    release: {
      apiVersion: OWN_VERSION,
      kind: 'Release',
      body: convert(strictMap({ ...head, spec: source })),
      name: convert(objectName),
    },
    play: { apiVersion: OWN_VERSION, kind: 'Play', body: convert(Play) },
    ansibleee: { ...ANSIBLEEE, body: convert(AnsibleEE) },
  };
}

/** Other groups have a Release or a Play too, so those two are told by their group as well. */
function anyOfKinds(kinds: readonly Kind[]): JsonSchema {
  const ownGroup = { apiVersion: { type: 'string', pattern: `^${OWN_GROUP}(?:/|$)` } } as const;
  const having = (properties: Record<string, JsonSchema>): JsonSchema => ({
    type: 'object',
    required: Object.keys(properties),
    properties,
  });
  const cases = kinds.map((each): JsonSchema => ({
    if: having({ kind: { const: each.kind }, ...(each.apiVersion === OWN_VERSION && ownGroup) }),
    then: withHead(each.body, each),
  }));
  return {
    title: 'Tenantry',
    allOf: [...cases, { if: having(ownGroup), then: having({ kind: { enum: OWN_KINDS } }) }],
  };
}

import { Annotation, SERVER_METADATA, type TypeRef, UNIT_ANNOTATION } from '@tenantry/model';
import type { DefinitionSchema } from '../files/definitions.ts';
import { dnsLabel } from '../schema/fields.ts';
import type { JsonSchema } from '../schema/validate.ts';
import { convert } from './convert.ts';

const TEXT: JsonSchema = { type: ['string', 'null'] };
const SWITCH: JsonSchema = { type: 'string', enum: ['true', 'false'] };
const DROPPED: JsonSchema = { description: 'Ignored: the server owns it.', doNotSuggest: true };

const ANNOTATIONS: Record<keyof typeof Annotation, JsonSchema> = {
  dependsOn: { ...TEXT, description: 'Units that must be Ready first, separated by commas or spaces.' },
  suspend: { ...SWITCH, description: 'Leaves the unit as it is.' },
  prune: { const: 'disabled', description: 'Its objects are not deleted when they leave git.' },
  ignoreFields: { type: 'string', description: 'Field paths whose values in the cluster are kept.' },
  replace: { ...SWITCH, description: 'Deletes an object and creates it again when an immutable field changes.' },
  adopt: { ...SWITCH, description: 'Takes over objects that belong to someone else, or would lose data.' },
  runOnce: { ...SWITCH, description: 'A Job is not interrupted while active, nor repeated once finished.' },
  generated: { ...SWITCH, description: 'The deletion of a Secret waits for the grace period.' },
  shareHosts: { ...SWITCH, description: 'Teams may use the hosts of this Ingress or route too.' },
  substitute: { const: 'disabled', description: 'No var is substituted in this object.' },
  restartOn: {
    type: 'string',
    description: 'A workload restarts when the data of these Secrets or ConfigMaps changes.',
  },
};

/** Adds what is checked or dropped of every object before the validator of its kind sees it. */
export function withHead({ apiVersion, kind }: TypeRef, { body: schema, name }: DefinitionSchema): JsonSchema {
  const written = schema.properties?.metadata as JsonSchema;
  const metadata: JsonSchema = {
    ...written,
    required: ['name'],
    properties: {
      ...Object.fromEntries([...SERVER_METADATA].map((key) => [key, DROPPED])),
      ...written.properties,
      ...(name && { name }),
      // A Release needs one, except in a team's directory.
      namespace: { anyOf: [convert(dnsLabel), { enum: ['', null] }] },
      labels: { type: ['object', 'null'], additionalProperties: TEXT },
      annotations: annotationsSchema(),
    },
  };
  return {
    ...schema,
    title: kind,
    required: ['apiVersion', 'kind', ...(schema.required ?? [])],
    properties: {
      ...schema.properties,
      apiVersion: { const: apiVersion },
      kind: { const: kind },
      metadata,
      status: DROPPED,
    },
  };
}

function annotationsSchema(): JsonSchema {
  const known = Object.entries(Annotation).map(
    ([key, name]) => [name, ANNOTATIONS[key as keyof typeof Annotation]] as const,
  );
  const names = [...Object.values(Annotation), UNIT_ANNOTATION].join('|');
  return {
    type: ['object', 'null'],
    properties: Object.fromEntries(known),
    patternProperties: {
      [`^(?!(?:${names})$)tenantry\\.dev/`]: { not: {}, deprecationMessage: 'Tenantry has no such annotation.' },
    },
    additionalProperties: TEXT,
  };
}

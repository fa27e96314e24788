export { type ChartReading } from './chart/reader.ts';
export { chart, parseRepo } from './chart/reference.ts';
export {
  classify,
  type Definition,
  type DefinitionSchema,
  type DefinitionType,
  type FileFormat,
  type KindSyntax,
  OWN_VERSION,
} from './files/definitions.ts';
export type { FoundFile } from './files/discover.ts';
export { encryptedValuesErrors, hiddenIdentityError } from './files/encrypted.ts';
export { KUSTOMIZATIONS, packagedIn } from './files/packaged.ts';
export { formattedContentOf } from './files/parse-file.ts';
export { convert } from './json-schema/convert.ts';
export { jsonSchemaOf } from './json-schema/schemas.ts';
export { layerIn } from './overrides/layer.ts';
export { type CatalogReader, createCatalogReader } from './reader.ts';
export { DNS_NAME, dnsLabel, duration, head, isDnsName, objectName } from './schema/fields.ts';
export { dataMap, form, type JsonSchema, refusedKey, strictMap, validate } from './schema/validate.ts';
export { type FoundInstance, instanceNamesIn } from './settings/instances.ts';
export { changedVarFault, type Vars, vars as varsSchema } from './settings/vars.ts';
export { reservedBy, teamFault } from './team/policy.ts';
export type { Fetched } from './team/sources.ts';
export { childOf, describePlace, isWithin, Layout, type Place, relativePath } from './tree/layout.ts';
export type { FileParser, ParseTools } from './tree/memory.ts';
export { distinct, type Draft } from './units/draft.ts';
export { definitionsIn, type KindReader, type ReadContext, type Reading } from './units/kind-reader.ts';
export { SCHEDULE_FORM, SCHEDULE_RULE, scheduleFault } from './schema/schedule.ts';

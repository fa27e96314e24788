export { type CatalogReader, createCatalogReader } from './reader.ts';
export { jsonSchemaOf, type SchemaName } from './json-schema/schemas.ts';
export { parseRepo } from './chart/reference.ts';
export { teamFault } from './team/policy.ts';
export { reservedBy } from './team/reserved.ts';

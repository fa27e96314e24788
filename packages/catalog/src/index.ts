export { type CatalogReader, createCatalogReader } from './reader.ts';

export { YamlParser } from './parser.ts';

import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse } from 'yaml';
import { run } from '../run.ts';
import type { Call, Reply } from './routes.ts';

/** Unpacked it has 430 MB, which is too much for a dependency. One file of it is kept in the cache. */
const GITHUB_PACKAGE = '@octokit/openapi@24.0.0';
const GITHUB_FILE = 'package/generated/api.github.com.json';
const CACHE = fileURLToPath(new URL('../../../../.cache/descriptions', import.meta.url));

/** The parts of Swagger 2 and OpenAPI 3 that the two descriptions use. Any node may be a reference. */
interface Node {
  $ref?: string;
  type?: string;
  nullable?: boolean;
  enum?: unknown[];
  items?: Node;
  properties?: Record<string, Node>;
  additionalProperties?: unknown;
  required?: string[] | boolean;
  allOf?: Node[];
  anyOf?: Node[];
  oneOf?: Node[];
  name?: string;
  in?: string;
  schema?: Node;
  content?: Record<string, Node>;
}
interface Operation {
  parameters?: Node[];
  requestBody?: Node;
  responses: Record<string, Node>;
}
interface Document {
  paths: Record<string, Record<string, Operation>>;
}
interface Dialect {
  /** Put before the description's paths. */
  prefix: string;
  /** GitLab's marks nothing as nullable, calls an untyped field a string, gives 200 for 201, and a list by one item. */
  lax: boolean;
  /** What the description leaves out, though the forge's manual has it. */
  omissions?: RegExp;
}

/**
 * A request may have only described parameters, and needs the required ones. A successful reply may have only
 * described fields, with their types, but need not have them all.
 */
export class ApiDescription {
  readonly #paths: { pattern: RegExp; path: string }[];

  constructor(
    private readonly document: Document,
    private readonly dialect: Dialect,
  ) {
    const literal = (path: string): number => path.replace(/\{[^}]*\}/g, '').length;
    this.#paths = Object.keys(document.paths)
      .sort((a, b) => literal(b) - literal(a))
      .map((path) => ({
        path,
        pattern: new RegExp(`^${dialect.prefix}${path.replace(/[()*.]/g, '\\$&').replace(/\{[^}]*\}/g, '[^/]+')}$`),
      }));
  }

  /** Gives the departures. */
  check({ method, url, body }: Call, reply: Reply): string[] {
    if (!url.pathname.startsWith(this.dialect.prefix || '/api/v4/') || reply.status === 401) return [];
    const operationAt = (path = ''): Operation | undefined => this.document.paths[path]?.[method.toLowerCase()];
    const path = this.#paths.find((each) => each.pattern.test(url.pathname) && operationAt(each.path))?.path;
    const operation = operationAt(path);
    const problems = operation ? this.#departures(operation, { url, body }, reply) : ['is not described'];
    return problems
      .map((problem) => `${method} ${path ?? url.pathname} ${problem}`)
      .filter((problem) => !this.dialect.omissions?.test(problem));
  }

  #departures(operation: Operation, { url, body }: Pick<Call, 'url' | 'body'>, reply: Reply): string[] {
    const parameters = (operation.parameters ?? []).map((parameter) => this.#resolve(parameter));
    const problems = [...url.searchParams].flatMap(([name, text]) => {
      const parameter = parameters.find((each) => each.in === 'query' && each.name === name);
      if (!parameter) return [`?${name} is not described`];
      const value: unknown = /^(\d+|true|false)$/.test(text) ? JSON.parse(text) : text;
      const schema = parameter.schema ?? parameter;
      return this.#compare(schema, text, '', true).length > 0 ? this.#compare(schema, value, `?${name}`, true) : [];
    });
    const sent = this.#schemaOf(operation.requestBody ?? parameters.find((each) => each.in === 'body'));
    if (sent || Object.keys(body).length > 0)
      problems.push(...this.#compare(sent ?? { properties: {} }, body, 'request', true));
    if (reply.status >= 300) return problems;
    const response = operation.responses[reply.status] ?? (this.dialect.lax ? operation.responses[200] : undefined);
    if (!response) return [...problems, `never answers ${reply.status}`];
    return [
      ...problems,
      ...this.#compare(this.#schemaOf(response) ?? {}, JSON.parse(JSON.stringify(reply.body)), 'reply', false),
    ];
  }

  #schemaOf(holder: Node | undefined): Node | undefined {
    const { schema, content } = this.#resolve(holder ?? {});
    return schema ?? content?.['application/json']?.schema;
  }

  #resolve(node: Node): Node {
    if (!node.$ref) return node;
    const keys = node.$ref.split('/').slice(1);
    return this.#resolve(
      keys.reduce<unknown>((parent, key) => (parent as Record<string, unknown>)[key], this.document) as Node,
    );
  }

  #compare(node: Node, value: unknown, at: string, whole: boolean): string[] {
    const schema = this.#resolve(node);
    const { type, properties, required } = schema;
    if (value === null) return schema.nullable || this.dialect.lax ? [] : [`${at} may not be null`];
    if (this.dialect.lax && !whole && type === 'string') return [];
    const choices = (schema.anyOf ?? schema.oneOf ?? schema.allOf)?.map((choice) =>
      this.#compare(choice, value, at, whole),
    );
    if (choices) return choices.sort((a, b) => a.length - b.length)[0] ?? [];
    if (Array.isArray(value)) {
      const items = schema.items ?? (this.dialect.lax ? schema : undefined);
      return items ? value.flatMap((item) => this.#compare(items, item, `${at}[]`, whole)) : [`${at} is no list`];
    }
    if (type && typeof value !== (type === 'integer' ? 'number' : type)) return [`${at} is no ${type}`];
    if (schema.enum && !schema.enum.includes(value)) return [`${at} may not be ${JSON.stringify(value)}`];
    if (typeof value !== 'object' || !properties) return [];
    const lacking = whole && Array.isArray(required) ? required.filter((name) => !(name in value)) : [];
    return [
      ...lacking.map((name) => `${at}.${name} is required`),
      ...Object.entries(value).flatMap(([name, each]) => {
        const described = properties[name] ?? (schema.additionalProperties ? {} : undefined);
        return described ? this.#compare(described, each, `${at}.${name}`, whole) : [`${at}.${name} is not described`];
      }),
    ];
  }
}

let github: Promise<ApiDescription> | undefined;

export function describeGitHub(): Promise<ApiDescription> {
  return (github ??= readGitHubFile().then(
    (text) => new ApiDescription(JSON.parse(text) as Document, { prefix: '/api/v3', lax: false }),
  ));
}

async function readGitHubFile(): Promise<string> {
  const file = join(CACHE, `${GITHUB_PACKAGE.replace(/\W+/g, '-').slice(1)}.json`);
  if (!existsSync(file)) {
    await mkdir(CACHE, { recursive: true });
    const cwd = await mkdtemp(join(CACHE, 'download-'));
    try {
      const archive = (
        await run('npm', ['pack', '--silent', '--pack-destination', cwd, GITHUB_PACKAGE], { cwd })
      ).trim();
      await run('tar', ['-xzf', archive, GITHUB_FILE], { cwd });
      await rename(join(cwd, GITHUB_FILE), file);
    } finally {
      await rm(cwd, { recursive: true });
    }
  }
  return readFile(file, 'utf8');
}

const GITLAB_OMISSIONS = /(\/notes(\/\d+)?|v4\/user|pipelines \?per_page) is not described$|scopes\[] is no array$/;

let gitlab: Promise<ApiDescription> | undefined;

/** No registry has it. `GITLAB_OPENAPI` may name a copy of GitLab's `doc/api/openapi/openapi_v2.yaml`. */
export function describeGitLab(file = process.env.GITLAB_OPENAPI): Promise<ApiDescription | undefined> {
  if (!file) return Promise.resolve(undefined);
  return (gitlab ??= readFile(file, 'utf8').then((text) => {
    const document = parse(text, { maxAliasCount: -1, uniqueKeys: false }) as Document;
    return new ApiDescription(document, { prefix: '', lax: true, omissions: GITLAB_OMISSIONS });
  }));
}

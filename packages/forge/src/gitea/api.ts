import { UsageError } from '@tenantry/model';
import * as z from 'zod';
import type { ForgeConnection } from '../connection.ts';
import { ForgeError } from '../forge-error.ts';

const refusalSchema = z.object({ message: z.string().min(1) });

/** Gitea's REST API. Paths are below `/api/v1`. */
export class GiteaApi {
  readonly token: string;
  readonly #connection: ForgeConnection;

  constructor(connection: ForgeConnection) {
    if (!('token' in connection.credentials)) throw new UsageError('Gitea needs a token. Set TENANTRY_FORGE_TOKEN.');
    this.token = connection.credentials.token;
    this.#connection = connection;
  }

  async send(method: string, path: string, body?: unknown): Promise<Response> {
    const response = await this.#connection.fetch(this.#connection.apiUrl + path, {
      method,
      headers: { authorization: `token ${this.token}`, 'content-type': 'application/json' },
      body: body === undefined ? null : JSON.stringify(body),
    });
    if (response.ok) return response;
    const said = refusalSchema.safeParse(await response.json().catch(() => undefined)).data?.message;
    const reason = said?.replaceAll(this.token, '***') ?? 'no reason given';
    throw new ForgeError(response.status, `${reason} (${method} ${path.replace(/\?.*/, '')})`);
  }

  async get<T>(path: string, schema: z.ZodType<T>): Promise<T> {
    return parseBody(await this.send('GET', path), schema);
  }

  /** The server may cap the page size, so a short page is not the last. */
  async *each<T>(path: string, schema: z.ZodType<T>, query: Record<string, string> = {}): AsyncGenerator<T> {
    for (let page = 1, seen = 0; ; page++) {
      const search = new URLSearchParams({ ...query, limit: '50', page: String(page) });
      const response = await this.send('GET', `${path}?${search.toString()}`);
      const items = (await parseBody(response, z.array(schema).nullable())) ?? [];
      yield* items;
      seen += items.length;
      if (items.length === 0 || seen >= Number(response.headers.get('x-total-count') ?? Infinity)) return;
    }
  }

  async list<T>(path: string, schema: z.ZodType<T>, query?: Record<string, string>): Promise<T[]> {
    const items: T[] = [];
    for await (const item of this.each(path, schema, query)) items.push(item);
    return items;
  }
}

export async function parseBody<T>(response: Response, schema: z.ZodType<T>): Promise<T> {
  const parsed = schema.safeParse(await response.json().catch(() => undefined));
  if (parsed.success) return parsed.data;
  const field = parsed.error.issues[0]?.path.join('.') ?? '';
  throw new ForgeError(
    response.status,
    `${field || 'the body'} is not what Gitea sends. Check --forge and --forge-url`,
  );
}

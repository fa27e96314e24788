export interface Call {
  method: string;
  url: URL;
  token: string;
  headers: Record<string, string | string[] | undefined>;
  body: Record<string, unknown>;
}
export interface Reply {
  status: number;
  body?: unknown;
  headers?: Record<string, string>;
}
/** By method and path pattern. No reply means 404. */
export type Routes = Record<string, (call: Call, ...parts: string[]) => Reply | undefined>;

export const REPOSITORY = 'acme/fleet';
export const FORK = 'outsider/fleet';

export function ok(body: unknown, status = 200): Reply {
  return { status, body };
}

export function refuse(status: number, message: unknown): Reply {
  return { status, body: { message } };
}

/** A text field of the request's body. */
export function field({ body }: Call, name: string): string {
  return typeof body[name] === 'string' ? body[name] : '';
}

export type Pager = <T>(call: Call, items: T[], show: (slice: T[]) => unknown) => Reply;

/** Its pages name the next one, and never a total. */
export function createPager(usual: number, most: number): Pager {
  return ({ url }, items, show) => {
    const size = Math.min(Number(url.searchParams.get('per_page') ?? usual), most);
    const number = Number(url.searchParams.get('page') ?? 1);
    const next = new URL(url);
    next.searchParams.set('page', String(number + 1));
    const more = { link: `<${next.href}>; rel="next"`, 'x-next-page': String(number + 1) };
    const body = show(items.slice((number - 1) * size, number * size));
    return { status: 200, body, headers: number * size < items.length ? more : {} };
  };
}

export function route(routes: Routes, prefix: string, call: Call): Reply {
  for (const [key, handle] of Object.entries(routes)) {
    const match = new RegExp(`^${key.replace(' ', ` ${prefix}`)}$`).exec(`${call.method} ${call.url.pathname}`);
    const reply = match && handle(call, ...match.slice(1).map(decodeURIComponent));
    if (reply) return reply;
  }
  return refuse(404, 'Not Found');
}

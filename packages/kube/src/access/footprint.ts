import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { digestOf, type Json, listAt, textAt, valueAt } from '@tenantry/model';
import { acceptFor, type KubeClient } from '../api/client.ts';
import { hasStatus, parseObject } from '../api/errors.ts';
import type { ForeignAnswer, ForeignRequest } from '../api/relay.ts';
import { askingForJson } from './ownership.ts';
import type { Forward } from './proxy.ts';
import { DISCOVERY, routeOf } from './route.ts';

const ABSENT = '';
/** The kinds of one API version. A role that misses a kind there goes on without it. */
const KINDS = /^\/(?:api|apis\/[\w.-]+)\/\w+$/;
const SELECTORS = ['labelSelector', 'fieldSelector'];

/** By the path of an object or a list, what tells its versions apart. It holds nothing of their content. */
export type Versions = Map<string, string>;

/** The objects and lists that one run reads or writes, so that one can tell later whether it would find the same. */
export class Footprint {
  #versions: Versions | undefined = new Map();
  /** The run has made these, so it is expected to change them. */
  readonly #created = new Set<string>();

  /** Requests for `ignored`, the path of an object, and for its status are left to the caller. */
  constructor(private readonly ignored: string) {}

  /** Undefined if the run changed what was there, or did something whose result versions do not tell, such as exec. */
  get versions(): Versions | undefined {
    return this.#versions;
  }

  async forward(request: ForeignRequest, send: Forward): Promise<ForeignAnswer> {
    const { method, path } = request;
    const { pathname, searchParams } = new URL(`https://cluster${path}`);
    const isKinds = KINDS.test(pathname);
    const isIgnored = (DISCOVERY.test(path) && !isKinds) || [this.ignored, `${this.ignored}/status`].includes(pathname);
    if (!isIgnored && !isKinds && (routeOf(path)?.dryRun !== false || request.upgrade)) this.#versions = undefined;
    if (isIgnored || !this.#versions) return send(request);

    try {
      const answer = await send(askingForJson(request));
      const bytes = await buffer(answer.body);
      const content = parseObject(bytes.toString());
      const query = new URLSearchParams([...searchParams].filter(([name]) => SELECTORS.includes(name))).toString();
      if (answer.status === 404 && method !== 'POST') this.#note(pathname, ABSENT);
      else if (answer.status >= 300 || method === 'DELETE') this.#versions = undefined;
      else if (method === 'POST') this.#noteCreation(pathname, content);
      else this.#note(query ? `${pathname}?${query}` : pathname, versionOf(pathname, content));
      return { ...answer, body: Readable.from(bytes) };
    } catch (error) {
      this.#versions = undefined;
      throw error;
    }
  }

  #noteCreation(collection: string, object: Json | undefined): void {
    const path = `${collection}/${encodeURIComponent(textAt(object, 'metadata', 'name') ?? '')}`;
    this.#note(path, versionOfObject(object));
  }

  #note(path: string, version: string | undefined): void {
    const before = this.#versions?.get(path);
    if (before === ABSENT) this.#created.add(path);
    if (version === undefined || (version !== (before ?? version) && !this.#created.has(path)))
      this.#versions = undefined;
    else this.#versions?.set(path, version);
  }
}

/** The versions that the paths of a footprint have now. */
export async function readVersions(
  { transport }: KubeClient,
  paths: readonly string[],
): Promise<(string | undefined)[]> {
  return Promise.all(
    paths.map(async (path) => {
      const route = routeOf(path);
      if (!route && !KINDS.test(path)) return undefined;
      const accept =
        route && acceptFor(route.name === undefined ? 'PartialObjectMetadataList' : 'PartialObjectMetadata', true);
      try {
        return versionOf(path, await transport.request({ method: 'GET', path, accept }));
      } catch (error) {
        if (hasStatus(error, 404)) return ABSENT;
        throw error;
      }
    }),
  );
}

function versionOf(path: string, content: Json | undefined): string | undefined {
  if (KINDS.test(path))
    return digestOf(
      listAt(content, 'resources')
        .map((kind) => textAt(kind, 'name'))
        .sort(),
    );
  if (routeOf(path)?.name !== undefined) return versionOfObject(content);
  // Neither a table nor one page of several.
  if (valueAt(content, 'items') === undefined || textAt(content, 'metadata', 'continue')) return undefined;
  const versions = listAt(content, 'items').map(versionOfObject);
  return versions.includes(undefined) ? undefined : digestOf(versions.sort());
}

export function versionOfObject(object: Json | undefined): string | undefined {
  const [uid, version] = ['uid', 'resourceVersion'].map((field) => textAt(object, 'metadata', field));
  return uid && version ? `${uid}/${version}` : undefined;
}

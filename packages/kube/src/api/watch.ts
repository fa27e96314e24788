import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMs, isJsonObject, type KubeObject, textAt } from '@tenantry/model';
import { acceptFor, type KubeClient, type ListOptions, withType } from './client.ts';
import { ApiError, errorFromStatus, hasStatus, parseObject } from './errors.ts';
import { collectionPath, type Resource, withQuery } from './paths.ts';

/** The server sends a bookmark about once a minute. */
const IDLE_MS = 150_000;
const WATCH_SECONDS = 300;
/** A watch that lasted this long shows that earlier failures are over. */
const STEADY_MS = 10_000;

export interface FollowOptions extends ListOptions {
  signal: AbortSignal;
  /** All that exists now. It replaces what was known, as events may have been missed before it. */
  onList(items: KubeObject[]): void;
  onEvent(type: 'ADDED' | 'MODIFIED' | 'DELETED', object: KubeObject): void;
  /** For the log only: following goes on. */
  onError(error: Error): void;
  /** Events may be missed from now until the next list. */
  onGap?(): void;
  /** The version of a list that the caller has made already. */
  listedAt?: string | undefined;
  idleMs?: number;
}

/** Lists, then watches, until the signal is aborted or the client closed. It waits for a kind that is not served. */
export async function followResources(client: KubeClient, resource: Resource, options: FollowOptions): Promise<void> {
  const { signal } = options;
  const stopped = (): boolean => signal.aborted || client.transport.closed;
  let resourceVersion = options.listedAt;
  let failures = 0;

  while (!stopped()) {
    let watchingSince = Infinity;
    try {
      if (resourceVersion === undefined) {
        const list = await client.list(resource, options);
        if (stopped()) return;
        options.onList(list.items);
        resourceVersion = list.resourceVersion;
      }
      watchingSince = performance.now();
      resourceVersion = await watchFrom(resourceVersion, client, resource, options);
    } catch (error) {
      if (stopped()) return;
      resourceVersion = undefined;
      options.onGap?.();
      if (!isRoutine(error)) options.onError(error instanceof Error ? error : new Error(String(error)));
    }
    if (performance.now() - watchingSince > STEADY_MS) failures = 0;
    await sleep(backoffMs(failures++, 200, 30_000, 0.5), undefined, { signal }).catch(() => undefined);
  }
}

/** Returns where to go on from, once the server ends the watch in good order. */
async function watchFrom(
  start: string,
  { transport }: KubeClient,
  resource: Resource,
  options: FollowOptions,
): Promise<string> {
  const { namespace, labelSelector, fieldSelector, metadataOnly, signal, idleMs = IDLE_MS } = options;
  const path = withQuery(collectionPath(resource, namespace), {
    watch: 'true',
    allowWatchBookmarks: 'true',
    resourceVersion: start,
    timeoutSeconds: String(Math.round(WATCH_SECONDS * (1 + Math.random()))),
    labelSelector,
    fieldSelector,
  });
  const body = await transport.stream(path, acceptFor('PartialObjectMetadata', metadataOnly), idleMs, signal);

  let resourceVersion = start;
  for await (const line of linesOf(body, (error) => transport.connectionFailure(error))) {
    signal.throwIfAborted();
    const { type, object } = parseObject(line) ?? {};
    if (!isJsonObject(object)) throw new ApiError(500, '', `the watch of ${resource.plural} sent a malformed event`);
    if (type === 'ERROR') throw errorFromStatus(object, 500);
    if (type === 'ADDED' || type === 'MODIFIED' || type === 'DELETED') {
      options.onEvent(type, withType(object as KubeObject, resource));
    }
    resourceVersion = textAt(object, 'metadata', 'resourceVersion') ?? resourceVersion;
  }
  return resourceVersion;
}

/** Splits bytes, as a chunk can end inside a character, and `readline` also breaks at U+2028. */
async function* linesOf(body: Readable, explain: (error: unknown) => Error): AsyncGenerator<string> {
  let pieces: Buffer[] = [];
  try {
    for await (let chunk of body as AsyncIterable<Buffer>) {
      for (let end = chunk.indexOf('\n'); end >= 0; end = chunk.indexOf('\n')) {
        const line = Buffer.concat([...pieces, chunk.subarray(0, end)]).toString();
        pieces = [];
        chunk = chunk.subarray(end + 1);
        if (line.trim()) yield line;
      }
      pieces.push(chunk);
    }
  } catch (error) {
    throw explain(error);
  }
}

/** A kind that is not there yet, a position that has expired, or silence: a new list is all that they call for. */
function isRoutine(error: unknown): boolean {
  const silent = error instanceof Error && textAt(error.cause, 'code') === 'UND_ERR_BODY_TIMEOUT';
  return silent || hasStatus(error, 404) || hasStatus(error, 410);
}

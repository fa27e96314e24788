import {
  type Json,
  type JsonObject,
  type KubeObject,
  listAt,
  stringifyJson,
  textAt,
  yamlSafeJson,
} from '@tenantry/model';
import { hasStatus } from './errors.ts';
import { collectionPath, objectPath, type Resource, type Target, withQuery } from './paths.ts';
import type { ApiRequest, Connection } from './transport.ts';

export type { Resource, Target } from './paths.ts';

export const FIELD_MANAGER = 'tenantry';
const PAGE_SIZE = '500';

export interface ListOptions {
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  metadataOnly?: boolean;
  signal?: AbortSignal;
}

export interface ObjectList {
  items: KubeObject[];
  resourceVersion: string;
}

export interface ApplyOptions {
  dryRun?: boolean;
  fieldManager?: string;
  onWarning?: (text: string) => void;
}

export interface PatchOptions {
  type: 'merge' | 'json';
  dryRun?: boolean;
}

export interface DeleteOptions {
  uid?: string;
  resourceVersion?: string;
  propagation?: 'Background' | 'Orphan';
}

/** Objects travel as raw JSON both ways, so no field is dropped and no digit lost. */
export class KubeClient {
  readonly server: string;
  /** For discovery and watches, which are not requests about one object. */
  readonly transport: Connection;

  constructor(transport: Connection) {
    this.server = transport.server;
    this.transport = transport;
  }

  /**
   * The time on the API server, in epoch milliseconds, once it has answered a request. Every time that is stored in the
   * cluster, or compared with one that is, comes from here: other machines' clocks may be wrong.
   */
  now(): number {
    return Date.now() + this.transport.clockOffsetMs;
  }

  /** When this machine's clock shows what the server's shows at `time`, for setting a timer. */
  localTimeOf(time: number): number {
    return time - this.transport.clockOffsetMs;
  }

  async get(target: Target, { metadataOnly = false } = {}): Promise<KubeObject | undefined> {
    try {
      return await this.#objectOf(target, { method: 'GET', path: objectPath(target) }, metadataOnly);
    } catch (error) {
      if (hasStatus(error, 404)) return undefined;
      throw error;
    }
  }

  async list(resource: Resource, options: ListOptions = {}): Promise<ObjectList> {
    try {
      return await this.#listPages(resource, options, PAGE_SIZE);
    } catch (error) {
      if (!hasStatus(error, 410)) throw error;
      // The snapshot expired between two pages; a single page cannot.
      return this.#listPages(resource, options, undefined);
    }
  }

  async apply(target: Target, object: JsonObject, options: ApplyOptions = {}): Promise<KubeObject> {
    const { dryRun, fieldManager = FIELD_MANAGER, onWarning } = options;
    const query = { fieldManager, force: 'true', fieldValidation: 'Strict', dryRun: dryRun ? 'All' : undefined };
    const body = { type: 'application/apply-patch+yaml', text: yamlSafeJson(object) };
    return this.#object({ method: 'PATCH', path: withQuery(objectPath(target), query), body, onWarning });
  }

  async create(target: Target, object: JsonObject, { dryRun = false, metadataOnly = false } = {}): Promise<KubeObject> {
    const query = { fieldManager: FIELD_MANAGER, dryRun: dryRun ? 'All' : undefined };
    const path = target.subresource ? objectPath(target) : collectionPath(target.resource, target.namespace ?? '');
    const request = { path: withQuery(path, query), body: jsonBody(object), idempotent: dryRun };
    return this.#objectOf(target, { method: 'POST', ...request }, metadataOnly);
  }

  async replace(target: Target, object: JsonObject, { metadataOnly = false } = {}): Promise<KubeObject> {
    const path = withQuery(objectPath(target), { fieldManager: FIELD_MANAGER });
    return this.#objectOf(target, { method: 'PUT', path, body: jsonBody(object) }, metadataOnly);
  }

  async patch(target: Target, patch: Json, { type, dryRun }: PatchOptions): Promise<KubeObject> {
    const path = withQuery(objectPath(target), { fieldManager: FIELD_MANAGER, dryRun: dryRun ? 'All' : undefined });
    const body = jsonBody(patch, `application/${type}-patch+json`);
    return this.#object({ method: 'PATCH', path, body, idempotent: type === 'merge' || dryRun === true });
  }

  /** An object that is already gone counts as deleted; one with another `uid` or `resourceVersion` is a 409. */
  async delete(target: Target, options: DeleteOptions = {}): Promise<void> {
    const { uid, resourceVersion, propagation = 'Background' } = options;
    const body = jsonBody({
      apiVersion: 'v1',
      kind: 'DeleteOptions',
      preconditions: { uid, resourceVersion },
      propagationPolicy: propagation,
    });
    try {
      await this.transport.request({ method: 'DELETE', path: objectPath(target), body });
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
    }
  }

  /** Ends every request and watch that is under way. */
  close(): Promise<void> {
    return this.transport.close();
  }

  async #object(request: ApiRequest): Promise<KubeObject> {
    return (await this.transport.request(request)) as KubeObject;
  }

  async #objectOf({ resource }: Target, request: ApiRequest, metadataOnly: boolean): Promise<KubeObject> {
    const object = await this.#object({ ...request, accept: acceptFor('PartialObjectMetadata', metadataOnly) });
    return metadataOnly ? withType(object, resource) : object;
  }

  async #listPages(resource: Resource, options: ListOptions, limit: string | undefined): Promise<ObjectList> {
    const { namespace, labelSelector, fieldSelector, metadataOnly, signal } = options;
    const accept = acceptFor('PartialObjectMetadataList', metadataOnly);
    const items: KubeObject[] = [];
    for (let next: string | undefined; ;) {
      const query = { labelSelector, fieldSelector, limit, continue: next };
      const path = withQuery(collectionPath(resource, namespace), query);
      const page = await this.transport.request({ method: 'GET', path, accept, signal });
      for (const item of listAt(page, 'items')) items.push(withType(item as KubeObject, resource));
      next = textAt(page, 'metadata', 'continue');
      if (!next) return { items, resourceVersion: textAt(page, 'metadata', 'resourceVersion') ?? '' };
    }
  }
}

/** An aggregated server that cannot leave the rest out sends whole objects. */
export function acceptFor(partialKind: string, metadataOnly: boolean | undefined): string {
  return metadataOnly ? `application/json;as=${partialKind};g=meta.k8s.io;v=v1,application/json` : 'application/json';
}

/** Items of built-in lists carry no type, and metadata-only objects a generic one. */
export function withType(object: KubeObject, { apiVersion, kind }: Resource): KubeObject {
  return Object.assign(object, { apiVersion, kind });
}

function jsonBody(value: Json, type = 'application/json'): ApiRequest['body'] {
  return { type, text: stringifyJson(value) };
}

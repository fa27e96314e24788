import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import {
  isJsonObject,
  type JsonObject,
  listAt,
  objectKey,
  readYaml,
  refOf,
  stringifyJson,
  textAt,
  type TypeRef,
  valueAt,
  yamlSafeJson,
} from '@tenantry/model';
import { type Abilities, readAbilities } from '../api/abilities.ts';
import type { KubeClient, Resource } from '../api/client.ts';
import { retryOnConflict } from '../api/conflicts.ts';
import { parseObject } from '../api/errors.ts';
import type { ForeignAnswer, ForeignRequest } from '../api/relay.ts';
import { isOwnedBy, type Mark, markedFields, markFor, type Owner } from './marks.ts';
import type { Forward } from './proxy.ts';
import { type Route, routeOf } from './route.ts';

/** Hears of the kind of each owned object that is created, changed or read, as often as that happens. */
export type OnDependent = (type: TypeRef) => void;

const CONFLICT_RETRIES = 5;

/** Marks what one run creates as its owner's, and notices the owned objects that pass by. */
export class Ownership {
  readonly #client: KubeClient;
  readonly #owner: Owner;
  readonly #onDependent?: OnDependent;
  readonly #abilities = new Map<string, Abilities[]>();

  constructor(client: KubeClient, owner: Owner, onDependent?: OnDependent) {
    this.#client = client;
    this.#owner = owner;
    this.#onDependent = onDependent;
  }

  async forward(request: ForeignRequest, send: Forward): Promise<ForeignAnswer> {
    const relevant = !request.upgrade && ['GET', 'POST', 'PUT', 'PATCH'].includes(request.method);
    const route = relevant ? routeOf(request.path) : undefined;
    const resource = route && (await this.#storedResource(route));
    if (!route || !resource) return send(request);

    const mark = (await this.#takes(request, route, resource)) ? markFor(this.#owner, route.namespace) : undefined;
    const marked = mark && this.#markedBody(request, mark);
    const answer = await send(askingForJson({ ...request, body: marked ?? request.body }));
    if (answer.status >= 300 || route.dryRun) return answer;

    let bytes = await buffer(answer.body);
    let content = parseObject(bytes.toString());
    if (mark && !marked && content) {
      content = await this.#markAfterwards(resource, content, mark);
      bytes = Buffer.from(stringifyJson(content));
    }
    this.#notice(resource, content);
    return { ...answer, body: Readable.from(bytes) };
  }

  /** What is unknown is looked up again, as the run may have installed its CRD meanwhile. */
  async #storedResource({ apiVersion, plural }: Route): Promise<Resource | undefined> {
    const find = (): Abilities | undefined =>
      this.#abilities.get(apiVersion)?.find(({ resource }) => resource.plural === plural);
    if (!find()) this.#abilities.set(apiVersion, await readAbilities(this.#client, apiVersion));
    const found = find();
    return found?.stored ? found.resource : undefined;
  }

  /** Whether the request creates an object, or states anew the whole of one that is the owner's. */
  async #takes(request: ForeignRequest, { namespace, name }: Route, resource: Resource): Promise<boolean> {
    if (request.method === 'POST') return name === undefined;
    const whole = request.method === 'PUT' || (request.method === 'PATCH' && typeOf(request).includes('apply-patch'));
    if (!whole || name === undefined || resource.namespaced !== (namespace !== undefined)) return false;
    if (objectKey({ ...resource, namespace, name }) === objectKey(refOf(this.#owner.object))) return false;
    const live = await this.#client.get({ resource, namespace, name }, { metadataOnly: true });
    return !live || isOwnedBy(this.#owner, live);
  }

  #markedBody(request: ForeignRequest, mark: Mark): Buffer | undefined {
    const object = objectIn(request);
    if (!isJsonObject(object?.metadata)) return undefined;
    const fields = markedFields(this.#owner, object, mark);
    return fields && Buffer.from(yamlSafeJson({ ...object, metadata: { ...object.metadata, ...fields } }));
  }

  /** For a body that we cannot rewrite, such as the protobuf of Go's typed clients. */
  async #markAfterwards(resource: Resource, written: JsonObject, mark: Mark): Promise<JsonObject> {
    const [namespace, name, uid] = ['namespace', 'name', 'uid'].map((key) => textAt(written, 'metadata', key));
    if (name === undefined || isOwnedBy(this.#owner, written)) return written;
    const target = { resource, namespace, name };
    return retryOnConflict(CONFLICT_RETRIES, async (conflicts) => {
      const live = conflicts === 0 ? written : await this.#client.get(target, { metadataOnly: true });
      if (!live || textAt(live, 'metadata', 'uid') !== uid) return written;
      const resourceVersion = textAt(live, 'metadata', 'resourceVersion');
      const metadata = { resourceVersion, ...markedFields(this.#owner, live, mark) };
      const patched = await this.#client.patch(target, { metadata }, { type: 'merge' });
      // After a conflict it holds what others wrote, which the caller may have no right to read.
      return conflicts === 0 ? patched : written;
    });
  }

  #notice({ apiVersion, kind }: Resource, content: JsonObject | undefined): void {
    const tableRows = listAt(content, 'rows').map((row) => valueAt(row, 'object'));
    const objects = [content, ...listAt(content, 'items'), ...tableRows];
    if (objects.some((object) => isOwnedBy(this.#owner, object))) this.#onDependent?.({ apiVersion, kind });
  }
}

function typeOf({ headers }: ForeignRequest): string {
  return String(headers['content-type'] ?? 'application/json');
}

function objectIn(request: ForeignRequest): JsonObject | undefined {
  if (!request.body || !/json|yaml/.test(typeOf(request))) return undefined;
  const text = request.body.toString();
  const json = parseObject(text);
  if (json || !typeOf(request).includes('yaml')) return json;
  const { documents, diagnostics } = readYaml(text, { file: 'request', duplicateKeys: 'error' });
  const value = documents[0]?.value;
  return diagnostics.length === 0 && isJsonObject(value) ? value : undefined;
}

/** A client that prefers a binary encoding names JSON as well, and reads whichever comes. */
export function askingForJson(request: ForeignRequest): ForeignRequest {
  const json = String(request.headers.accept ?? '')
    .split(',')
    .filter((type) => /json|\*\/\*/.test(type));
  const accept = json.length > 0 ? json.join() : request.headers.accept;
  return { ...request, headers: { ...request.headers, accept, 'accept-encoding': undefined } };
}

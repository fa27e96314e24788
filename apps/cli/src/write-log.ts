import { oneLine } from '@tenantry/report';

const OBJECT_PATH =
  /^\/(?:api|apis\/([^/]+))\/[^/]+\/(?:namespaces\/([^/]+)\/(?=.))?([^/?]+)(?:\/([^/?]+))?(?:\/([^/?]+))?/;
/** Tenantry's own records, and requests that store nothing, as `resource/name/subresource`. */
const BOOKKEEPING = [
  /^\w+\.(tenantry\.dev|(authentication|authorization|events)\.k8s\.io)\//,
  /^customresourcedefinitions\.apiextensions\.k8s\.io\/\w+\.tenantry\.dev\//,
  /^(events|namespaces\/tenantry-system)\//,
  /^serviceaccounts\/.+\/token$/,
];

/** What a command has written. It is printed on closing, unless a result that tells the same has cleared it. */
export class WriteLog {
  readonly #lines = new Set<string>();

  constructor(private readonly stream: NodeJS.WritableStream) {}

  add({ method, path }: { method: string; path: string }): void {
    const [, group, namespace, plural, name, subresource] = OBJECT_PATH.exec(path) ?? [];
    if (plural === undefined) return;
    const resource = [plural, group].filter(Boolean).join('.');
    if (BOOKKEEPING.some((each) => each.test([resource, name, subresource].join('/')))) return;
    const object = name === undefined ? `one of ${resource}` : `${resource}/${decodeURIComponent(name)}`;
    this.#lines.add(`${method === 'DELETE' ? 'deleted' : 'wrote'} ${object}${namespace ? ` in ${namespace}` : ''}`);
  }

  clear(): void {
    this.#lines.clear();
  }

  close(): void {
    if (this.#lines.size === 0) return;
    const lines = Array.from(this.#lines, (line) => `  ${oneLine(line)}\n`);
    this.stream.write(`This command has changed the cluster:\n${lines.join('')}`);
  }
}

import { type Cluster, objectPath, readAbilities, type Resource, retryOnConflict } from '@tenantry/kube';
import { type JsonObject, type KubeObject, listAt, type WatchSpec } from '@tenantry/model';
import { type ConditionChange, withChange } from './conditions.ts';
import type { WatchTask } from './task.ts';

const CONFLICT_RETRIES = 8;

/** The object that a run is for. One that has taken its name since counts as gone, and is never written to. */
export class Subject {
  private constructor(
    private readonly client: Cluster['client'],
    readonly resource: Resource,
    private readonly hasStatus: boolean,
    private readonly identity: WatchTask['object'],
  ) {}

  /** Nothing if its kind is not served. */
  static async of({ client }: Cluster, spec: WatchSpec, identity: WatchTask['object']): Promise<Subject | undefined> {
    const served = await readAbilities(client, [spec.group, spec.version].filter(Boolean).join('/'));
    const found = served.find(({ resource, stored }) => stored && resource.kind === spec.kind);
    return found && new Subject(client, found.resource, found.hasStatus, identity);
  }

  get path(): string {
    return objectPath({ resource: this.resource, ...this.identity });
  }

  async read(): Promise<KubeObject | undefined> {
    const live = await this.client.get({ resource: this.resource, ...this.identity });
    return live?.metadata.uid === this.identity.uid ? live : undefined;
  }

  async matches(labelSelector: string): Promise<boolean> {
    if (labelSelector === '') return true;
    const { namespace, name, uid } = this.identity;
    const fieldSelector = `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`;
    const options = { namespace, labelSelector, fieldSelector, metadataOnly: true };
    const { items } = await this.client.list(this.resource, options);
    return items.some(({ metadata }) => metadata.uid === uid);
  }

  /** It is too late for one whose deletion has begun. */
  addFinalizer(name: string): Promise<KubeObject | undefined> {
    return this.#update(({ metadata: { finalizers = [], deletionTimestamp } }) =>
      deletionTimestamp || finalizers.includes(name) ? undefined : { metadata: { finalizers: [...finalizers, name] } },
    );
  }

  async removeFinalizer(name: string): Promise<void> {
    await this.#update(({ metadata: { finalizers = [] } }) => ({
      metadata: { finalizers: finalizers.filter((other) => other !== name) },
    }));
  }

  /** Without a status subresource, a status would be part of the content, which is not ours to change. */
  async changeConditions(change: ConditionChange, generation: number | undefined): Promise<void> {
    if (!this.hasStatus) return;
    await this.#update(
      (live) => ({ status: { conditions: withChange(listAt(live, 'status', 'conditions'), change, generation) } }),
      'status',
    );
  }

  /** A merge patch replaces whole lists, so it holds only for the version that it was made from. */
  async #update(
    patchFor: (live: KubeObject) => { metadata?: JsonObject; status?: JsonObject } | undefined,
    subresource?: string,
  ): Promise<KubeObject | undefined> {
    const target = { resource: this.resource, ...this.identity, subresource };
    return retryOnConflict(CONFLICT_RETRIES, async () => {
      const live = await this.read();
      const patch = live && patchFor(live);
      if (!patch) return live;
      const metadata = { ...patch.metadata, resourceVersion: live.metadata.resourceVersion };
      return this.client.patch(target, { ...patch, metadata }, { type: 'merge' });
    });
  }
}

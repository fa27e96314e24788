import {
  type ApplyHooks,
  type ApplyRun,
  type Halt,
  type HelmState,
  type InventoryEntry,
  isFromOtherTool,
  isMember,
  type ObjectPlan,
  type UnitRecord,
} from '@tenantry/apply';
import { Sync } from '@tenantry/hooks';
import { NAMESPACES } from '@tenantry/kube';
import { isNamespace, type KubeObject, warningAt } from '@tenantry/model';
import { deleteHooksDigestOf } from './content.ts';
import { copyRevisionsOfFlux } from './flux-storage.ts';
import { type DesiredRelease, planRelease, type ReleasePlan } from './plan-release.ts';
import { hooksIn } from './record.ts';

/** What applying a chart takes beyond writing its objects: the hooks before and after, and Helm's record. */
export class ReleaseApply implements ApplyHooks {
  readonly #sync: Sync<HelmState>;
  #plan?: ReleasePlan;

  constructor(
    private readonly run: ApplyRun,
    private readonly task: DesiredRelease & { revision: string },
  ) {
    const { name, namespace, hookTimeoutMs } = task.helm;
    // The unit may have been no chart so far.
    const { hookObjects, savedHooks } = run.stored.hooks ?? {};
    this.#sync = new Sync<HelmState>(run, {
      hookObjects,
      savedHooks,
      ...run.stored.helm,
      name,
      namespace,
      hookTimeoutMs,
    });
  }

  get #state(): HelmState {
    return this.#sync.runner.state;
  }

  state(): Partial<UnitRecord> {
    return { helm: this.#state, hooks: undefined };
  }

  inventory(recorded: readonly InventoryEntry[]): InventoryEntry[] {
    return this.#sync.inventory(recorded);
  }

  beforePlan(): Promise<Halt | undefined> {
    return this.#sync.beforePlan();
  }

  /** What other kinds than Jobs have left stays: a chart may give a Secret only for as long as it does not exist. */
  async beforeWrite(objects: readonly ObjectPlan[]): Promise<Halt | undefined> {
    const { cluster, stored, fence } = this.run;
    if (objects.some(isFromOtherTool)) await copyRevisionsOfFlux(cluster, this.task.helm, fence);
    this.#plan = await planRelease(cluster, this.task, this.#state, objects, stored.inventory);
    // The pre-hooks need new namespaces, and what is new in `crds/`.
    const isEarly = ({ body }: ObjectPlan): boolean => isNamespace(body) || !isMember(body, this.task.helm);
    return this.#sync.beforeWrite(objects, this.#plan, isEarly);
  }

  async afterWrite(objects: readonly ObjectPlan[]): Promise<Halt | undefined> {
    const plan = this.#plan;
    return plan && this.#sync.afterWrite(objects, () => this.#noteDeployed(plan, objects));
  }

  async #noteDeployed(plan: ReleasePlan, objects: readonly ObjectPlan[]): Promise<void> {
    const failure = await this.#record(plan, objects);
    const [first] = [...this.task.manifests, ...this.task.helm.hooks];
    if (failure && first) {
      const { name, namespace } = this.#state;
      const message = `Helm's record of ${namespace}/${name} was not written, so the helm command does not see this version: ${failure}`;
      this.run.warn(warningAt(first.source, 'helm-record', message));
    }
    const { renderedAs } = this.task.helm;
    this.#sync.runner.state = {
      ...this.#state,
      deployed: this.task.digest,
      renderedAs,
      unrecorded: failure ? true : undefined,
    };
  }

  async #record(
    { history, content, isRecorded }: ReleasePlan,
    objects: readonly ObjectPlan[],
  ): Promise<string | undefined> {
    const { latest, deployed } = history;
    if (latest && latest === deployed && isRecorded) {
      await history.keep(latest, this.run.fence);
      this.#vouchFor(hooksIn(latest));
      return undefined;
    }
    if (!latest && !(await this.#namespaceExists(objects))) return `the namespace ${content.namespace} does not exist`;
    const failure = await history.append(content, this.task.revision, this.run.fence);
    if (!failure) this.#vouchFor(content.hooks);
    return failure;
  }

  /** Records which delete hooks are ours, so that teardown runs none that someone has since put into Helm's record. */
  #vouchFor(hooks: readonly KubeObject[]): void {
    this.#sync.runner.state = { ...this.#state, deleteHooks: deleteHooksDigestOf(hooks, this.#state) };
  }

  async #namespaceExists(objects: readonly ObjectPlan[]): Promise<boolean> {
    const name = this.#state.namespace;
    const isUsed = objects.some(
      ({ body, step }) =>
        step !== 'skip' && (isNamespace(body) ? body.metadata.name : body.metadata.namespace) === name,
    );
    return isUsed || Boolean(await this.run.cluster.client.get({ resource: NAMESPACES, name }, { metadataOnly: true }));
  }
}

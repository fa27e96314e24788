import { posix } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { ADDONS, GATES } from '@tenantry/commands';
import { digestOf, type Preview } from '@tenantry/model';
import { affectedUnits, previewChange, type Stages } from '@tenantry/pipeline';
import { bulkStages, type Calls, previewStages, type PriorityGate } from '@tenantry/service';
import pLimit from 'p-limit';
import type { MergeInput, Origin } from './origin.ts';
import { tenantsConcerned } from './tenants.ts';

const SMALL_AT_ONCE = 3;
/** A change that affects more units than this is large. */
const MOST_UNITS_OF_SMALL = 32;

export interface PreviewTools extends Pick<Parameters<typeof previewChange>[0], 'renderer' | 'cache'> {
  live: NonNullable<Parameters<typeof previewChange>[0]['live']>;
  clusterId: string;
  caller: Calls;
  priorityGate: PriorityGate;
  /** Lets it wait for a render that another instance has begun. */
  shared: (render: Stages['render']) => Stages['render'];
}

export interface PreviewOptions {
  signal: AbortSignal;
  onLarge: () => void;
}

interface Previewed {
  preview: Preview;
  affectsUs: boolean;
  /** Set if it concerns these tenants and nothing else. */
  tenants: string[] | undefined;
  /** False once the cluster is known to have changed in a way that may show in it. */
  isCurrent: () => boolean;
}

/** Plans pull requests in one instance. Large ones take turns, and give way to all else. */
export class Previewer {
  readonly #small = pLimit(SMALL_AT_ONCE);
  readonly #large = pLimit(1);

  constructor(
    private readonly origin: Origin,
    private readonly tools: PreviewTools,
  ) {}

  async preview(change: MergeInput, { signal, onLarge }: PreviewOptions): Promise<Previewed> {
    const { caller, clusterId, priorityGate, shared, ...tools } = this.tools;
    const { base, head } = change;
    const merge = await this.#small(() => {
      signal.throwIfAborted();
      return this.origin.merge(change);
    });
    const affected = merge.snapshot ? affectedUnits(base.catalog, merge.snapshot.catalog) : [];
    const large = affected.length > MOST_UNITS_OF_SMALL;
    if (large) onLarge();
    return (large ? this.#large : this.#small)(async () => {
      signal.throwIfAborted();
      const giveWay = large ? (): Promise<void> => nextTurn().then(priorityGate.giveWay) : undefined;
      const running = { revision: head, signal, clusterId };
      const stages = large ? bulkStages(caller, running, priorityGate) : previewStages(caller, running);
      const state = this.#stateOf(affected);
      const whole = await previewChange({
        ...tools,
        gates: GATES,
        addons: ADDONS,
        base,
        merge,
        stages: { ...stages, render: shared(stages.render) },
        signal,
        giveWay,
      });
      const preview = this.origin.shown(whole, base, merge);
      const found = preview.units.length + preview.diagnostics.length + preview.conflicts.length;
      const settings = this.origin.pathOf(posix.join(base.path, 'tenantry.yaml'), base);
      const affectsUs = found > 0 || merge.changedPaths.includes(settings ?? '');
      const tenants = tenantsConcerned(preview, { base, merge, view: tools.live.view });
      return { preview, affectsUs, tenants, isCurrent: this.#watch(affected, state) };
    });
  }

  /** Apart from `preview`, so that it does not keep the merged tree in memory. */
  #watch(units: readonly string[], state: string): () => boolean {
    return () => this.#stateOf(units) === state;
  }

  /** What is known of these units in the cluster, without asking it. */
  #stateOf(units: readonly string[]): string {
    const { view, isIntact } = this.tools.live;
    const records = units.map((id) => {
      const record = view.records.get(id);
      return record
        ? [record.digest, record.applied, record.inventory.filter((entry) => isIntact?.(entry)).length]
        : [];
    });
    return digestOf([view.suspensions, records]);
  }
}

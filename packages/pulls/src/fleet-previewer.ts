import { posix } from 'node:path';
import { type CommitStatus, ensureStatus, type Forge, type PullRequest } from '@tenantry/forge';
import type { MergeResult } from '@tenantry/git';
import { type Instance, messageOf, type Preview, sameJson, UsageError } from '@tenantry/model';
import { affectedUnits, type Snapshot } from '@tenantry/pipeline';
import { type FleetPreview, oneLine, previewStatusOf } from '@tenantry/report';
import type { Owners } from '@tenantry/review';
import { UNAFFECTED } from './auto-merge.ts';
import { NOT_ASKED, type PullContext, setUnlessKnown, statusContext } from './context.ts';
import type { PullInstance } from './instances.ts';
import type { Confirmed } from './notes.ts';
import type { PreviewOptions } from './previewer.ts';

/** A cluster whose preview has failed is asked again after this. */
const ASK_AGAIN_MS = 30_000;
const REMOVED = 'No longer managed after the merge. Nothing in its cluster is deleted';
const ADDED = 'New. Its cluster is not asked before the merge';

/** The commit that pull requests would be merged into. */
export interface Base {
  /** Of any one instance, for what they have in common. */
  snapshot: Snapshot;
  owners: Owners;
  instances: readonly (PullInstance & { snapshot: Snapshot })[];
}

interface Change {
  base: Base;
  head: string;
  trees: MergeResult;
  confirmed: Confirmed;
}

/** What a change means for one instance. */
export interface Verdict extends Pick<CommitStatus, 'state' | 'description'> {
  instance: string;
  isLed: boolean;
  isAffected: boolean;
  preview?: Preview;
  tenants?: string[] | undefined;
  /** Why its cluster could not be asked. */
  unasked?: string;
  isCurrent?: () => boolean;
}

export interface Previewed {
  verdicts: Verdict[];
  shown: FleetPreview;
  /** Undefined unless every instance that it affects has auto-merge. */
  mergeMethod: Instance['pullRequests']['mergeMethod'] | undefined;
  /** The removals that wait for a confirmation. */
  unconfirmed: Confirmed;
  /** False once a cluster is known to have changed in a way that may show in it. */
  isCurrent: () => boolean;
}

/** Fetches and merges a pull request once, and has every instance preview it. */
export class FleetPreviewer {
  constructor(
    private readonly context: Pick<PullContext, 'repository' | 'origin' | 'reader' | 'log' | 'allBelow' | 'countError'>,
  ) {}

  /** Fetches its head. */
  async merge({ head }: PullRequest, base: Snapshot): Promise<MergeResult> {
    const { repository, origin } = this.context;
    const { revision } = origin.treeIn(base);
    const failure = (await repository.fetchHeads(revision, [head])).get(head);
    if (failure) throw failure;
    return repository.merge(revision, head);
  }

  /** Those of `paths` that both heads change, to the same content. None, if the earlier head can no longer be had. */
  async sameChanges(paths: readonly string[], [earlier, head]: [string, string], base: Snapshot): Promise<string[]> {
    const { repository, origin } = this.context;
    try {
      const changedThen = new Set((await repository.merge(origin.treeIn(base).revision, earlier)).changedPaths);
      const [then, now] = [await repository.tree(earlier), await repository.tree(head)];
      return paths.filter((path) => changedThen.has(path) && sameJson(then.files.get(path), now.files.get(path)));
    } catch (error) {
      if (error instanceof UsageError) return [];
      throw error;
    }
  }

  /** Rejects only if no cluster could be asked. */
  async preview(change: Change, options: PreviewOptions): Promise<Previewed> {
    const { instances } = change.base;
    const { added, removed } = await this.#comingsAndGoings(change);
    const failures: unknown[] = [];
    const verdicts = await Promise.all(
      instances.map(async (instance): Promise<Verdict> => {
        const {
          name,
          path,
          leader,
          failure = 'the service does not hold its Lease; its cluster may be slow or down',
        } = instance;
        const common = { instance: name, isLed: leader !== undefined };
        if (removed.includes(path)) return { ...common, isAffected: true, state: 'success', description: REMOVED };
        if (!leader) return { ...common, ...(await this.#withoutCluster(instance.snapshot, change, failure)) };
        try {
          const own = { ...change, base: this.#latestOf(instance), confirmed: change.confirmed.get(name) ?? [] };
          const { preview, affectsUs, tenants, isCurrent } = await leader.previewer.preview(own, options);
          const { ok, summary } = affectsUs ? previewStatusOf(preview) : { ok: true, summary: UNAFFECTED };
          return {
            ...common,
            isAffected: affectsUs,
            state: ok ? 'success' : 'failure',
            description: summary,
            preview,
            tenants,
            isCurrent,
          };
        } catch (error) {
          options.signal.throwIfAborted();
          if (failures.push(error) === instances.filter((each) => each.leader).length) throw failures[0];
          this.context.countError();
          this.context.log.warn({ instance: name, head: change.head, error: messageOf(error) }, 'cannot preview');
          const verdict = await this.#withoutCluster(instance.snapshot, change, messageOf(error));
          return { ...common, ...verdict, isCurrent: until(Date.now() + ASK_AGAIN_MS) };
        }
      }),
    );

    const affected = instances.filter((_, index) => verdicts[index]?.isAffected);
    const remarks = [
      ...instances.flatMap(({ name, path }) => (removed.includes(path) ? { instance: name, summary: REMOVED } : [])),
      ...added.map((instance) => ({ instance, summary: ADDED })),
    ];
    // A team's repository may also hold its application, whose changes are not ours to merge.
    const others = this.context.origin.ofTeam === undefined ? instances.filter(({ leader }) => leader) : [];
    return previewedOf(verdicts, remarks, mergeMethodOf(affected.length > 0 ? affected : others));
  }

  /** With the other repositories as they are now. Units that those have added since would look removed. */
  #latestOf({ snapshot, leader }: Base['instances'][number]): Snapshot {
    const { origin } = this.context;
    const latest = leader?.tip?.snapshot;
    return latest && origin.treeIn(latest).revision === origin.treeIn(snapshot).revision ? latest : snapshot;
  }

  /** Git alone tells whether a change reaches an instance, so one that is down holds up only those that do. */
  async #withoutCluster(
    base: Snapshot,
    { head, trees }: Change,
    reason: string,
  ): Promise<Omit<Verdict, 'instance' | 'isLed'>> {
    const { origin } = this.context;
    const { snapshot, changedPaths } = await origin.merge({ base, head, trees });
    const isAffected =
      !snapshot ||
      changedPaths.includes(origin.pathOf(posix.join(base.path, 'tenantry.yaml'), base) ?? '') ||
      affectedUnits(base.catalog, snapshot.catalog).length > 0 ||
      JSON.stringify(base.catalog.diagnostics) !== JSON.stringify(snapshot.catalog.diagnostics);
    if (!isAffected) return { isAffected, state: 'success', description: UNAFFECTED };
    return { isAffected, state: 'pending', description: NOT_ASKED + oneLine(reason), unasked: reason };
  }

  /** The names of the instances that it adds, and the directories of those that it removes. */
  async #comingsAndGoings({ base, trees: { tree } }: Change): Promise<Record<'added' | 'removed', string[]>> {
    const { reader, allBelow } = this.context;
    if (allBelow === undefined || !tree) return { added: [], removed: [] };
    const [before, after] = [
      await reader.instances(base.snapshot.tree, allBelow),
      await reader.instances(tree, allBelow),
    ];
    const isNew = ({ name, path }: (typeof after)[number]): boolean =>
      !before.some((known) => known.path === path && (name === undefined || name === known.name));
    return {
      added: after.filter(isNew).map(({ name, path }) => name ?? path),
      removed: before.map(({ path }) => path).filter((path) => !after.some((kept) => kept.path === path)),
    };
  }
}

/** Each instance has a status of its own, whichever service runs it. */
export async function setVerdicts(
  forge: Forge,
  commit: string,
  verdicts: readonly Pick<Verdict, 'instance' | 'isLed' | 'state' | 'description'>[],
  { url, signal }: { url: string | undefined; signal: AbortSignal },
): Promise<void> {
  for (const { instance, isLed, state, description } of verdicts) {
    signal.throwIfAborted();
    const status = { context: statusContext({ instance }, 'preview'), state, description, url };
    await (isLed ? ensureStatus : setUnlessKnown)(forge, commit, status);
  }
}

/** An instance that could not be asked, and has left the branch since, would keep the commit pending for ever. */
export async function releaseDeparted(
  { forge, reader, allBelow }: PullContext,
  commit: string,
  { snapshot }: Base,
): Promise<void> {
  if (allBelow === undefined) return;
  const awaited = (await forge.listStatuses(commit)).filter(
    ({ context, description }) => context.endsWith('/preview') && description.startsWith(NOT_ASKED),
  );
  const instances = awaited.length > 0 ? await reader.instances(snapshot.tree) : [];
  // One without a name may be that very instance.
  if (instances.some(({ name }) => name === undefined)) return;
  for (const status of awaited) {
    if (!instances.some(({ name = '' }) => status.context === statusContext({ instance: name }, 'preview')))
      await forge.setStatus(commit, { ...status, state: 'success', description: UNAFFECTED });
  }
}

/** Apart from `preview`, so that its closure does not keep the merged tree in memory. */
function previewedOf(
  verdicts: Verdict[],
  remarks: FleetPreview['remarks'],
  mergeMethod: Previewed['mergeMethod'],
): Previewed {
  const previews = verdicts.flatMap(({ isAffected, preview }) => (isAffected && preview) || []);
  const unasked = verdicts.flatMap(({ instance, unasked: summary }) =>
    summary === undefined ? [] : { instance, summary },
  );
  const waiting = verdicts.flatMap(({ instance, preview }) =>
    preview?.unconfirmed.length ? [[instance, preview.unconfirmed] as const] : [],
  );
  return {
    verdicts,
    shown: { previews, unasked, remarks },
    mergeMethod,
    unconfirmed: new Map(waiting),
    isCurrent: () => verdicts.every(({ isCurrent }) => isCurrent?.() !== false),
  };
}

function until(time: number): () => boolean {
  return () => Date.now() < time;
}

function mergeMethodOf(deciding: Base['instances']): Previewed['mergeMethod'] {
  const methods = deciding.map(
    ({
      name,
      snapshot: {
        catalog: { instance },
      },
    }) => (instance?.name === name && instance.pullRequests.autoMerge ? instance.pullRequests.mergeMethod : undefined),
  );
  return methods.includes(undefined) ? undefined : methods[0];
}

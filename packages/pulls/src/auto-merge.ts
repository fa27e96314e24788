import { posix } from 'node:path';
import type { CommitStatus, PullRequest } from '@tenantry/forge';
import type { Instance } from '@tenantry/model';
import type { Snapshot } from '@tenantry/pipeline';
import { parseDependsOn } from '@tenantry/review';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { type PullContext, statusContext } from './context.ts';
import { instanceList, quoted } from './footer.ts';

/** The description of a preview status. Other instances read it, so it must not change. */
export const UNAFFECTED = 'No unit is affected';

const LEAST_WAIT_FOR_INSTANCES_MS = 30_000;
const MOST_DEPENDENCIES = 20;
const IN_QUEUE = 'its turn in the merge queue (if the queue has dropped it, `/retest` adds it again)';

export interface Candidate {
  pull: PullRequest;
  /** What it was previewed against. */
  base: Snapshot;
  /** The instances that this process has previewed it for. */
  ours: readonly string[];
  affectsUs: boolean;
  method: Instance['pullRequests']['mergeMethod'];
  /** When we first saw this head, in epoch milliseconds. */
  seenAt: number;
  /** Changes with its head, and with each /retest. */
  attempt: string;
}

/** Merges one pull request onto each base. */
export class AutoMerger {
  readonly #oneAtATime = pLimit(1);
  /** By pull request, the attempt that we put into the merge queue. One that the queue drops would fail again. */
  readonly #queued = new LRUCache<number, string>({ max: 1000 });
  #spent: Snapshot | undefined;

  constructor(private readonly context: PullContext) {}

  /** What a merge waits for, apart from the review and our own preview. None of it changes a pull request's version. */
  async needs({ pull, base, ours, affectsUs, seenAt, attempt }: Candidate): Promise<string[]> {
    if (this.#queued.get(pull.number) === attempt) return [IN_QUEUE];
    const { forge, origin, pollMs } = this.context;
    const contexts = new Set<string>(ours.map((instance) => statusContext({ instance }, 'preview')));
    const others = (await forge.listChecks(pull)).filter(({ context }) => !contexts.has(context));
    const needs = [
      ...(pull.draft ? ['an end to its draft state'] : []),
      ...(await this.#unmetDependencies(pull)),
      ...others
        .filter(({ state }) => state !== 'success')
        .map(({ context }) => `a green ${quoted(context)}`)
        .sort(),
    ];
    const previews = others.filter(isPreview);
    const leftOut = (await origin.leftOut()).filter(
      (instance) => !previews.some(({ context }) => context === statusContext({ instance }, 'preview')),
    );
    if (leftOut.length > 0) needs.push(`a preview for ${instanceList(leftOut)}`);
    const instances = [...base.tree.files.keys()].filter((path) => /^tenantry\.ya?ml$/.test(posix.basename(path)));
    const patience = Math.max(LEAST_WAIT_FOR_INSTANCES_MS, 3 * pollMs);
    if (previews.length < instances.length - ours.length && Date.now() < seenAt + patience)
      needs.push("the other instances' previews");
    if (!affectsUs && previews.some(({ description }) => description !== UNAFFECTED))
      needs.push('an instance that it affects, or a person, to merge it');
    return needs;
  }

  /** Does nothing if anything has moved since the preview. Gives the forge's reason if that refuses. */
  merge(candidate: Candidate, isApproved: (pull: PullRequest) => Promise<boolean>): Promise<string | undefined> {
    const { forge, repository, origin, branch, log, stopping } = this.context;
    const {
      base,
      method,
      pull: { number, head },
    } = candidate;
    return this.#oneAtATime(async () => {
      if (this.#spent === base) return undefined;
      const pull = await forge.getPull(number);
      if (pull?.state !== 'open' || pull.head !== head || pull.baseBranch !== branch) return undefined;
      if ((await this.needs({ ...candidate, pull })).length > 0 || !(await isApproved(pull))) return undefined;
      if ((await repository.remoteTip(branch)) !== origin.treeIn(base).revision || stopping.aborted) return undefined;

      const { refusal, queued } = await forge.mergePull(number, head, method);
      if (queued) this.#queued.set(number, candidate.attempt);
      else if (refusal === undefined) this.#spent = base;
      log.info(
        { pull: number, head, method, refusal },
        queued ? 'queued' : refusal === undefined ? 'merged' : 'the forge refused to merge',
      );
      return refusal;
    });
  }

  /** An earlier leader may have put it there. */
  seenInQueue(number: number): void {
    if (!this.#queued.has(number)) this.#queued.set(number, '');
  }

  /** For one that may no longer be merged: takes it out of the merge queue, if we put it there. */
  async withdraw({ number }: PullRequest): Promise<void> {
    if (!this.#queued.has(number)) return;
    await this.context.forge.mergeQueue?.remove(number);
    this.#queued.delete(number);
  }

  async #unmetDependencies({ description, url }: PullRequest): Promise<string[]> {
    const { dependencies, unreadable } = parseDependsOn(description, url);
    if (dependencies.length > MOST_DEPENDENCIES)
      return [`no more than ${MOST_DEPENDENCIES} \`Depends-On\` pull requests`];
    const unmet = unreadable.map(
      (text) => `a \`Depends-On\` that names a pull request on this forge, unlike ${quoted(text)}`,
    );
    for (const { number, repository } of dependencies) {
      const state = (await this.context.forge.getPull(number, repository))?.state;
      const remark = state === 'open' ? '' : `, which ${state ? 'is closed' : 'cannot be found'}`;
      if (state !== 'merged') unmet.push(`the merge of ${quoted(`${repository ?? ''}#${number}`)}${remark}`);
    }
    return unmet;
  }
}

function isPreview({ context }: CommitStatus): boolean {
  return /^tenantry\/[^/]+\/preview$/.test(context);
}

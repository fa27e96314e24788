import { pageUrl } from '@tenantry/api';
import { type CommitStatus, ensureStatus, type PullRequest } from '@tenantry/forge';
import { digestOf, isError } from '@tenantry/model';
import { forEachLimited } from '@tenantry/pipeline';
import { tellsOfRollout } from '@tenantry/report';
import {
  Attempts,
  FORGE_READS_AT_ONCE,
  NOT_ASKED,
  type PullContext,
  setUnlessKnown,
  statusContext,
} from './context.ts';
import { Conversation } from './conversation.ts';
import type { Leader, PullInstance } from './instances.ts';
import { type Effect, keyOf, type MergedCommit, type MergedCommits } from './merged-commits.ts';
import { noteIn } from './notes.ts';
import {
  appliedOutcome,
  awaitedOutcome,
  heldOutcome,
  jointText,
  type Outcome,
  overtakenOutcome,
  recalledOutcome,
} from './outcome.ts';
import type { Reverter } from './rollback.ts';

/** Starts a status's description. It is how we know, after a restart, not to propose it again. */
const ROLLED_BACK = 'Rollback attempted. ';
/** A pushed commit may yet turn out to be part of a pull request that the forge has not listed. */
const LISTING_LAG_MS = 3000;

/** One merged commit in one instance. */
interface Part {
  /** As the forge has it. */
  status: CommitStatus | undefined;
  settled: boolean;
  /** The latest that this process has worked out. */
  outcome?: Outcome;
}

interface Entry {
  commit: string;
  /** By instance. */
  parts: Map<string, Part>;
  published?: string;
  /** What came of the rollback, as Markdown. There is one for all instances. */
  rollback?: string;
  seenAt: number;
  attempts: Attempts;
}

/** What a pass has to say of a part now. */
interface News {
  instance: PullInstance & { leader: Leader };
  part: Part;
  outcome: Outcome;
  effect: Effect;
}

export interface Reporting extends PullContext {
  mergedCommits: MergedCommits;
  reverter: Reverter;
}

/** Gives each merged commit its apply statuses, its pull request the result, and a failure its rollback. */
export class Results {
  #entries = new Map<string, Entry>();

  constructor(private readonly context: Reporting) {}

  /** Learns which merged commits, given newest first, still need a result. */
  async desiredState(mergedCommits: readonly MergedCommit[]): Promise<void> {
    const names = this.context.instances.all.map(({ name }) => name);
    const read: [string, Entry][] = [];
    await forEachLimited(mergedCommits.entries(), { concurrency: FORGE_READS_AT_ONCE }, async ([at, mergedCommit]) => {
      read[at] = [keyOf(mergedCommit), await this.#entryFor(mergedCommit, names)];
    });
    const entries = new Map(read);
    for (const name of names) {
      // What is older than the first status is from before our time. At the very start, that is all but the tip.
      const parts = [...entries].flatMap(([key, entry]) => {
        const part = entry.parts.get(name);
        return part ? { part, isKnown: this.#entries.get(key)?.parts.has(name) === true } : [];
      });
      const oldest = parts.findLastIndex(
        ({ part, isKnown }) => part.status !== undefined || (isKnown && !part.settled),
      );
      for (const { part } of parts.slice(Math.max(oldest, 0) + 1)) part.settled = true;
    }
    this.#entries = entries;
  }

  /** The commits whose status is yet to say how they ended. */
  get pending(): string[] {
    const isPending = ({ settled, status }: Part): boolean => !settled && status?.state !== 'failure';
    return [...this.#entries.values()].flatMap(({ commit, parts }) =>
      [...parts.values()].some(isPending) ? commit : [],
    );
  }

  isUnreported(mergedCommit: MergedCommit): boolean {
    const parts = [...(this.#entries.get(keyOf(mergedCommit))?.parts.values() ?? [])];
    return parts.some(({ settled }) => !settled) && parts.every(({ status }) => status === undefined);
  }

  /** `mergedCommits` are newest first. */
  async report(mergedCommits: readonly MergedCommit[]): Promise<void> {
    for (const [index, mergedCommit] of [...mergedCommits.entries()].reverse()) {
      const entry = this.#entries.get(keyOf(mergedCommit));
      if (!entry || Date.now() < (entry.attempts.retryAt ?? 0)) continue;
      if ([...entry.parts.values()].every(({ settled }) => settled)) continue;
      await entry.attempts.run(() => this.#report(mergedCommit, entry, mergedCommits.slice(0, index)));
    }
  }

  async #entryFor(mergedCommit: MergedCommit, names: readonly string[]): Promise<Entry> {
    const { commit, pull } = mergedCommit;
    const known = this.#entries.get(keyOf(mergedCommit));
    const statuses = names.every((name) => known?.parts.has(name)) ? [] : await this.context.forge.listStatuses(commit);
    function partFor(instance: string): Part {
      const status = statuses.find(({ context }) => context === statusContext({ instance }, 'apply'));
      return { status, settled: status?.state === 'success' && !lacksComment(pull, status) };
    }
    return {
      ...(known ?? { seenAt: Date.now(), attempts: new Attempts(this.context, 'report a result', { commit }) }),
      commit,
      parts: new Map(names.map((name) => [name, known?.parts.get(name) ?? partFor(name)])),
    };
  }

  /** `newer` are the merged commits since, newest first. */
  async #report(mergedCommit: MergedCommit, entry: Entry, newer: readonly MergedCommit[]): Promise<void> {
    const news: News[] = [];
    for (const { leader, ...listed } of this.context.instances.all) {
      const part = entry.parts.get(listed.name);
      const found =
        leader && part?.settled === false && (await this.#newsOf({ ...listed, leader }, part, mergedCommit, newer));
      if (found) news.push(found);
    }
    if (news.length === 0 && !this.#hasLostOne(entry)) return;

    const isSure = mergedCommit.pull !== undefined || Date.now() >= entry.seenAt + LISTING_LAG_MS;
    try {
      for (const { instance, outcome, effect } of news) {
        if (!effect.held && effect.revertible && isSure && !isRolledBack(entry))
          entry.rollback = await this.context.reverter.rollBack(mergedCommit, outcome, instance);
      }
    } finally {
      await this.#publish(mergedCommit, entry, news);
    }
    for (const { part, outcome, effect } of news)
      part.settled = effect.held !== undefined || outcome.unitStatus.state === 'success';
  }

  /** The others have told of the commit, and an instance that was to follow them cannot. */
  #hasLostOne({ parts }: Entry): boolean {
    const isLost = ({ name, leader, failure }: PullInstance): boolean =>
      !leader && failure !== undefined && parts.get(name)?.settled === false && !parts.get(name)?.status;
    return [...parts.values()].some(({ status }) => status) && this.context.instances.all.some(isLost);
  }

  /** Undefined if no pass has come this far, or there is nothing more to say. */
  async #newsOf(
    instance: News['instance'],
    part: Part,
    mergedCommit: MergedCommit,
    newer: readonly MergedCommit[],
  ): Promise<News | undefined> {
    const { mergedCommits, origin } = this.context;
    const { name, leader } = instance;
    const { progress, tip } = leader;
    // With a newer tip seen, or a slow sync, the results are of the last commit that had a pass.
    const reached = tip?.held ? origin.treeIn(tip.snapshot).revision : progress.result?.revision;
    const at = [...newer, mergedCommit].findIndex(({ commit }) => commit === reached);
    if (at === -1) return undefined;
    const effect = await mergedCommits.effectOf(mergedCommit, instance);
    if (effect.held) return { instance, part, effect, outcome: heldOutcome(name, mergedCommit.commit, effect.held) };

    const own = new Set(effect.affected);
    const paths = new Set(effect.changedPaths);
    for (const next of newer.slice(at).toReversed()) {
      const { affected, changedPaths } = await mergedCommits.effectOf(next, instance);
      for (const id of affected) own.delete(id);
      for (const path of changedPaths) paths.delete(path);
    }
    // The branch is held, or has moved on meanwhile.
    if (!progress.result || progress.result.revision !== reached) return undefined;
    const overtaken = effect.affected.length - own.size;
    const { status } = part;
    const isReported =
      status !== undefined && !lacksComment(mergedCommit.pull, status) && !status.description.startsWith(NOT_ASKED);
    const isHistory =
      status?.state === 'failure'
        ? overtaken > 0 || (own.size === 0 && paths.size < effect.changedPaths.length)
        : status?.state === 'success' && overtaken > 0 && own.size === 0;
    const rollout = progress.rolloutOf(effect.commits);
    if (isReported && isHistory && !rollout) {
      // A failure stays one, but must not go on offering to promote what is over.
      if (tellsOfRollout(status.description))
        return { instance, part, effect, outcome: overtakenOutcome(name, overtaken, status.state) };
      part.settled = true;
      return undefined;
    }

    const units = [...own].map((id) => progress.resultOf(id, effect.removed.has(id)));
    const isChanged = (file: string): boolean => paths.has((tip && origin.pathOf(file, tip.snapshot)) ?? '');
    const errors = progress.result.diagnostics.filter((found) => isError(found) && isChanged(found.file));
    const outcome = appliedOutcome({ instance: name, commit: mergedCommit.commit, units, rollout }, errors, overtaken);
    return { instance, part, effect, outcome };
  }

  /** Of every instance that the commit concerns, whether it has news or not. */
  async #outcomesOf(mergedCommit: MergedCommit, entry: Entry, news: readonly News[]): Promise<Outcome[]> {
    const outcomes: Outcome[] = [];
    for (const instance of this.context.instances.all) {
      const { name, leader, failure } = instance;
      const part = entry.parts.get(name);
      if (!part) continue;
      const fresh = news.find((each) => each.part === part)?.outcome;
      const known = fresh ?? (part.settled || leader ? part.outcome : undefined);
      if (known) outcomes.push(...(known.text ? [known] : []));
      else if (part.settled && !part.status) continue;
      else if ((await this.context.mergedCommits.effectOf(mergedCommit, instance)).affected.length === 0) continue;
      else if (part.settled && part.status) outcomes.push(recalledOutcome(name, part.status));
      else outcomes.push(awaitedOutcome(name, leader ? undefined : failure));
    }
    return outcomes;
  }

  async #publish(mergedCommit: MergedCommit, entry: Entry, news: readonly News[]): Promise<void> {
    const { commit, pull } = mergedCommit;
    const { forge, publicUrl, allBelow, instances } = this.context;
    const outcomes = await this.#outcomesOf(mergedCommit, entry, news);
    const { digest, text } = jointText(commit, outcomes);
    const whole = digestOf([
      digest,
      news.map(({ instance, outcome }) => [instance.name, outcome.digest]),
      entry.rollback ?? '',
    ]);
    if (entry.published === whole) return;

    const rolledBack = isRolledBack(entry);
    const statuses = news.map(({ instance: { name }, part, outcome }) => {
      const { state, description } = (part.outcome = outcome).unitStatus;
      const status: CommitStatus = {
        context: statusContext({ instance: name }, 'apply'),
        state: rolledBack && state === 'pending' ? 'failure' : state,
        description: (rolledBack ? ROLLED_BACK : '') + description,
        url: publicUrl && pageUrl(publicUrl, { name: 'fleet', instance: allBelow === undefined ? undefined : name }),
      };
      if (pull) instances.boardOf(name).merged(pull.number, { status: status.state, summary: status.description });
      return { part, status };
    });
    async function setStatuses(urlOf: (status: CommitStatus) => string | undefined): Promise<void> {
      for (const { part, status } of statuses) {
        const linked = { ...status, url: urlOf(status) };
        await ensureStatus(forge, commit, linked);
        part.status = linked;
      }
    }

    try {
      if (pull && text) await this.#keepComment(pull, entry, digest, text);
    } catch (error) {
      await setStatuses(({ url }) => url);
      throw error;
    }
    await setStatuses(({ url }) => (pull ? (url ? url + mentionOf(pull) : pull.url) : url));
    // Or the commit would look applied everywhere.
    for (const { instance, unitStatus } of outcomes) {
      if (unitStatus.description.startsWith(NOT_ASKED))
        await setUnlessKnown(forge, commit, { context: statusContext({ instance }, 'apply'), ...unitStatus });
    }
    entry.published = whole;
  }

  async #keepComment(pull: PullRequest, entry: Entry, digest: string, text: (limit: number) => string): Promise<void> {
    const conversation = await Conversation.read(this.context, pull);
    // It may have been merged while no watcher led.
    if ([...entry.parts.values()].some(({ status }) => status === undefined)) await conversation.endPreview();
    const noted = noteIn(conversation.ours('result'));
    const rollback = entry.rollback ?? noted.rollback;
    const tail = rollback ? `\n\n**Rollback.** ${rollback}` : '';
    if (noted.digest !== digest || noted.rollback !== rollback)
      await conversation.keep('result', { digest, rollback }, (limit) => text(limit - tail.length) + tail);
  }
}

/** A status's link leads to the pull request, or names it, only once that has its comment. */
function lacksComment(pull: PullRequest | undefined, status: CommitStatus): boolean {
  return pull !== undefined && status.url !== pull.url && !status.url?.endsWith(mentionOf(pull));
}

function mentionOf({ number }: PullRequest): string {
  return `?pull=${number}`;
}

function isRolledBack({ rollback, parts }: Entry): boolean {
  return (
    rollback !== undefined || [...parts.values()].some(({ status }) => status?.description.startsWith(ROLLED_BACK))
  );
}

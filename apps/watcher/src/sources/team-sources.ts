import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { UnitRecord } from '@tenantry/apply';
import { type PlatformAccess, TeamClone } from '@tenantry/commands';
import { isNamedBy } from '@tenantry/git';
import { messageOf } from '@tenantry/model';
import { type Checkout, fetchKeyOf, type Snapshot, type SourceFetcher, type WantedSource } from '@tenantry/pipeline';
import { claimDirectory, inSlotFor, outlasts, type ServiceContext } from '@tenantry/service';
import pLimit from 'p-limit';
import { Feed, PATIENCE_MS, type Subscriber } from './feed.ts';

const PARALLEL_FETCHES = 16;
/** After this, a request makes room for the next, so that hosts which hang cannot fill every place. */
const TURN_MS = 1000;
/** A waiting unit or a preview may still read the files of a `Source` that is not on the branch. */
const KEPT_IDLE_MS = 60 * 60_000;
const PENDING: Checkout = { remark: 'it is still being fetched' };

/** The teams' own repositories as one instance sees them. */
export interface InstanceSources {
  fetcher: SourceFetcher;
  /** Polls the sources of this snapshot from now on, and no others. */
  follow: (snapshot: Snapshot) => void;
  /**
   * Someone may have applied by hand a commit that has not been polled yet, and a pass must not undo that. Tells whether
   * that is so, and a newer snapshot is on its way.
   */
  isBehind: (snapshot: Snapshot, records: readonly UnitRecord[]) => Promise<boolean>;
}

/** A watcher's clones of the teams' own repositories. Instances share those that need no Secret. */
export class TeamSources {
  readonly #feeds = new Map<string, Feed>();
  readonly #turns = pLimit(PARALLEL_FETCHES);
  #clonesMade = 0;

  private constructor(
    private readonly platform: PlatformAccess,
    private readonly directory: string,
    private readonly pollMs: number,
  ) {}

  static async open(service: ServiceContext, platform: PlatformAccess, pollMs: number): Promise<TeamSources> {
    const directory = await claimDirectory(service, 'teams');
    // After a crash, it may still hold the teams' SSH keys.
    await rm(directory, { recursive: true, force: true });
    const sources = new TeamSources(platform, directory, pollMs);
    const warn = (error: unknown): void => service.log.warn({ error: messageOf(error) }, 'cannot remove a clone');
    const sweeps = setInterval(() => void sources.#close(({ idleMs }) => idleMs > KEPT_IDLE_MS).catch(warn), 60_000);
    service.onStop(() => {
      clearInterval(sweeps);
      return sources.#close(() => true).catch(warn);
    });
    return sources;
  }

  /** For a webhook that names `owner/name`. Tells whether that is a team's repository. */
  hint(name: string): boolean {
    const named = [...this.#feeds.values()].filter(({ repo }) => isNamedBy(repo, name));
    for (const feed of named) feed.hint();
    return named.length > 0;
  }

  /** Until `stopping` aborts. `onChange` is called when the instance is worth reading again. */
  of(instance: string, subscriber: Subscriber, stopping: AbortSignal): InstanceSources {
    /** The commits that were recorded before the last pass, and those of that pass. */
    let known: Set<string> | undefined;
    let followed = new Set<Feed>();
    function followOnly(feeds: Set<Feed>): void {
      for (const feed of feeds) feed.subscribe(subscriber);
      for (const feed of followed) if (!feeds.has(feed)) feed.unsubscribe(subscriber);
      followed = feeds;
    }
    stopping.addEventListener('abort', () => followOnly(new Set()), { once: true });
    const shown = (checkout: Checkout): Checkout => ((checkout.tree ?? checkout.fault) ? checkout : PENDING);
    return {
      fetcher: {
        platform: this.platform.url,
        fetch: async (source) => shown(await this.#feedOf(source, instance).current(subscriber.cluster)),
        async promptly(work) {
          if (!(await outlasts(work, PATIENCE_MS))) return work;
          work.then(subscriber.onChange, () => undefined);
          return undefined;
        },
      },
      isBehind: async ({ catalog, checkouts }, records) => {
        const theirs = records.filter(({ teamDirectory = '' }) => checkouts.has(teamDirectory));
        const read = Array.from(checkouts.values(), ({ tree }) => tree?.revision ?? '');
        const news = theirs.filter(({ revision }) => known?.has(revision) === false && !read.includes(revision));
        known = new Set([...theirs.map(({ revision }) => revision), ...read]);
        const moved = [...catalog.sources.values()]
          .filter(({ home }) => news.some(({ teamDirectory }) => teamDirectory === home))
          .map(async (source) => {
            const feed = this.#feedOf(source, instance);
            await feed.catchUp(subscriber.cluster);
            return feed.checkout.tree !== checkouts.get(source.home)?.tree;
          });
        return (await Promise.all(moved)).includes(true);
      },
      follow: ({ catalog, checkouts }) => {
        if (stopping.aborted) return;
        const fetched = [...catalog.sources.values()]
          .filter(({ home }) => checkouts.has(home))
          .map((source) => ({ feed: this.#feedOf(source, instance), read: checkouts.get(source.home) }));
        followOnly(new Set(fetched.map(({ feed }) => feed)));
        if (fetched.some(({ feed, read }) => shown(feed.checkout) !== read)) subscriber.onChange();
      },
    };
  }

  #feedOf(source: WantedSource, instance: string): Feed {
    const key = fetchKeyOf(source, instance);
    const known = this.#feeds.get(key);
    if (known) return known;
    const clone = new TeamClone(source, this.platform, join(this.directory, String(++this.#clonesMade)));
    const feed = new Feed(source.repo, clone, {
      pollMs: this.pollMs,
      inTurn: (work) => inSlotFor(TURN_MS, this.#turns, work),
    });
    this.#feeds.set(key, feed);
    return feed;
  }

  async #close(isDue: (feed: Feed) => boolean): Promise<void> {
    const due = [...this.#feeds].filter(([, feed]) => isDue(feed));
    for (const [key] of due) this.#feeds.delete(key);
    await Promise.all(due.map(([, feed]) => feed.close()));
  }
}

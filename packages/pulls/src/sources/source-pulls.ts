import type { CatalogReader } from '@tenantry/catalog';
import type { Forge } from '@tenantry/forge';
import type { Repository } from '@tenantry/git';
import { compareText, memoized, messageOf, sourceOfUnit, type TeamSource, type Tree } from '@tenantry/model';
import type { Checkout, Snapshot, SyncOutcome } from '@tenantry/pipeline';
import { inSlotFor } from '@tenantry/service';
import pLimit, { type LimitFunction } from 'p-limit';
import type { PullContext } from '../context.ts';
import type { ListedInstance } from '../instances.ts';
import { Previewer, type PreviewTools } from '../previewer.ts';
import type { PullEntry } from '../pull-board.ts';
import { type InstancePulls, PullRequests } from '../pull-requests.ts';
import { RestingForge } from './resting-forge.ts';
import { nameOnForgeOf, SourceOrigin } from './source-origin.ts';

/** A preview that takes longer makes room for another team's, and goes on. */
const LONGEST_TURN_MS = 5000;

export interface SourceForge {
  forge: Forge;
  /** A clone whose token may push. */
  pushClone: () => Promise<Repository>;
}

export interface SourceContext extends Pick<PullContext, 'reader' | 'pollMs' | 'publicUrl' | 'log' | 'stopping'> {
  /** The service's instances, whichever repositories they follow. */
  listed: () => readonly ListedInstance[];
  /** Gives the reason if there can be no pull requests. */
  connect: (source: TeamSource, checkout: Checkout, signal: AbortSignal) => Promise<SourceForge | string>;
}

/** An instance that this process leads, as it stands. */
export interface Led {
  name: string;
  tools: PreviewTools;
  onConfirmation: () => void;
  tip: Snapshot;
  pass?: SyncOutcome & { snapshot: Snapshot };
}

interface Member {
  commit: string;
  pulls?: InstancePulls;
  /** The units of the last pass. */
  ids: ReadonlySet<string>;
}

/** The pull requests of one branch of a team's own repository. They begin with its first turn, or its first news. */
export class SourcePulls {
  readonly name: string;
  /** When it last had its turn. */
  visitedAt = 0;
  readonly #members = new Map<Led, Member>();
  readonly #origin: SourceOrigin;
  readonly #context: SourceContext;
  readonly #ending = new AbortController();
  /** So it takes only one of the places that all teams share. */
  readonly #oneAtATime = pLimit(1);
  #connection: (SourceForge & { resting: RestingForge }) | 'connecting' | 'failed' | 'off' = 'connecting';
  #started: { pulls: PullRequests; running: Promise<void> } | undefined;
  #isWanted = false;

  constructor(
    key: string,
    readonly source: TeamSource,
    readonly checkout: Checkout & { repository: Repository },
    context: SourceContext,
    private readonly previews: LimitFunction,
  ) {
    this.name = nameOnForgeOf(source.repo);
    this.#origin = new SourceOrigin(this.name, key, checkout.repository, () => this.#leftOut());
    const stopping = AbortSignal.any([context.stopping, this.#ending.signal]);
    this.#context = { ...context, stopping, log: context.log.child({ repository: this.name }) };
    void this.#connect();
  }

  get forge(): Forge | undefined {
    return typeof this.#connection === 'string' ? undefined : this.#connection.forge;
  }

  get isStarted(): boolean {
    return this.#started !== undefined;
  }

  get wantsTurns(): boolean {
    const connection = this.#connection;
    if (this.checkout.branch === undefined) return false;
    return typeof connection === 'string' ? connection === 'failed' : !connection.resting.isAwake;
  }

  takeTurn(): void {
    this.visitedAt = Date.now();
    this.#start();
    if (typeof this.#connection !== 'string') this.#connection.resting.allowOneLook();
    this.#started?.pulls.wake();
  }

  /** A webhook has come. */
  hint(): void {
    this.#stir();
    this.#started?.pulls.hint();
  }

  /** The instance's tip has this repository. */
  tipChanged(led: Led): void {
    const commit = this.#origin.treeIn(led.tip).revision;
    const known = this.#members.get(led);
    if (known && known.commit !== commit) this.#stir();
    const member = Object.assign(known ?? { ids: new Set<string>() }, { commit });
    this.#members.set(led, member);
    if (known) known.pulls?.tipChanged(led.tip, false);
    else this.#join(led, member);
  }

  passEnded(led: Led): void {
    const member = this.#members.get(led);
    if (!member?.pulls || !led.pass) return;
    const pass = this.#origin.passIn(led.pass, led.tools.live.view, (id) => member.ids.has(id));
    member.ids = new Set(pass.result.units.map(({ id }) => id));
    member.pulls.passEnded(pass);
  }

  leave(led: Led): void {
    const member = this.#members.get(led);
    this.#members.delete(led);
    member?.pulls?.leave();
  }

  scannedIn(led: Led, commits: readonly string[]): Promise<void>[] {
    const member = this.#members.get(led);
    return member?.pulls && commits.includes(member.commit) ? [member.pulls.scanned()] : [];
  }

  /** Whatever its forge says, only of the units that this repository has applied. */
  confirmationsIn(led: Led): [string, string[]][] {
    const sources = this.#origin.sourcesIn(led.tip);
    const isOwn = (id: string): boolean =>
      sources.some((source) => source === sourceOfUnit(led.tip.catalog, id, led.tools.live.view.records.get(id)));
    return Array.from(this.#members.get(led)?.pulls?.confirmations() ?? [], ([commit, ids]) => [
      commit,
      ids.filter(isOwn),
    ]);
  }

  openIn(led: Led): PullEntry[] {
    return this.#members.get(led)?.pulls?.board.open.map((entry) => this.#named(entry, led)) ?? [];
  }

  find(led: Led, number: number): PullEntry | undefined {
    const entry = this.#members.get(led)?.pulls?.board.find(number);
    return entry && this.#named(entry, led);
  }

  async stop(): Promise<void> {
    this.#ending.abort();
    await this.#started?.running;
  }

  /** The platform's files tell which instances follow this branch, also of one whose cluster is down. */
  async #leftOut(): Promise<string[]> {
    const { listed, reader } = this.#context;
    const { repository, branch } = this.checkout;
    const members = [...this.#members.keys()];
    const tree = members[0]?.tip.tree;
    if (!tree) return [];
    const names: string[] = [];
    for (const { name, path } of listed()) {
      if (members.some((led) => led.name === name)) continue;
      for (const source of await sourcesAt(reader, tree, path)) {
        if (nameOnForgeOf(source.repo) !== this.name || (source.tag ?? source.commit) !== undefined) continue;
        if ((source.branch ?? (await repository.defaultBranch())) === branch) names.push(name);
      }
    }
    return [...new Set(names)];
  }

  #named(entry: PullEntry, { tip }: Led): PullEntry {
    const teams = new Set(this.#origin.sourcesIn(tip).map(({ team }) => team));
    return namedEntry(entry, this.name, [...teams].join());
  }

  #stir(): void {
    this.#start();
    if (typeof this.#connection !== 'string') this.#connection.resting.stir();
  }

  async #connect(): Promise<void> {
    const { connect, pollMs, log, stopping } = this.#context;
    this.#connection = 'connecting';
    try {
      const found = await connect(this.source, this.checkout, stopping);
      if (typeof found === 'string') {
        this.#connection = 'off';
        if (this.checkout.branch !== undefined) log.info({ reason: found }, "a team's pull requests are off");
        return;
      }
      const resting = new RestingForge(found.forge, pollMs, () => this.#started?.pulls.wake());
      this.#connection = { ...found, resting };
      if (this.#isWanted) this.#start();
    } catch (error) {
      this.#connection = 'failed';
      if (!stopping.aborted) log.warn({ error: messageOf(error) }, "cannot reach a team's forge");
    }
  }

  #start(): void {
    const [connection, { repository, branch }] = [this.#connection, this.checkout];
    if (this.#started ?? (branch === undefined || this.#context.stopping.aborted)) return;
    this.#isWanted = true;
    if (connection === 'failed') void this.#connect();
    if (typeof connection === 'string') return;
    const pulls = new PullRequests({
      context: {
        ...this.#context,
        forge: connection.resting.forge,
        repository,
        origin: this.#origin,
        branch,
        allBelow: undefined,
        // The platform's owners are not to be paged for a team's forge. It is logged.
        countError: () => undefined,
      },
      listed: () =>
        Array.from(this.#members.keys(), ({ name, tip }) => ({ name, path: tip.path, failure: undefined })).sort(
          (left, right) => compareText(left.name, right.name),
        ),
      pushClone: connection.pushClone,
      intervalMs: () => connection.resting.intervalMs,
    });
    this.#started = { pulls, running: pulls.run() };
    for (const [led, member] of this.#members) this.#join(led, member);
  }

  #join(led: Led, member: Member): void {
    const { name, tools, onConfirmation } = led;
    const previewer = new Previewer(this.#origin, tools);
    member.pulls = this.#started?.pulls.join(name, {
      view: tools.live.view,
      onConfirmation,
      previewer: {
        preview: (...args) =>
          this.#oneAtATime(() => inSlotFor(LONGEST_TURN_MS, this.previews, () => previewer.preview(...args))),
      },
      // It gives way, but nothing else waits for a team's forge.
      priorityGate: { claim: () => () => undefined, giveWay: tools.priorityGate.giveWay },
    });
    member.pulls?.tipChanged(led.tip, false);
    this.passEnded(led);
  }
}

/** By the directory of each instance. */
const readIn = memoized<[Tree], Map<string, TeamSource[]>>(() => new Map());

/** An instance's `Source`s. None of their repositories is fetched. */
async function sourcesAt(reader: CatalogReader, tree: Tree, path: string): Promise<TeamSource[]> {
  const sources = readIn(tree).get(path) ?? [...(await reader.read(tree, path)).sources.values()];
  readIn(tree).set(path, sources);
  return sources;
}

/** One that has had no preview yet is as much its team's. */
const namedEntry = memoized((entry: PullEntry, repository: string, teams: string): PullEntry => ({
  ...entry,
  summary: { ...entry.summary, repository },
  tenants: teams.includes(',') && entry.tenants ? entry.tenants : teams.split(','),
}));

import { readInstances } from '@tenantry/apply';
import { Candidate, type Cluster, type HeldLease, readClusterId } from '@tenantry/kube';
import { UnreachableError, UsageError } from '@tenantry/model';
import { TargetGuard } from '@tenantry/pipeline';
import { LoggedBackoff, outlasts, pause, type Problems, type ServiceContext, whenAborted } from '@tenantry/service';
import { Gauge } from 'prom-client';
import { Revocations } from '../dashboard/revocations.ts';
import { lead, type LeaderContext, type Shared } from '../lead.ts';
import { Election } from '../leader/election.ts';
import type { Term } from '../leader/term.ts';
import { Notifier } from '../notify/notifier.ts';
import { openClusterOf, openLeaderCluster } from '../term-context.ts';
import type { Roster } from './roster.ts';
import { Scope } from './scope.ts';

const SHORTEST_LEASE_TIMEOUT_MS = 5000;
/** How long a stop waits for a start that is under way, which may have won the Lease. */
const WAIT_FOR_START_MS = 5000;
/** Prometheus gives every series a label `instance` of its own. */
const LABEL = 'instance_name';

/** What a member asks of the others. */
export interface Siblings {
  /** The process's, in every Lease. */
  identity: string;
  roster(): Roster;
  /** The process's own, which every instance suffers from. */
  problems: Problems;
  wantsLeases(): boolean;
  /** It has learnt who has its Lease, or has begun to lead. */
  leasesChanged(): void;
  /** Another instance that this process leads in that cluster. */
  occupantOf(clusterId: string): string | undefined;
}

/** One instance of a service: its cluster, its Lease, and all that its leader does. It waits for no other. */
export class Member {
  readonly notifier: Notifier;
  /** Its directory, once that is certain. */
  path: string | undefined;
  /** Its cluster answered when it was last asked for the Lease. */
  reachable = false;
  /** Who else has the Lease. */
  holder: { identity: string; isAlive: boolean } | undefined;
  signedOut: Revocations | undefined;
  readonly #scope: Scope;
  readonly #left = new AbortController();
  readonly #warnings = new Set<Problems>();
  readonly #backoff: LoggedBackoff;
  #election: Election | undefined;
  #leading: { term: Term; clusterId?: string } | undefined;
  #running: Promise<void> | undefined;

  constructor(
    readonly name: string,
    service: ServiceContext,
    private readonly shared: Shared,
    private readonly siblings: Siblings,
    private readonly confirmTarget: boolean | undefined,
  ) {
    this.#scope = new Scope({ ...service, log: service.log.child({ instance: name }) });
    const { log } = this.#scope.context;
    this.#backoff = new LoggedBackoff('start the instance', log, () => undefined);
    this.notifier = new Notifier(this.#scope.context, shared.options);
    const ready: Gauge = new Gauge({
      name: 'tenantry_instance_ready',
      help: '1 while nothing keeps this instance from being synced, or another watcher leads it.',
      labelNames: [LABEL],
      registers: [this.#scope.context.metrics],
      collect: () => ready.set({ [LABEL]: name }, Number(this.problems().length === 0)),
    });
    this.#scope.showMetrics(shared.options.all ? { [LABEL]: name } : {});
    this.notifier.start({ problems: () => this.troubles(), isStandby: () => this.remark() !== undefined });
  }

  /** Set while this process has its Lease. */
  get leading(): { term: Term; clusterId?: string } | undefined {
    return this.#leading?.term.revoked.aborted ? undefined : this.#leading;
  }

  /** Why its last try to lead has failed. */
  get failure(): string | undefined {
    return this.#election ? this.#election.failures()[0] : this.#backoff.problems()[0];
  }

  /** Rejects if the first try fails. */
  async start(): Promise<void> {
    const attempt = this.#attempt();
    await attempt.started.catch(async (error: unknown) => {
      await attempt.scope.close();
      throw error;
    });
    this.#running = this.#run(attempt);
  }

  /** Tries for as long as it takes, once `after` is over. */
  keepTrying(after: Promise<void> | undefined): void {
    this.#running = (async () => {
      await after;
      if (!this.#left.signal.aborted) await this.#run(this.#attempt());
    })();
  }

  /** It takes no further commit from this moment. Nothing in its cluster is deleted but the Lease. */
  async stop(): Promise<void> {
    this.#left.abort();
    await this.#running;
    await this.#scope.close();
  }

  /** What keeps it from being ready. */
  problems(): string[] {
    const failed = this.#backoff.problems();
    return this.#election?.problems() ?? (failed.length > 0 ? failed : ['starting']);
  }

  /** With what people are told of, though it is ready. */
  troubles(): string[] {
    return [...this.problems(), ...this.siblings.problems(), ...[...this.#warnings].flatMap((each) => each())];
  }

  remark(): string | undefined {
    return this.#election?.remark();
  }

  async #run(first: Attempt): Promise<void> {
    const { signal } = this.#left;
    const hasLeft = (): boolean => signal.aborted;
    for (let attempt = first; ; attempt = this.#attempt()) {
      const { scope, started, withdrawn } = attempt;
      let delay = 0;
      const over = new AbortController();
      try {
        const leaving = whenAborted(AbortSignal.any([signal, over.signal]));
        await Promise.race([started, leaving.then(() => outlasts(started, WAIT_FOR_START_MS))]);
        this.#backoff.succeeded();
        await whenAborted(AbortSignal.any([signal, withdrawn]));
      } catch (error) {
        if (error instanceof UnreachableError || !this.path) this.reachable = false;
        if (!hasLeft()) delay = this.#backoff.failed(error);
      }
      over.abort();
      await scope.close();
      [this.#election, this.holder] = [undefined, undefined];
      await pause(delay, signal);
      if (hasLeft()) return;
    }
  }

  #attempt(): Attempt {
    const scope = new Scope(this.#scope.context);
    const withdrawn = new AbortController();
    scope.showMetrics();
    return { scope, withdrawn: withdrawn.signal, started: this.#connect(scope.context, () => withdrawn.abort()) };
  }

  /** Opens what a standby has too: the Lease and the sign-outs. */
  async #connect(service: ServiceContext, onWithdrawn: () => void): Promise<void> {
    const { name, shared, siblings, confirmTarget } = this;
    const { log, onStop } = service;
    const { options } = shared;
    const { leaseMs } = options;
    // With a connection of its own, a renewal never waits behind a sync's requests.
    const cluster = await openClusterOf(name, service, options, {
      timeoutMs: Math.max(leaseMs / 3, SHORTEST_LEASE_TIMEOUT_MS),
      onChosen: (choice) => log.info(choice, 'using the cluster'),
      onWithdrawn,
    });
    onStop(() => cluster.close());

    const { tip } = siblings.roster();
    const path = await this.#choosePath(cluster);
    const context = this.#leaderContext(path);
    // Before the Lease, so that a watcher at the wrong cluster does not keep the right one from leading.
    if (tip !== undefined) {
      const { source } = context;
      await new TargetGuard(cluster, name, { confirmTarget, follows: source }).check(await source.at(tip));
    }
    this.path = path;

    const signedOut = new Revocations(cluster.client);
    if (options.dashboardToken !== undefined)
      await signedOut.follow(({ message }) => log.warn({ error: message }, 'cannot follow sign-outs'));
    this.signedOut = signedOut;

    const candidate = new Candidate(cluster, `leader-${name}`, leaseMs / 1000, siblings.identity);
    const election = new Election(service, {
      candidate: {
        identity: candidate.identity,
        get holder() {
          return candidate.holder;
        },
        acquire: () => this.#acquire(candidate),
      },
      leaseMs,
      lead: (term) => this.#lead(term, cluster, context, onWithdrawn),
    });
    await election.start();
    this.#election = election;
  }

  #leaderContext(path: string): LeaderContext {
    const { shared, notifier, confirmTarget } = this;
    const context: LeaderContext = {
      ...shared,
      options: { ...shared.options, path, confirmTarget },
      source: shared.source.of(path, async (commits) => (await context.pulls?.confirmations(commits)) ?? new Map()),
      notifier,
      warnings: this.#warnings,
      left: this.#left.signal,
    };
    return context;
  }

  /** Of several directories with its name, only the one that the cluster is applied from counts. */
  async #choosePath({ client }: Cluster): Promise<string> {
    const paths = this.siblings.roster().instances.flatMap(({ name, path }) => (name === this.name ? path : []));
    const bound = paths.length > 1 ? (await readInstances(client)).get(this.name)?.source?.path : undefined;
    const path = paths.length > 1 ? paths.find((each) => each === bound) : (paths[0] ?? this.path);
    if (path === undefined) throw new UsageError(`${paths.join(' and ')} have the same name; give each its own`);
    return path;
  }

  async #acquire(candidate: Candidate): Promise<HeldLease | undefined> {
    const noteHolder = (): void => {
      const { holder: identity, isHolderAlive: isAlive } = candidate;
      this.holder = identity === undefined ? undefined : { identity, isAlive };
    };
    try {
      const lease = await candidate.acquire(() => {
        noteHolder();
        return this.siblings.wantsLeases();
      });
      noteHolder();
      this.reachable = true;
      return lease;
    } catch (error) {
      [this.holder, this.reachable] = [undefined, false];
      throw error;
    } finally {
      this.siblings.leasesChanged();
    }
  }

  async #lead(term: Term, leased: Cluster, context: LeaderContext, onWithdrawn: () => void): Promise<Problems> {
    const { name: instance, siblings } = this;
    const leading: { term: Term; clusterId?: string } = (this.#leading = { term });
    siblings.leasesChanged();
    const cluster = await openLeaderCluster(term, instance, { ...context.options, onWithdrawn });
    if (cluster.client.server !== leased.client.server) {
      onWithdrawn();
      throw new UnreachableError(`its kubeconfig now names another server than ${leased.client.server}`);
    }

    // Two that are new to a cluster would each find it free of the other.
    const clusterId = await readClusterId(cluster);
    const occupant = siblings.occupantOf(clusterId);
    if (occupant !== undefined && !this.confirmTarget && !(await readInstances(cluster.client)).has(instance)) {
      throw new UsageError(
        `this is also the cluster of "${occupant}"; check the context or Secret, or pass --confirm-target if the two share a cluster`,
      );
    }
    leading.clusterId = clusterId;
    return lead(term, { instance, cluster, clusterId }, context);
  }
}

interface Attempt {
  scope: Scope;
  started: Promise<void>;
  /** Its cluster has to be looked up anew. */
  withdrawn: AbortSignal;
}

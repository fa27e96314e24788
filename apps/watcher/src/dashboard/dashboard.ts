import type { Readable } from 'node:stream';
import { API_PATHS, type Instances, type PullInstances, type PullKey, type Session } from '@tenantry/api';
import type { Repository } from '@tenantry/git';
import { areSame, messageOf, redact } from '@tenantry/model';
import type { ServiceContext } from '@tenantry/service';
import type { FastifyPluginCallback } from 'fastify';
import { apiRoutes } from './api-routes.ts';
import { Events } from './events.ts';
import { type AccessOptions, Gate, type Visitor } from './gate.ts';
import { inRolloutOrder, instancesOf, type Standing } from './instances.ts';
import { LedInstance, problemsFor } from './led-instance.ts';
import { type ForgePages, isHomeOfSource, Links } from './links.ts';
import { LiveObjects } from './live-objects.ts';
import { monitoringGuard } from './monitoring-guard.ts';
import type { Overview } from './overview.ts';
import { Refusal } from './refusal.ts';
import type { Revocations } from './revocations.ts';
import { tenantsOf } from './team-overview.ts';

const SEES_ALL: Visitor = { via: 'loopback' };

/** One instance, as its process sees it whether it leads or not. */
interface Member {
  name: string;
  path: string | undefined;
  reachable: boolean;
  troubles(): string[];
  /** Set while another watcher leads. */
  remark(): string | undefined;
  /** Those that its cluster has, once it has been read. */
  signedOut: Pick<Revocations, 'has' | 'revoke'> | undefined;
}

interface ProcessState {
  readonly all: readonly Member[];
  readonly faults: readonly string[];
  /** The watcher that leads in this one's place. */
  readonly peer: string | undefined;
}

/** The API of one process. Its routes are served from the start, and have answers for the instances that it leads. */
export class Dashboard {
  readonly routes: FastifyPluginCallback[];
  readonly #gate: Gate;
  readonly #led = new Map<string, LedInstance>();
  readonly #eventsOfAll = new Events(() => this.#editionOfAll());
  #started: ({ state: ProcessState } & Pick<ServiceContext, 'log' | 'secrets'>) | undefined;
  #edition: unknown[] = [];

  constructor(options: AccessOptions) {
    this.#gate = new Gate(options);
    const api = apiRoutes({
      gate: this.#gate,
      signedOut: () => this.#signedOut(),
      session: (visitor) => this.#session(visitor),
      instances: (visitor) => this.#instances(visitor),
      pullInstances: (visitor, key) => this.#pullInstances(visitor, key),
      answers: (visitor, instance) => this.#leading(visitor, instance).answersFor(visitor),
      events: (visitor, instance) => this.#events(visitor, instance),
      onError: (error) => this.#started?.log.error({ error: messageOf(error) }, 'cannot answer the dashboard'),
    });
    this.routes = [monitoringGuard(this.#gate), api];
  }

  start({ log, secrets }: Pick<ServiceContext, 'log' | 'secrets'>, state: ProcessState): void {
    this.#started = { state, log, secrets };
    if (this.#gate.closed) log.warn({ reason: this.#gate.closed }, 'the dashboard lets nobody in');
  }

  /** Answers from the overview until the signal aborts. */
  show(
    overview: Overview,
    { repository, forge }: { repository: Repository; forge: ForgePages | undefined },
    signal: AbortSignal,
  ): void {
    if (signal.aborted) return;
    const { instance, reconciler } = overview.options;
    const live = new LiveObjects(overview.view.cluster, reconciler.isIntact);
    const links = new Links({ repository, forge }, (home) => {
      const { followed } = overview;
      if (!isHomeOfSource(home, followed)) return undefined;
      return { repository: followed?.checkouts.get(home)?.repository, forge: overview.options.teams.forgeOf(home) };
    });
    const sources = { overview, repository, live, links };
    const led = new LedInstance(sources, () =>
      this.#problemsOf(this.#started?.state.all.find(({ name }) => name === instance)),
    );
    this.#led.set(instance, led);
    signal.addEventListener(
      'abort',
      () => {
        if (this.#led.get(instance) === led) this.#led.delete(instance);
        led.events.endAll();
        if (this.#led.size === 0) this.#eventsOfAll.endAll();
      },
      { once: true },
    );
  }

  #state(): ProcessState {
    if (!this.#started) throw new Refusal('unavailable', 'Tenantry is starting');
    return this.#started.state;
  }

  #problemsOf(member: Member | undefined): string[] {
    return [...new Set(member?.troubles())].map((problem) => redact(problem, this.#started?.secrets ?? []));
  }

  #session({ via, user, groups }: Visitor): Session {
    return { via, user, tenants: groups && this.#tenantsOf(groups) };
  }

  #tenantsOf(groups: readonly string[]): string[] {
    return [...new Set([...this.#led.values()].flatMap(({ overview }) => tenantsOf(overview, groups)))].sort();
  }

  /** Before anything else is said: an identity provider may sign in anyone at all. */
  #refuseStrangers({ groups }: Visitor): void {
    if (!groups || this.#tenantsOf(groups).length > 0) return;
    if (this.#state().all.some(({ name }) => !this.#led.get(name)?.overview.followed))
      throw new Refusal('unavailable', 'this watcher does not lead a cluster that has a tenant of your groups');
    const cause = groups.length > 0 ? 'none of your groups belongs to a tenant' : 'the proxy names no group of yours';
    throw new Refusal('forbidden', `${cause}; ask the platform's owners to add you to your tenant's group`);
  }

  #leading(visitor: Visitor, instance: string | undefined): LedInstance {
    this.#refuseStrangers(visitor);
    const { all } = this.#state();
    if (instance === undefined && all.length > 1)
      throw new Refusal('bad-request', `this service has several instances; name one, as in ?instance=${all[0]?.name}`);
    const member = all.find(({ name }) => name === (instance ?? name));
    if (!member) throw new Refusal('not-found', `there is no such instance; ${API_PATHS.instances} lists them`);
    const led = this.#led.get(member.name);
    if (led) return led;
    const standby = member.remark();
    if (standby) throw new Refusal('standby', `${standby}, and only the leader has the dashboard`);
    const problems = problemsFor(visitor, this.#problemsOf(member));
    throw new Refusal('unavailable', ['this watcher does not lead now', ...problems].join('; '));
  }

  /** For the routes that cover all instances. */
  #refuseUnlessLeading(visitor: Visitor): void {
    this.#refuseStrangers(visitor);
    const { peer } = this.#state();
    if (peer) throw new Refusal('standby', `standby: ${peer} leads, and only the leader has the dashboard`);
  }

  /** From memory alone. */
  async #instances(visitor: Visitor): Promise<Instances> {
    this.#refuseUnlessLeading(visitor);
    const all = this.#standings(visitor).map(async (each) => ({
      ...each,
      brief: await this.#led.get(each.name)?.answersFor(visitor).brief(),
    }));
    return instancesOf(await Promise.all(all), visitor.groups ? [] : this.#state().faults);
  }

  #pullInstances(visitor: Visitor, key: PullKey): PullInstances {
    this.#refuseUnlessLeading(visitor);
    const instances = this.#standings(visitor).map(({ name }) => {
      try {
        return { name, ...this.#leading(visitor, name).answersFor(visitor).pullInBrief(key) };
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        return { name, unitCount: 0, problem: error.message };
      }
    });
    return { instances };
  }

  #standings(visitor: Visitor): (Standing & { after: string[] })[] {
    const standings = this.#state().all.map((member): Standing => {
      const { name, path, reachable } = member;
      const remark = member.remark();
      const leader = this.#led.has(name) ? 'self' : remark ? 'other' : 'none';
      const problems = [problemsFor(visitor, this.#problemsOf(member)), remark ?? []].flat();
      return { name, path, reachable, leader, problems };
    });
    return inRolloutOrder(standings, (name) => this.#led.get(name)?.overview);
  }

  #events(visitor: Visitor, instance: string | undefined): Readable {
    const { user = '', groups } = visitor;
    if (instance === undefined && this.#state().all.length !== 1) {
      this.#refuseUnlessLeading(visitor);
      return this.#eventsOfAll.open(groups && { user, parts: () => this.#partsOfAll(visitor) });
    }
    const led = this.#leading(visitor, instance);
    return led.events.open(groups && { user, parts: () => [led.answersFor(visitor).edition()] });
  }

  #partsOfAll(visitor: Visitor): unknown[] {
    const editions = Array.from(this.#led.values(), (led) => led.answersFor(visitor).edition());
    return [JSON.stringify(this.#standings(visitor)), ...editions];
  }

  #editionOfAll(): unknown {
    const parts = [...this.#state().faults, ...this.#partsOfAll(SEES_ALL)];
    if (!areSame(parts, this.#edition)) this.#edition = parts;
    return this.#edition;
  }

  /** A sign-out is kept in every cluster that answers, so that it outlasts any one of them. */
  #signedOut(): Pick<Revocations, 'has' | 'revoke'> {
    const lists = this.#state().all.flatMap(({ signedOut }) => signedOut ?? []);
    if (lists.length === 0)
      throw new Refusal('unavailable', 'no cluster has been reached yet, so no session can be checked');
    return {
      has: (id) => lists.some((list) => list.has(id)),
      revoke: (id, seconds) =>
        Promise.any(lists.map((list) => list.revoke(id, seconds))).catch((error: unknown) => {
          throw error instanceof AggregateError ? error.errors[0] : error;
        }),
    };
  }
}

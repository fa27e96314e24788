import { API_PATHS, type Instances, type PullInstances } from '@tenantry/api';
import type { Repository } from '@tenantry/git';
import type { Revocations } from '@tenantry/kube';
import { messageOf, redact } from '@tenantry/model';
import type { ServiceContext } from '@tenantry/service';
import type { FastifyPluginCallback } from 'fastify';
import { Answers } from './answers.ts';
import { apiRoutes } from './api-routes.ts';
import { Events } from './events.ts';
import { type AccessOptions, Gate } from './gate.ts';
import { inRolloutOrder, instancesOf, type Standing } from './instances.ts';
import { type ForgePages, Links } from './links.ts';
import { LiveObjects } from './live-objects.ts';
import type { Overview } from './overview.ts';
import { Refusal } from './refusal.ts';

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
  readonly route: FastifyPluginCallback;
  readonly #gate: Gate;
  readonly #answers = new Map<string, Answers>();
  readonly #eventsOfAll = new Events(() => this.#editionOfAll());
  #started: ({ state: ProcessState } & Pick<ServiceContext, 'log' | 'secrets'>) | undefined;
  #edition: unknown[] = [];

  constructor(options: AccessOptions) {
    this.#gate = new Gate(options);
    this.route = apiRoutes({
      gate: this.#gate,
      signedOut: () => this.#signedOut(),
      instances: () => this.#instances(),
      pullInstances: (number) => this.#pullInstances(number),
      answers: (instance) => this.#leading(instance),
      events: (instance) =>
        instance === undefined && this.#state().all.length !== 1 ? this.#allEvents() : this.#leading(instance).events,
      onError: (error) => this.#started?.log.error({ error: messageOf(error) }, 'cannot answer the dashboard'),
    });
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
    const sources = { overview, repository, live, links: new Links(repository, forge) };
    const answers = new Answers(sources, () =>
      this.#problemsOf(this.#started?.state.all.find(({ name }) => name === instance)),
    );
    this.#answers.set(instance, answers);
    signal.addEventListener('abort', () => {
      if (this.#answers.get(instance) === answers) this.#answers.delete(instance);
      answers.events.endAll();
      if (this.#answers.size === 0) this.#eventsOfAll.endAll();
    });
  }

  #state(): ProcessState {
    if (!this.#started) throw new Refusal('unavailable', 'Tenantry is starting');
    return this.#started.state;
  }

  #problemsOf(member: Member | undefined): string[] {
    return [...new Set(member?.troubles())].map((problem) => redact(problem, this.#started?.secrets ?? []));
  }

  #leading(instance: string | undefined): Answers {
    const { all } = this.#state();
    if (instance === undefined && all.length > 1)
      throw new Refusal('bad-request', `this service has several instances; name one, as in ?instance=${all[0]?.name}`);
    const member = all.find(({ name }) => name === (instance ?? name));
    if (!member) throw new Refusal('not-found', `there is no such instance; ${API_PATHS.instances} lists them`);
    const answers = this.#answers.get(member.name);
    if (answers) return answers;
    const standby = member.remark();
    if (standby) throw new Refusal('standby', `${standby}, and only the leader has the dashboard`);
    throw new Refusal('unavailable', ['this watcher does not lead now', ...this.#problemsOf(member)].join('; '));
  }

  #refuseOnStandby(): void {
    const { peer } = this.#state();
    if (peer) throw new Refusal('standby', `standby: ${peer} leads, and only the leader has the dashboard`);
  }

  /** From memory alone. */
  async #instances(): Promise<Instances> {
    this.#refuseOnStandby();
    const all = this.#standings().map(async (each) => ({
      ...each,
      brief: await this.#answers.get(each.name)?.brief(),
    }));
    return instancesOf(await Promise.all(all), this.#state().faults);
  }

  #pullInstances(number: number): PullInstances {
    this.#refuseOnStandby();
    const instances = this.#standings().map(({ name }) => {
      try {
        return { name, ...this.#leading(name).pullInBrief(number) };
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        return { name, unitCount: 0, problem: error.message };
      }
    });
    return { instances };
  }

  #standings(): (Standing & { after: string[] })[] {
    const standings = this.#state().all.map((member): Standing => {
      const { name, path, reachable } = member;
      const remark = member.remark();
      const leader = this.#answers.has(name) ? 'self' : remark ? 'other' : 'none';
      return { name, path, reachable, leader, problems: [this.#problemsOf(member), remark ?? []].flat() };
    });
    return inRolloutOrder(standings, (name) => this.#answers.get(name)?.sources.overview);
  }

  #allEvents(): Events {
    this.#refuseOnStandby();
    return this.#eventsOfAll;
  }

  #editionOfAll(): unknown {
    const editions = Array.from(this.#answers.values(), (answers) => answers.edition());
    const parts = [JSON.stringify([this.#standings(), this.#state().faults]), ...editions];
    if (parts.length !== this.#edition.length || parts.some((part, index) => part !== this.#edition[index]))
      this.#edition = parts;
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

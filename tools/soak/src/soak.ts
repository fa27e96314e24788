import { setTimeout as sleep } from 'node:timers/promises';
import { checkObjects, Survivors } from './checks/cluster.ts';
import { checkEdge } from './checks/edge.ts';
import { checkPulls, checkReadiness, checkStatusBranch } from './checks/reports.ts';
import { beginRollout, checkSoak } from './checks/rollout.ts';
import { FAULTS } from './faults/all.ts';
import type { Fault } from './faults/fault.ts';
import { ROLLOUT } from './model.ts';
import { patiently } from './patience.ts';
import { Random } from './random.ts';
import { Stream } from './stream.ts';
import { createWorld, type World } from './world.ts';

const LOG_TAIL_LINES = 40;
const CHECK_PAUSE_MS = 400;

export interface SoakOptions {
  seed: number;
  /** The most that an outage goes on after it has been felt. */
  longestOutageMs: number;
  /** Adds a second cluster. */
  fleet?: boolean;
}

/** The service under a stream of commits, in rounds of faults. After each round it has to recover unaided. */
export class Soak {
  readonly survivors: Survivors;
  readonly #stream: Stream;
  #round = 0;

  static async start(options: SoakOptions): Promise<Soak> {
    const soak = new Soak(
      await createWorld([ROLLOUT.bait, ...FAULTS.map(({ needs }) => needs[0])], options.fleet ?? false),
      options,
    );
    await soak.#explained('the first sync', () => soak.#recovered());
    return soak;
  }

  private constructor(
    readonly world: World,
    private readonly options: SoakOptions,
  ) {
    this.survivors = new Survivors(world);
    this.#stream = new Stream(world.history, world.team, new Random(`${options.seed} commits`));
  }

  /** The faults strike side by side. Gives the milliseconds from the end of the last until all was well again. */
  playRound(faults: readonly Fault[]): Promise<number> {
    this.#round++;
    return this.#explained(faults.map(({ name }) => name).join(' + '), async () => {
      await beginRollout(this.world);
      await Promise.all([this.#stream.playRound(), ...faults.map((fault) => this.#strike(fault))]);
      const over = Date.now();
      await this.#recovered();
      await checkSoak(this.world);
      return Date.now() - over;
    });
  }

  async #strike(fault: Fault): Promise<void> {
    const random = new Random(`${this.options.seed} ${this.#round} ${fault.name}`);
    // Half of the outages are brief.
    const linger = (): Promise<void> => sleep(random.below(2) * random.below(this.options.longestOutageMs + 1));
    await fault.strike({ world: this.world, bait: fault.needs[0], random, linger }).catch((cause: unknown) => {
      throw new Error(`while "${fault.name}" struck: ${String(cause)}`, { cause });
    });
  }

  async #recovered(): Promise<void> {
    const { world } = this;
    const crash = await patiently(async () => {
      // Checks without a pause would keep a busy Gitea from the service.
      await sleep(CHECK_PAUSE_MS);
      const crashed = [...world.members].find((member) => member.crash);
      if (crashed) return crashed.crash;
      for (const check of [checkReadiness, checkObjects, checkEdge, checkStatusBranch, checkPulls]) await check(world);
      return undefined;
    });
    if (crash) throw new Error(crash);
    await this.survivors.check();
    // The proxies remember every request.
    for (const { api } of world.members) api.reset();
  }

  async #explained<Value>(what: string, work: () => Promise<Value>): Promise<Value> {
    try {
      return await work();
    } catch (cause) {
      const tails = Array.from(this.world.members, ({ role, log, crash }) =>
        [`--- ${crash ?? role}`, ...log.slice(-LOG_TAIL_LINES)].join('\n'),
      );
      const where = `seed ${this.options.seed}, round ${this.#round} (${what})`;
      throw new Error([`${where}: ${String(cause)}`, ...tails].join('\n\n'), { cause });
    }
  }
}

import type { PullInInstance, PullKey, UnitDetail, WorkloadPods } from '@tenantry/api';
import { areSame, digestOf } from '@tenantry/model';
import type { PullEntry } from '@tenantry/pulls';
import { fleetOf } from './fleet.ts';
import { type Brief, briefOf } from './instances.ts';
import { pullDetailOf } from './pull-detail.ts';
import { Refusal } from './refusal.ts';
import { A_FEW, planOf } from './rollouts.ts';
import { unitDetailOf, type UnitSources } from './unit-detail.ts';
import { podsOfUnit, type WorkloadQuery } from './unit-pods.ts';

/** JSON, and its ETag. */
interface Tagged<Json> {
  tag: string;
  json: Json;
}

/** The time between two changes. */
interface Edition {
  parts: readonly unknown[];
  fleet?: Promise<Tagged<string>>;
  brief?: Promise<Brief>;
}

/** The API's answers for all who see the same of an instance. */
export class Answers {
  #edition: Edition = { parts: [] };

  constructor(
    readonly sources: UnitSources,
    private readonly problems: () => string[],
  ) {}

  /** Made once for each change, however many ask. */
  fleet(): Promise<Tagged<string>> {
    const { overview, links } = this.sources;
    return (this.edition().fleet ??= fleetOf(overview, links, this.problems()).then((fleet) => {
      const json = JSON.stringify(fleet);
      return { tag: digestOf(json), json };
    }));
  }

  /** The same, so a change in one instance costs the others nothing. */
  brief(): Promise<Brief> {
    return (this.edition().brief ??= briefOf(this.sources.overview, this.sources.links));
  }

  unit(id: string): Promise<UnitDetail> {
    return unitDetailOf(id, this.sources);
  }

  pods(query: WorkloadQuery): Promise<WorkloadPods> {
    return podsOfUnit(query, this.sources);
  }

  pull(key: PullKey): Tagged<AsyncIterable<string>> {
    const entry = this.#entryOf(key);
    return { tag: digestOf([entry.summary, entry.made?.id]), json: pullDetailOf(entry, this.sources.links) };
  }

  pullInBrief(key: PullKey): Omit<PullInInstance, 'name'> {
    const { summary, made } = this.#entryOf(key);
    const { units = [], rollout } = made?.preview ?? {};
    return { pull: summary, unitCount: units.length, rollout: rollout && planOf(rollout, A_FEW) };
  }

  #entryOf(key: PullKey): PullEntry {
    const { overview } = this.sources;
    const [{ board }, { number, repository }] = [overview.options, key];
    if (repository === undefined && !board)
      throw new Refusal('not-found', 'pull requests are off; they need a forge and TENANTRY_FORGE_TOKEN');
    if (repository === undefined && !board?.isListed)
      throw new Refusal('unavailable', 'the pull requests have not been listed yet; try again shortly');
    const entry = overview.pull(key);
    if (!entry) {
      throw new Refusal(
        'not-found',
        `pull request ${number} is not open against this branch. The diff of a closed one is kept only for a while, and not over a restart; its comment on the forge stays`,
      );
    }
    return entry;
  }

  /** The same object until something changes. */
  edition(): Edition {
    const parts = [...this.problems(), ...this.sources.overview.parts()];
    if (!areSame(parts, this.#edition.parts)) this.#edition = { parts };
    return this.#edition;
  }
}

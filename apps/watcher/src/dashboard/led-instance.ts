import { LRUCache } from 'lru-cache';
import { Answers } from './answers.ts';
import { Events } from './events.ts';
import type { Visitor } from './gate.ts';
import type { Overview } from './overview.ts';
import { TeamOverview, tenantsOf } from './team-overview.ts';
import type { UnitSources } from './unit-detail.ts';

const MOST_AUDIENCES = 1000;
const TROUBLE_FOR_TEAMS = "Tenantry is not ready; the platform's owners can see why";

/** The service's problems can name any unit, file or host. */
export function problemsFor({ groups }: Visitor, problems: string[]): string[] {
  return groups && problems.length > 0 ? [TROUBLE_FOR_TEAMS] : problems;
}

/** An instance's answers, for as long as this process holds its Lease. */
export class LedInstance {
  readonly overview: Overview;
  readonly whole: Answers;
  readonly events = new Events(() => this.whole.edition());
  /** By the names of the tenants. */
  readonly #ofTeams = new LRUCache<string, Answers>({ max: MOST_AUDIENCES });

  constructor(
    private readonly sources: UnitSources & { overview: Overview },
    private readonly problems: () => string[],
  ) {
    this.overview = sources.overview;
    this.whole = new Answers(sources, problems);
  }

  answersFor(visitor: Visitor): Answers {
    if (!visitor.groups) return this.whole;
    const tenants = tenantsOf(this.overview, visitor.groups);
    let answers = this.#ofTeams.get(tenants.join());
    if (!answers) {
      const overview = new TeamOverview(this.overview, new Set(tenants));
      const sources = { ...this.sources, overview, links: this.sources.links.withoutSubjects() };
      this.#ofTeams.set(tenants.join(), (answers = new Answers(sources, () => problemsFor(visitor, this.problems()))));
    }
    return answers;
  }
}

import type { ChartAccess, ChartReference } from '@tenantry/model';
import { FetchFault } from './fault.ts';
import { hostOf, matchesHost, urlOf } from './hosts.ts';

/** The hosts that a preview or a team may ask: those that its base allows, names, or is sent on to by those that it names. */
export class HostRule {
  readonly #allowed: readonly string[];
  readonly #named = new Map<string, ChartReference[]>();
  readonly #withLogin: ReadonlySet<string>;

  /** `hostsOf` gives every host that getting one of the base's charts takes. */
  constructor(
    { references, ofTeams, allowHosts }: ChartAccess,
    private readonly hostsOf: (reference: ChartReference) => Promise<readonly string[]>,
  ) {
    this.#allowed = allowHosts;
    for (const reference of references) {
      const host = hostOf(urlOf(reference));
      this.#named.set(host, [...(this.#named.get(host) ?? []), reference]);
    }
    const lent = ofTeams.filter((reference) => this.#isListed(hostOf(urlOf(reference))));
    this.#withLogin = new Set([...references, ...lent].map(chartOf));
  }

  /** A login is for the base's own charts, in any version. A team's count only on a host that the platform lists. */
  allowsLogin(reference: ChartReference): boolean {
    return this.#withLogin.has(chartOf(reference));
  }

  /** Rejects unless `host` may be asked for a chart whose reference names `first`. */
  async admit(host: string, first: string): Promise<void> {
    if (this.#named.has(host) || this.#isListed(host)) return;
    for (const reference of this.#named.get(first) ?? []) {
      if ((await this.hostsOf(reference)).includes(host)) return;
    }
    const subject = host === first ? host : `${first} sends us on to ${host}, which`;
    throw new FetchFault(
      `${subject} is not a host that the base branch uses, so a preview does not pull from it, nor does a team; first add it to charts.allowHosts in the base's tenantry.yaml`,
      'chart-host-not-allowed',
    );
  }

  #isListed(host: string): boolean {
    return this.#allowed.some((pattern) => matchesHost(pattern, host));
  }
}

function chartOf({ repo, name }: ChartReference): string {
  return `${repo} ${name}`;
}

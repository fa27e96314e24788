import type { Addons, ClusterView, TakeoverApproval, TaskOutcome, UnitPreview, UnitRecord } from '@tenantry/apply';
import { type Catalog, groupOf, kindOf, memoized, objectKey, TENANT_TYPE } from '@tenantry/model';
import type { Claims } from '../resolved/claims.ts';
import type { DesiredKind } from '../resolved/kind.ts';
import type { Snapshot } from '../source/snapshot.ts';

const FLAVOR_TYPE = { ...TENANT_TYPE, kind: 'TenantNamespaceFlavor' };

const controllersIn = memoized((catalog: Catalog) =>
  [...catalog.units.values()].filter((unit) => kindOf(catalog, unit).runner && !unit.suspended),
);

/** Whether the tenant operator still runs. The cluster is searched once for each desired state, and only if someone asks. */
export class OldOperator {
  #found?: Promise<string | undefined>;

  constructor(
    private readonly snapshot: Snapshot,
    private readonly view: ClusterView | undefined,
    private readonly addons: Addons,
  ) {}

  /** What shows that it runs, and what to do about it. */
  async find(): Promise<string | undefined> {
    return this.#amongWatches() ?? (this.view && (await (this.#found ??= this.#search(this.view))));
  }

  /** The same, at no cost in a cluster that shows no trace of it. */
  async findIfLikely(): Promise<string | undefined> {
    const apis = await this.view?.cluster.discovery.current();
    const isLikely = apis?.lookup(FLAVOR_TYPE).status === 'served' || this.view?.mirrors.hasFlagged;
    return isLikely ? this.find() : this.#amongWatches();
  }

  async #search({ cluster }: ClusterView): Promise<string | undefined> {
    for (const step of this.addons.steps) {
      const found = await step.findOperator?.(cluster.client);
      if (found) return found;
    }
    return undefined;
  }

  /** The repository's own `watches.yaml` may run the operator's role. */
  #amongWatches(): string | undefined {
    for (const unit of controllersIn(this.snapshot.catalog)) {
      const own: DesiredKind = kindOf(this.snapshot.catalog, unit);
      const { group, kind } = own.controlledKindOf?.(unit, this.view?.records.get(unit.id)) ?? {};
      if (group === groupOf(TENANT_TYPE.apiVersion) && kind === TENANT_TYPE.kind)
        return `${unit.id} acts on every TenantNamespace; remove or suspend it`;
    }
    return undefined;
  }
}

/** Runs a unit's stage. One that finds a release to take over asks for an approval, and runs again with it. */
export async function withApproval<Outcome extends TaskOutcome | UnitPreview>(
  { claims, oldOperator, snapshot }: { claims: Claims; oldOperator: OldOperator; snapshot: Snapshot },
  unit: string,
  run: (approval?: TakeoverApproval) => Promise<Outcome>,
): Promise<Outcome> {
  const outcome = await run();
  const approvalRequest = 'approvalRequest' in outcome ? outcome.approvalRequest : undefined;
  if (!approvalRequest) return outcome;
  const keys = approvalRequest.dropped.map(objectKey);
  const claimed = keys.filter((key) => claims.has(key));
  return run({
    operator: approvalRequest.concernsOperator ? await oldOperator.find() : undefined,
    claimed,
    confirmed: claimed.length < keys.length && (await snapshot.confirmed([unit], () => undefined)).includes(unit),
  });
}

/** Blocked takeovers that have been confirmed since, which changes no digest. */
export async function confirmedTakeovers(snapshot: Snapshot, records: readonly UnitRecord[]): Promise<Set<string>> {
  const waiting = records.filter(({ outcome }) => outcome.unconfirmed);
  const byId = new Map(waiting.map((record) => [record.id, record]));
  return new Set(waiting.length > 0 ? await snapshot.confirmed([...byId.keys()], (id) => byId.get(id)) : []);
}

import { type Addons, rulesFor, type UnitRecord, type WantedSubscription } from '@tenantry/apply';
import {
  groupKindOf,
  hookMarkDiagnostics,
  type KubeObject,
  memoized,
  routePortOf,
  unsupportedMarkErrors,
} from '@tenantry/model';
import { type ResolvedUnit, withEachManifest, withFindings } from '../resolved/resolved-unit.ts';

/** Applies the addons' rules, and those for other tools' marks, to the objects of every unit, however they were made. */
export function reviewPlatformObjects(unchecked: readonly ResolvedUnit[], addons: Addons): ResolvedUnit[] {
  const units = unchecked.map((resolved) => check(resolved, addons));
  const services = servicesAmong(units);
  const subscriptions = units.filter(({ unit }) => !unit.team).flatMap((resolved) => subscriptionsOf(resolved, addons));
  const hasNewOperator = units.some(
    ({ unit, due, digest, record }) =>
      due && record?.digest !== digest && subscriptions.some((wanted) => wanted.unit === unit.id),
  );
  return units.map((resolved) => {
    const completed = withEachManifest(resolved, (manifest) =>
      rulesFor(addons, manifest.object, 'complete').reduce(
        (current, rule) =>
          rule.complete(current, (name) => services.get(keyOf(manifest.object.metadata.namespace, name))),
        manifest,
      ),
    );
    const informed = subscriptions.length > 0 && !resolved.unit.team ? { ...completed, subscriptions } : completed;
    const becomesDue =
      !resolved.due && (followsMovedPort(resolved, services) || (hasNewOperator && mayLackKind(resolved)));
    return becomesDue ? { ...informed, due: true } : informed;
  });
}

function check(resolved: ResolvedUnit, addons: Addons): ResolvedUnit {
  const diagnostics = (resolved.manifests ?? []).flatMap((manifest) => [
    ...(rulesFor(addons, manifest.object, 'check')[0]?.check(manifest) ?? []),
    ...(resolved.helm ? [] : [...unsupportedMarkErrors(manifest), ...hookMarkDiagnostics(manifest)]),
  ]);
  return withFindings(resolved, diagnostics, { lasting: true });
}

function mayLackKind({ record, manifests, blockingReason }: ResolvedUnit): boolean {
  return record?.applied === false && record.outcome.state === 'Blocked' && manifests !== undefined && !blockingReason;
}

function keyOf(namespace: string | undefined, name: string): string {
  return `${namespace ?? ''}/${name}`;
}

/** Those that this commit will apply. For any other, the cluster is right. */
function servicesAmong(units: readonly ResolvedUnit[]): Map<string, KubeObject> {
  const services = units
    .filter(({ unit, blockingReason }) => !blockingReason && !unit.suspended)
    .flatMap(({ manifests = [] }) => manifests.filter(({ object }) => groupKindOf(object) === 'Service'));
  return new Map(services.map(({ object }) => [keyOf(object.metadata.namespace, object.metadata.name), object]));
}

/** A chart that is not rendered in this pass is left to the next look for drift. */
function followsMovedPort({ record, manifests }: ResolvedUnit, services: ReadonlyMap<string, KubeObject>): boolean {
  if (!record?.applied || !manifests) return false;
  return record.inventory.some(({ namespace, follows, unwanted }) => {
    const service = follows?.service && !unwanted ? services.get(keyOf(namespace, follows.service)) : undefined;
    const port = service && routePortOf(service);
    return port !== undefined && port !== follows?.port;
  });
}

const recordedSubscriptionsOf = memoized((operators: Addons['operators'], { id, inventory }: UnitRecord) =>
  inventory
    .filter((entry) => operators.isSubscription(entry) && !entry.unwanted)
    .map(({ namespace = '', name }): WantedSubscription => ({ unit: id, namespace, name })),
);

function subscriptionsOf(
  { unit: { id: unit }, manifests, record }: ResolvedUnit,
  { operators }: Addons,
): WantedSubscription[] {
  if (!manifests) return record ? recordedSubscriptionsOf(operators, record) : [];
  return manifests
    .filter(({ object }) => operators.isSubscription(object))
    .map(({ object }) => ({
      unit,
      namespace: object.metadata.namespace ?? '',
      name: object.metadata.name,
      pin: operators.pinOf(object),
    }));
}

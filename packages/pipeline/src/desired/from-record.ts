import { bodyOf, findDrifted, type InventoryEntry, type UnitRecord, withoutStringData } from '@tenantry/apply';
import type { Cluster } from '@tenantry/kube';
import {
  Annotation,
  digestOf,
  isJsonObject,
  isSecret,
  type KubeObject,
  type Manifest,
  manifestKey,
  objectKey,
  sameJson,
} from '@tenantry/model';
import { isChartUnavailable, mergeLayers } from '@tenantry/render';
import { installOf, isUnfetched } from '../resolved/kind.ts';
import { blockedBy, type ResolvedUnit } from '../resolved/resolved-unit.ts';
import type { BuildContext } from './resolve-units.ts';
import { readHistory } from './unstable/history.ts';
import { readLive } from './unstable/pairs.ts';
import { failedToRead } from './unstable/steady.ts';

/**
 * For an unchanged unit whose chart cannot be fetched: if it is due, its objects as Helm's record has them. Others may
 * be able to write that record, so it counts only as far as the unit's own record bears it out.
 */
export async function fromHelmRecord(
  resolved: ResolvedUnit,
  build: BuildContext,
  settle: (unit: ResolvedUnit) => Promise<ResolvedUnit>,
): Promise<ResolvedUnit> {
  const { unit, record, due } = resolved;
  const [install, cluster] = [installOf(resolved), build.teams.clusterOf(unit)];
  if (!install || !cluster || !record?.helm || !(due || install.hasLiveValues)) return resolved;
  try {
    const { deployed } = await readHistory(cluster, install, build.addons);
    if (!deployed || deployed.deleteHooks !== record.helm.deleteHooks) return withoutChart(resolved);
    if (install.hasLiveValues && !sameJson(deployed.values, mergeLayers(install.layers))) return withoutChart(resolved);
    if (!due) return resolved;

    const { metadata, defaults, values, objects } = deployed;
    const outcome = { unit: unit.id, digest: resolved.digest, objects, hooks: deployed.hooks, crds: [], warnings: [] };
    const { manifests, hooks, outside, namespaces } = build.charts.renderer.finish(install, {
      ...outcome,
      status: 'rendered',
    });
    const { name, namespace, hookTimeoutMs, renderedAs } = record.helm;
    const keys = outside.flatMap((index) => manifests[index] ?? []).map(manifestKey);
    const helm = {
      name,
      namespace,
      hookTimeoutMs,
      renderedAs,
      metadata,
      defaults,
      values,
      hooks,
      namespaces,
      outside: keys,
    };
    const settled = await settle({ ...resolved, manifests, helm, complete: false });
    const verified = await verifiedManifestsOf(settled, record, cluster, build);
    return verified ? { ...settled, manifests: verified } : withoutChart(resolved);
  } catch (error) {
    return failedToRead(resolved, "Helm's record", error);
  }
}

/** It is deployed, and is rendered again only to be healed or to end its hooks. */
export function repeatsLookup({ due, digest, record, blockingReason }: ResolvedUnit): boolean {
  return due && !blockingReason && record?.helm?.deployed === digest && record.helm.renderedAs?.lookup === true;
}

/**
 * Helm looks nothing up between upgrades, and a second `lookup` would find the release's own objects. So they stay as
 * recorded. Secrets come from the new render, which has found a password that someone has replaced.
 */
export function asFirstLookedUp(rendered: ResolvedUnit, recorded: ResolvedUnit): ResolvedUnit {
  const { manifests, helm } = rendered;
  if (!manifests || !helm || !recorded.manifests || recorded.blockingReason) return rendered;
  const fresh = new Map(manifests.map((manifest) => [manifestKey(manifest), manifest]));
  const members = recorded.manifests
    .filter((manifest) => !helm.outside.includes(manifestKey(manifest)))
    .map((manifest) => (isSecret(manifest.object) ? (fresh.get(manifestKey(manifest)) ?? manifest) : manifest));
  return {
    ...rendered,
    manifests: [...manifests.filter((each) => helm.outside.includes(manifestKey(each))), ...members],
  };
}

export function lacksChart(resolved: ResolvedUnit): boolean {
  return !resolved.blockingReason && resolved.record?.chart !== undefined && isUnfetched(installOf(resolved)?.chart);
}

/** Undefined if these objects cannot put the unit right. */
async function verifiedManifestsOf(
  resolved: ResolvedUnit,
  record: UnitRecord,
  cluster: Cluster,
  { addons }: BuildContext,
): Promise<Manifest[] | undefined> {
  const { unit, helm, manifests = [] } = resolved;
  const { instance } = record;
  const left = new Map(record.inventory.filter(({ unwanted }) => !unwanted).map((entry) => [objectKey(entry), entry]));
  const verified: Manifest[] = [];
  for (const manifest of manifests) {
    const entry = left.get(manifestKey(manifest));
    const isAsApplied = (object: KubeObject): boolean =>
      digestOf(bodyOf(object, { instance, unit: unit.id, team: unit.team, helm })).startsWith(entry?.digest ?? '-');
    let object: KubeObject | undefined = manifest.object;
    if (!isAsApplied(object)) {
      const live = entry && (await readLive(resolved, { cluster, instance, isPreview: false, addons }, object));
      const whole = withSettingsOf(live, object);
      object = isSecret(whole) ? entry && secretOf(whole, live, entry, helm?.namespace) : [whole].find(isAsApplied);
    }
    if (object) {
      verified.push({ ...manifest, object });
      left.delete(manifestKey(manifest));
    } else if (!helm?.outside.includes(manifestKey(manifest))) return undefined;
  }
  // Such as `crds/`, which the record lacks.
  const drifted = await findDrifted(cluster, instance, [{ ...record, inventory: [...left.values()] }], addons);
  return drifted.size === 0 ? verified : undefined;
}

/** Helm's record leaves out Tenantry's own annotations. */
function withSettingsOf(live: KubeObject | undefined, object: KubeObject): KubeObject {
  const ours = Object.entries(live?.metadata.annotations ?? {}).filter(([key]) => key.startsWith('tenantry.dev/'));
  const annotations = { ...Object.fromEntries(ours), ...object.metadata.annotations };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

/** A Secret has no digest. But whoever can write Helm's record can write the Secrets beside it anyway. */
function secretOf(
  recorded: KubeObject,
  live: KubeObject | undefined,
  entry: InventoryEntry,
  namespace: string | undefined,
): KubeObject | undefined {
  const secret = withoutStringData(recorded);
  if (entry.namespace !== namespace && !(live && sameJson(secret.data, live.data))) return undefined;
  if (!entry.keys) return secret;
  // As in any sync, a generated value that someone has replaced is kept.
  const replaced = Object.entries(isJsonObject(live?.data) ? live.data : {}).filter(
    ([key, value]) => value && entry.keys?.includes(key),
  );
  const annotations = { ...secret.metadata.annotations, [Annotation.generated]: 'true' };
  const data = { ...(isJsonObject(secret.data) && secret.data), ...Object.fromEntries(replaced) };
  return { ...secret, metadata: { ...secret.metadata, annotations }, data };
}

function withoutChart(resolved: ResolvedUnit): ResolvedUnit {
  const diagnostics = resolved.diagnostics.map((each) =>
    isChartUnavailable(each) ? { ...each, severity: 'error' as const } : each,
  );
  const message = diagnostics.find(isChartUnavailable)?.message ?? '';
  return blockedBy({ ...resolved, diagnostics }, { state: 'Failed', message, lasting: false });
}

import { ApiError, type Cluster } from '@tenantry/kube';
import {
  Annotation,
  describeFieldPath,
  describeRef,
  type Diagnostic,
  isSecret,
  type KubeObject,
  listFirst,
  type Manifest,
  objectKey,
  refOf,
  warningAt,
} from '@tenantry/model';
import { installOf } from '../../resolved/kind.ts';
import { type ResolvedUnit, withDiagnostics, withFindings } from '../../resolved/resolved-unit.ts';
import { stemOf } from './differences.ts';
import { isChecksum, keepLiveValues } from './keep.ts';
import { isAnyStillThere, lostValuesError } from './lost-values.ts';
import { type Pair, pairsOf, readLive, type Setting } from './pairs.ts';
import { decode, encode, PLACEHOLDER, withPlaceholders } from './text.ts';

const FIELDS_NAMED = 4;
const VALUES = 'the generated values';

/** Makes a chart's objects the same from one sync to the next, though it renders random values or placeholders. */
export async function steadyRender(resolved: ResolvedUnit, setting: Setting): Promise<ResolvedUnit> {
  if (resolved.blockingReason) return resolved;
  return steady(resolved, setting).catch((error: unknown) => failedToRead(resolved, VALUES, error));
}

async function steady(resolved: ResolvedUnit, setting: Setting): Promise<ResolvedUnit> {
  const { cluster, isPreview } = setting;
  const { helm, manifests = [] } = resolved;
  const install = installOf(resolved);
  // The two renders then differ in their placeholders, and what is random cannot be told apart.
  const isWithheld = cluster !== undefined && install?.secondRenderLayers !== undefined;
  // A chart can branch on any value, so there is no telling which of its objects the missing ones would change.
  const lacksValues =
    !cluster &&
    (install?.secondRenderLayers !== undefined || resolved.diagnostics.some(({ code }) => code === 'lookup-withheld'));
  if (!helm || (!resolved.secondRender && !helm.renderedAs?.lookup && !lacksValues)) return resolved;

  const pairs = await pairsOf(resolved, setting);
  if (!cluster) pairs.forEach(blank);
  const losses = cluster && !isWithheld ? await lossesAmong(pairs, resolved, cluster) : [];
  const kept = (cluster ? keepLiveValues(pairs, resolved, isPreview) : []).filter(({ pair }) =>
    isSecret(pair.manifest.object) ? !isWithheld && (pair.isRecorded || !isPreview) : isWithheld,
  );
  const checked = {
    ...withFindings(resolved, losses, { lasting: false }),
    secrets: [...resolved.secrets, ...kept.map(({ text }) => text)],
  };
  const known = isWithheld
    ? { ...checked, guessed: pairs.filter(isGuessed).map((pair) => refOf(pair.build() as KubeObject)) }
    : withDiagnostics(checked, pairs.flatMap(warningsOf));

  const byManifest = new Map(pairs.map((pair) => [pair.manifest, pair]));
  async function rebuild(rendered: Manifest): Promise<Manifest> {
    const pair = byManifest.get(rendered);
    const manifest = lacksValues || (pair && !cluster) ? { ...rendered, hasPlaceholders: true } : rendered;
    const object = pair ? (pair.build() as KubeObject) : manifest.object;
    if (!isSecret(object)) return { ...manifest, object };
    if (!isWithheld && pair?.differences.some(({ path }) => path[0] === 'data')) {
      return { ...manifest, object: asGenerated(object) };
    }
    // Once lookup finds the Secret, its values no longer look random.
    const live =
      cluster && (isWithheld || helm?.renderedAs?.lookup)
        ? (pair?.live ?? (await readLive(resolved, setting, object)))
        : undefined;
    const wasGenerated = live?.metadata.annotations?.[Annotation.generated] === 'true';
    return { ...manifest, object: wasGenerated ? asGenerated(object) : object };
  }
  try {
    const rebuilt = await Promise.all(manifests.map(rebuild));
    return { ...known, manifests: rebuilt, helm: { ...helm, hooks: await Promise.all(helm.hooks.map(rebuild)) } };
  } catch (error) {
    // The values that were read so far must still be kept out of messages.
    return failedToRead(known, VALUES, error);
  }
}

export function failedToRead(resolved: ResolvedUnit, what: string, error: unknown): ResolvedUnit {
  if (!(error instanceof ApiError)) throw error;
  const message = `reading ${what} of ${resolved.unit.id}: ${error.message}`;
  return { ...resolved, blockingReason: { state: 'Failed', message, lasting: false } };
}

/** An offline preview compares two revisions' renders, so both must give the same. And no sync keeps a placeholder. */
function blank({ manifest, differences }: Pair): void {
  for (const difference of differences) {
    const isEncoded = isSecret(manifest.object) && difference.path[0] === 'data';
    const [first, second] = [difference.first, difference.second].map((value) => {
      if (typeof value !== 'string') return undefined;
      return isEncoded ? decode(value) : value;
    });
    const text = first === undefined || second === undefined ? PLACEHOLDER : withPlaceholders(first, second);
    difference.value = isEncoded ? encode(text) : text;
  }
}

/** The generated values that a Secret had, and that neither it nor Helm's record has now. */
async function lossesAmong(pairs: readonly Pair[], { record }: ResolvedUnit, cluster: Cluster): Promise<Diagnostic[]> {
  const losses: Diagnostic[] = [];
  for (const { manifest, name, live, deployed, differences } of pairs) {
    const ref = { ...refOf(manifest.object), name };
    const inventory =
      record?.inventory.filter(({ namespace, unwanted }) => namespace === ref.namespace && !unwanted) ?? [];
    const entry = isSecret(ref) ? inventory.find((each) => objectKey(each) === objectKey(ref)) : undefined;
    // A Secret that is being made again has no UID in the record, but still its keys.
    const had = (key: string): boolean =>
      entry?.keys?.includes(key) ?? (entry?.uid !== undefined && !live && !deployed);
    const keys = differences
      .filter((each) => each.path[0] === 'data' && each.live === undefined && !each.isEmptied)
      .map(({ path }) => String(path[1]))
      .filter(had);
    if (keys.length > 0 && (await isAnyStillThere(cluster, inventory)))
      losses.push(lostValuesError(manifest.source, ref, keys, !live));
  }
  return losses;
}

function isGuessed({ differences }: Pair): boolean {
  return differences.some(({ live }) => live === undefined);
}

function asGenerated(object: KubeObject): KubeObject {
  const annotations = { [Annotation.generated]: 'true', ...object.metadata.annotations };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

function warningsOf({ manifest, isHook, differences }: Pair): Diagnostic[] {
  const { object, source } = manifest;
  const fields = differences.filter((each) => !isChecksum(each)).map(({ path }) => describeFieldPath(path));
  if (fields.length === 0 || (isHook && !isSecret(object))) return [];
  const name = differences.find(({ path }) => path.join('.') === 'metadata.name')?.second;
  const ref = { ...refOf(object), ...(typeof name === 'string' && { name: `${stemOf(object.metadata.name, name)}*` }) };
  const message = `${describeRef(ref)}: the chart makes up ${listFirst(fields, FIELDS_NAMED)} anew in each render, so what the cluster has is kept`;
  return [warningAt(source, 'unstable-render', message)];
}

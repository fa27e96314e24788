import { keyOfObject, type KubeObject, sameJson } from '@tenantry/model';
import type { Membership, Owner } from '../unit/desired-unit.ts';

const MANAGED_BY = 'app.kubernetes.io/managed-by';
const RELEASE_NAME = 'meta.helm.sh/release-name';
const RELEASE_NAMESPACE = 'meta.helm.sh/release-namespace';

export function isMember(object: KubeObject, { outside }: Membership): boolean {
  return !outside.includes(keyOfObject(object));
}

/** Helm touches no object that lacks these. */
export function withHelmMarks(object: KubeObject, release: Membership | undefined): KubeObject {
  if (!release || !isMember(object, release)) return object;
  const { labels, annotations } = object.metadata;
  const metadata = {
    ...object.metadata,
    labels: { ...labels, [MANAGED_BY]: 'Helm' },
    annotations: { ...annotations, [RELEASE_NAME]: release.name, [RELEASE_NAMESPACE]: release.namespace },
  };
  return { ...object, metadata };
}

/** The release that the object's marks name. */
export function releaseOf({ metadata: { annotations } }: KubeObject): { name: string; namespace: string } | undefined {
  const name = annotations?.[RELEASE_NAME];
  return name === undefined ? undefined : { name, namespace: annotations?.[RELEASE_NAMESPACE] ?? '' };
}

function hasHelmMarks({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[RELEASE_NAME] !== undefined;
}

/** Leaves Helm's marks out of both sides of a change, unless they are all that it changes. */
export function withoutHelmNoise(sides: readonly (KubeObject | undefined)[]): readonly (KubeObject | undefined)[] {
  if (!sides.some((object) => object && hasHelmMarks(object))) return sides;
  const isMark = (key: string): boolean => [MANAGED_BY, RELEASE_NAME, RELEASE_NAMESPACE].includes(key);
  const quiet = sides.map((object) => object && withoutMetadata(object, isMark));
  return sameJson(quiet[0], quiet[1]) ? sides : quiet;
}

/** Drops these labels and annotations, and a map that is then empty. */
export function withoutMetadata(object: KubeObject, isDropped: (key: string) => boolean): KubeObject {
  const [labels, annotations] = [object.metadata.labels, object.metadata.annotations].map((map) => {
    const kept = Object.entries(map ?? {}).filter(([key]) => !isDropped(key));
    return kept.length > 0 ? Object.fromEntries(kept) : undefined;
  });
  return { ...object, metadata: { ...object.metadata, labels, annotations } };
}

export function isOfOwnRelease(live: KubeObject, { helm }: Owner): boolean {
  const release = releaseOf(live);
  return release !== undefined && release.name === helm?.name && release.namespace === helm.namespace;
}

import { clip, count, type ObjectRef } from '@tenantry/model';
import { markdownCode, markdownText } from '../markdown.ts';
import { someOf } from '../wording.ts';
import { generalized, type Group, type Named, type OfUnit } from './fold.ts';

const MOST_NAMED = 3;
const NAMES_PER_LINE = 100;

/** Names and messages are bounded, so that a single one cannot crowd out the rest. */
export function name(text: string): string {
  return markdownCode(clip(text, 320));
}

export function prose(text: string): string {
  return markdownText(clip(text, 600));
}

/** `400 tenants`, or `3 units` if not all are tenants. Of several instances, `3 clusters, 412 tenants`. */
export function countUnits(units: readonly Named[], { unitsFirst = false } = {}): string {
  const counted = count(units.length, units.every(({ tenant }) => tenant !== undefined) ? 'tenant' : 'unit');
  const [only, ...others] = new Set(units.flatMap(({ instance }) => instance ?? []));
  if (only === undefined) return counted;
  if (others.length === 0) return `${counted} in ${only}`;
  return unitsFirst ? `${counted} in ${others.length + 1} clusters` : `${others.length + 1} clusters, ${counted}`;
}

export function areNamed(units: readonly Named[]): boolean {
  return units.length <= MOST_NAMED;
}

/** A few units by name, and more by number. */
export function subjectOf(units: readonly Named[]): string {
  return areNamed(units) ? units.map(({ id }) => name(id)).join(', ') : countUnits(units);
}

export function sampleOf(units: readonly Named[], most: number): string {
  return someOf(
    units.map(({ id, tenant, instance }) =>
      name(tenant === undefined ? id : instance ? `${instance}:${tenant}` : tenant),
    ),
    most,
  );
}

/** One list item that names every unit, in pieces, so that it can be cut. */
export function rosterOf(label: string, units: readonly Named[]): string[] {
  const lines = chunksOf(units, NAMES_PER_LINE).map((some) => sampleOf(some, NAMES_PER_LINE));
  return lines.map((line, index) => (index === 0 ? `- ${label}: ${line}\n` : `  ${line}\n`));
}

/** The kind, and as much of the name as the tenant does not imply. */
export function objectOf({ kind, namespace, name: own }: ObjectRef, group: Group<OfUnit>): string {
  const isHome = namespace !== undefined && namespace === group[0].unit.tenant;
  if (isHome && own === namespace) return prose(kind);
  return `${prose(kind)} ${name(generalized(namespace && !isHome ? `${namespace}/${own}` : own, group))}`;
}

export function chunksOf<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}

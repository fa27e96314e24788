import { compareText, memoized, sourceOfUnit, type Unit } from '@tenantry/model';
import type { Snapshot, Source } from './snapshot.ts';

/** By unit, the earlier commit whose version of it stays in force. */
export type Pins = ReadonlyMap<string, Snapshot>;

/** The commit with some units as earlier ones have them. All that follows then heals and runs those versions. */
export const withPins = memoized((tip: Snapshot, pins: Pins): Snapshot => {
  if (pins.size === 0) return tip;
  const { catalog } = tip;
  const units = new Map(catalog.units);
  const sources = new Map(tip.sources);
  const sourceNames = new Map<string, string>();
  const teamSources = new Map(catalog.sources);
  for (const [id, earlier] of pins) {
    const unit = earlier.catalog.units.get(id);
    const source: Source | undefined = unit && earlier.sources.get(earlier.sourceNameOf(unit));
    if (!unit || !source) continue;
    const dependsOn = unit.dependsOn.filter((other) => catalog.units.has(other) || pins.has(other));
    // A suspension is for stopping harm, and waits for nothing.
    units.set(id, adjusted(unit, catalog.units.get(id)?.suspended ?? unit.suspended, dependsOn));
    const name = `${earlier.sourceNameOf(unit)}@${source.revision}`;
    sources.set(name, source);
    sourceNames.set(id, name);
    // A unit that outlasts its Source is still that one's.
    const own = sourceOfUnit(earlier.catalog, id);
    if (own && !teamSources.has(own.home)) teamSources.set(own.home, own);
  }
  return {
    ...tip,
    sources,
    sourceNameOf: (unit) => sourceNames.get(unit.id) ?? tip.sourceNameOf(unit),
    catalog: {
      ...catalog,
      sources: teamSources,
      units: new Map([...units].sort(([left], [right]) => compareText(left, right))),
    },
    pinned: new Map([...sourceNames.keys()].map((id) => [id, catalog.units.get(id)])),
  };
});

function adjusted(unit: Unit, suspended: boolean, dependsOn: readonly string[]): Unit {
  const isSame = suspended === unit.suspended && dependsOn.length === unit.dependsOn.length;
  return isSame ? unit : { ...unit, suspended, dependsOn };
}

import { compareText, digestOf, isSelected, type Unit, type Wave } from '@tenantry/model';

type Placeable = Pick<Unit, 'id' | 'labels' | 'dependsOn'>;

/**
 * The ids of each wave's units. No wave is empty, and no unit goes before one that it depends on. `placed` are units
 * that go with the first wave unless a dependency keeps them.
 */
export function wavesOf(
  units: readonly Placeable[],
  waves: readonly Wave[],
  placed: readonly Placeable[] = [],
): string[][] {
  const numbers = new Map<string, number>();
  // By a digest of the id, so that the same units go first each time, wherever they stand in the alphabet.
  let left = units
    .map((unit) => ({ unit, key: digestOf(unit.id) }))
    .sort((a, b) => compareText(a.key, b.key))
    .map(({ unit }) => unit);
  for (const [index, wave] of waves.entries()) {
    for (const { id } of takenBy(wave, left, units.length)) numbers.set(id, index);
    left = left.filter(({ id }) => !numbers.has(id));
  }
  for (const { id } of left) numbers.set(id, waves.length);
  const first = [...numbers.values()].reduce((lowest, each) => Math.min(lowest, each), waves.length);
  for (const { id } of placed) numbers.set(id, first);

  const all = [...units, ...placed];
  for (let hasMoved = true; hasMoved;) {
    hasMoved = false;
    for (const { id, dependsOn } of all) {
      const latest = Math.max(...dependsOn.map((other) => numbers.get(other) ?? 0));
      if (latest <= (numbers.get(id) ?? 0)) continue;
      numbers.set(id, latest);
      hasMoved = true;
    }
  }
  const ids = all.map(({ id }) => id).sort(compareText);
  const groups = Array.from({ length: waves.length + 1 }, (_, index) => ids.filter((id) => numbers.get(id) === index));
  return groups.filter((group) => group.length > 0);
}

function takenBy(wave: Wave, left: readonly Placeable[], total: number): readonly Placeable[] {
  if ('count' in wave) return left.slice(0, wave.count);
  if ('percent' in wave) return left.slice(0, Math.ceil((total * wave.percent) / 100));
  return left.filter((unit) => isSelected(unit, wave.selector));
}

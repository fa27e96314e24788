import { compareText, groupBy, isDnsLabel, type UnitResult } from '@tenantry/model';

/** Stands for the tenant's name in an identity. JSON never holds it raw. */
const HOLE = '\0';
const GROUPS_RETRIED = 20;

export interface Named extends Pick<UnitResult, 'id' | 'tenant'> {
  /** Set in a comment on several. */
  instance?: string;
}

export function namedOf({ id, tenant, instance }: Named): Named {
  return { id, tenant, instance };
}

export interface OfUnit {
  unit: Named;
}

/** Things that are equal but for their tenant's name. The first stands for all. */
export type Group<T> = [T, ...T[]];

/** Groups by an identity, which is JSON text. The largest group comes first. */
export function fold<T extends OfUnit>(members: readonly T[], identityOf: (member: T) => string): Group<T>[] {
  const templates = groupBy(members, (member) => withoutName(identityOf(member), member.unit, HOLE));
  const groups = [...templates].sort(([, left], [, right]) => right.length - left.length);
  const common = groups.slice(0, GROUPS_RETRIED).filter(([, group]) => group.length > 1);

  // A tenant called `admin` or `pods` finds its name where the others have that word. It still fits their template.
  return groups.flatMap(([, group]) => {
    const name = group[0].unit.tenant;
    if (group.length > 1 || name === undefined || common.length === 0) return [group];
    const identity = identityOf(group[0]);
    const home = common.find(([template]) => template.split(HOLE).join(name) === identity);
    home?.[1].push(group[0]);
    return home ? [] : [group];
  });
}

/** A text of the group's first member, made true of them all. */
export function generalized(text: string, group: Group<OfUnit>): string {
  return group.length > 1 ? withoutName(text, group[0].unit, '<tenant>') : text;
}

export function withoutName(text: string, { tenant: name }: Named, placeholder: string): string {
  if (name === undefined || !isDnsLabel(name)) return text;
  const isWordAt = (index: number): boolean => /[a-z\d]/i.test(text.charAt(index));
  return text.replaceAll(name, (_, at: number) =>
    isWordAt(at - 1) || isWordAt(at + name.length) ? name : placeholder,
  );
}

export function unitsOf(group: readonly OfUnit[]): Named[] {
  return [...new Map(group.map(({ unit }) => [unit.id, unit])).values()];
}

/** The same for two groups of the same units. */
export function sortedUnitsOf(group: readonly OfUnit[]): Named[] {
  return unitsOf(group)
    .map(namedOf)
    .sort((left, right) => compareText(left.id, right.id));
}

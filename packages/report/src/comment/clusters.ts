import { count, type Diagnostic, groupBy, type Preview, stringifyJson, type UnitResult } from '@tenantry/model';
import { markdownRow, markdownTable } from '../markdown.ts';
import { someOf } from '../wording.ts';
import { type Block, section } from './layout.ts';
import { name, prose } from './names.ts';

const MOST_NAMED = 10;
const NAMES_PER_ROW = 50;

/** What one instance has to say, in a line of plain text. */
export interface ClusterLine {
  instance: string;
  summary: string;
}

/** Its id tells it from the same unit of another instance. */
export function unitIn(instance: string, unit: UnitResult): UnitResult & { instance: string } {
  return { ...unit, id: idIn(instance, unit.id), instance };
}

function idIn(instance: string, id: string): string {
  return `${instance}:${id}`;
}

/** Several instances' previews of one change, as one whose equal parts can be folded. */
export function combined([first, ...others]: readonly [Preview, ...Preview[]]): Preview {
  const previews = [first, ...others];
  const found = previews.flatMap(({ instance, diagnostics }) => diagnostics.map((each) => ({ instance, each })));
  const diagnostics = Array.from(groupBy(found, ({ each }) => stringifyJson(each)).values(), (group): Diagnostic => {
    const [{ each }] = group;
    const instances = [...new Set(group.map(({ instance }) => instance))];
    if (instances.length === previews.length) return each;
    return { ...each, message: `in ${someOf(instances, MOST_NAMED)}: ${each.message}` };
  });
  return {
    instance: '',
    revision: first.revision,
    base: first.base,
    offline: first.offline,
    diagnostics,
    units: previews.flatMap(({ instance, units }) => units.map((unit) => unitIn(instance, unit))),
    conflicts: [...new Set(previews.flatMap(({ conflicts }) => conflicts))],
    unconfirmed: previews.flatMap(({ instance, unconfirmed }) => unconfirmed.map((id) => idIn(instance, id))),
  };
}

/** Those that say the same share a row. */
export function clusterTable(heading: string, lines: readonly ClusterLine[]): [shown: Block, rest: Block] {
  const rows = Array.from(
    groupBy(lines, ({ summary }) => summary),
    ([summary, group]) => {
      const names = group.map(({ instance }) => name(instance));
      return markdownRow([someOf(names, NAMES_PER_ROW), prose(summary)]);
    },
  );
  return section('', 'cluster row', rows, { open: 20, tableHead: markdownTable(['Cluster', heading], []) });
}

/** A few by name, and more by number. */
export function clusterNames(lines: readonly Pick<ClusterLine, 'instance'>[]): string {
  return lines.length > MOST_NAMED
    ? count(lines.length, 'cluster')
    : lines.map(({ instance }) => name(instance)).join(', ');
}

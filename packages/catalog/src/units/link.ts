import { type Diagnostic, didYouMean, errorAt, type Kind, type Unit } from '@tenantry/model';
import { dependenciesOf, type Draft, unitOf } from './draft.ts';

const LONGEST_SHOWN_CYCLE = 12;

type Graph = ReadonlyMap<string, readonly string[]>;

interface Surroundings {
  kinds: readonly Kind[];
  hasTeams: boolean;
  /** Further units that the drafts may wait for. */
  linked?: ReadonlyMap<string, Unit>;
}

/** `dependsOn` of the result names only units that exist and has no cycle, so it is safe to wait on. */
export function linkUnits(drafts: readonly Draft[], { kinds, hasTeams, linked = new Map() }: Surroundings): Unit[] {
  const ids = new Set(drafts.map(({ id }) => id));
  const written = drafts.map((draft) => ({ draft, wanted: dependenciesOf(draft) }));
  // Only a unit that waits can be in a cycle, and few do.
  const waiters = new Map(written.filter(({ wanted }) => wanted.size > 0).map((each) => [each.draft.id, each.wanted]));
  const graph: Graph = new Map(
    Array.from(waiters, ([id, wanted]) => [id, [...wanted.keys()].filter((other) => waiters.has(other)).sort()]),
  );
  const tangled = unorderable(graph);
  return written.map(({ draft, wanted }) => {
    if (wanted.size === 0) return unitOf(draft, []);
    const cycle = tangled.has(draft.id) ? shortestCycle(graph, draft.id) : undefined;
    const errors: Diagnostic[] = [];
    for (const [id, locate] of wanted) {
      if (linked.has(id)) continue;
      if (!ids.has(id)) {
        const fault = hasTeams ? "does not exist, or is a team's and so for that team alone" : 'does not exist';
        // Not one of `linked`: a team would learn the other tenants' names.
        const message = `depends on unit "${id}", which ${fault}${suggest(kinds, id, ids)}`;
        errors.push(errorAt(locate(), 'unknown-dependency', message));
      } else if (id === cycle?.[1]) {
        const message = `dependency cycle: ${describeCycle(cycle)}; remove one of these depends-on entries`;
        errors.push(errorAt(locate(), 'dependency-cycle', message));
      }
    }
    const dependsOn = [...wanted.keys()].filter((id) => ids.has(id) || linked.has(id)).sort();
    return unitOf(
      errors.length > 0 ? { ...draft, errors: [...draft.errors, ...errors] } : draft,
      cycle ? [] : dependsOn,
    );
  });
}

function suggest(kinds: readonly Kind[], id: string, ids: ReadonlySet<string>): string {
  const whole = kinds.map(({ type }) => `${type}/${id}`).find((candidate) => ids.has(candidate));
  if (whole) return `; did you mean "${whole}"?`;
  const forms = kinds.map(({ type, idForm }) => `${type}/${idForm}`);
  return didYouMean(id, ids) || `; ids look like ${forms.slice(0, -1).join(', ')} or ${forms.at(-1) ?? ''}`;
}

/** The units that are in a cycle or wait for one. */
function unorderable(graph: Graph): Set<string> {
  const waiting = new Map([...graph].map(([id, needs]) => [id, needs.length]));
  const dependants = new Map([...graph.keys()].map((id): [string, string[]] => [id, []]));
  for (const [id, needs] of graph) for (const need of needs) dependants.get(need)?.push(id);
  const ready = [...graph.keys()].filter((id) => waiting.get(id) === 0);
  for (const id of ready) {
    waiting.delete(id);
    for (const dependant of dependants.get(id) ?? []) {
      const left = (waiting.get(dependant) ?? 0) - 1;
      waiting.set(dependant, left);
      if (left === 0) ready.push(dependant);
    }
  }
  return new Set(waiting.keys());
}

function shortestCycle(graph: Graph, start: string): string[] | undefined {
  const reachedFrom = new Map<string, string | undefined>([[start, undefined]]);
  for (const id of reachedFrom.keys()) {
    for (const next of graph.get(id) ?? []) {
      if (!reachedFrom.has(next)) reachedFrom.set(next, id);
      if (next !== start) continue;
      const path = [start];
      for (let step: string | undefined = id; step !== undefined; step = reachedFrom.get(step)) path.push(step);
      return path.reverse();
    }
  }
  return undefined;
}

function describeCycle(cycle: readonly string[]): string {
  if (cycle.length <= LONGEST_SHOWN_CYCLE) return cycle.join(' -> ');
  return [...cycle.slice(0, LONGEST_SHOWN_CYCLE - 2), '...', cycle[0]].join(' -> ');
}

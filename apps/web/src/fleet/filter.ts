import { pageHash, type Rollout, type UnitState, type UnitSummary, type UnitType, type Wave } from '@tenantry/api';
import { shortCommit } from '../parts/links.tsx';
import { STATES } from '../parts/status.tsx';
import { matcherOf } from '../parts/wording.ts';

export const KINDS: Record<UnitType, string> = {
  tenant: 'Tenants',
  release: 'Releases',
  manifests: 'Manifests',
  play: 'Plays',
  watch: 'Watches',
  source: 'Sources',
};

export interface Filter {
  query: string;
  state?: UnitState;
  kind?: UnitType;
  /** `rollout` is the start of one of its commits, and `number` counts from 1. */
  wave?: { rollout: string; number: number };
}

export function kindNamed(name: string | null): UnitType | undefined {
  return name !== null && Object.hasOwn(KINDS, name) ? (name as UnitType) : undefined;
}

export function filterAt(hash: string): Filter {
  const parameters = new URLSearchParams(hash.replace(/^[^?]*/, ''));
  const [rollout, number] = [parameters.get('rollout'), Number(parameters.get('wave'))];
  return {
    query: parameters.get('q') ?? '',
    state: STATES.find((state) => state === parameters.get('state')),
    kind: kindNamed(parameters.get('kind')),
    wave: rollout && number > 0 ? { rollout, number } : undefined,
  };
}

export function filterHash({ query, state, kind, wave }: Filter, instance?: string): string {
  const parameters = new URLSearchParams();
  if (query) parameters.set('q', query);
  if (state) parameters.set('state', state);
  if (kind) parameters.set('kind', kind);
  if (wave) {
    parameters.set('rollout', wave.rollout);
    parameters.set('wave', String(wave.number));
  }
  return pageHash({ name: 'fleet', instance }) + (parameters.size > 0 ? `?${parameters.toString()}` : '');
}

/** The list of one wave's units. */
export function waveHash({ revision }: Rollout, number: number, instance: string | undefined): string {
  return filterHash({ query: '', wave: { rollout: shortCommit(revision.commit), number } }, instance);
}

/** Undefined once the rollout has ended, and the filter then narrows nothing. */
export function waveIn(rollouts: readonly Rollout[], { wave }: Filter): Wave | undefined {
  if (!wave) return undefined;
  return rollouts.find(({ commits }) => commits.some((commit) => commit.startsWith(wave.rollout)))?.waves[
    wave.number - 1
  ];
}

/** Trouble first. Within a state, the order is kept. */
export function unitsMatching(
  units: readonly UnitSummary[],
  { query, state, kind }: Filter,
  wave?: Wave,
): UnitSummary[] {
  const ids = wave && new Set(wave.units);
  const matches = matcherOf(query);
  return units
    .filter(({ id }) => !ids || ids.has(id))
    .filter((unit) => (!state || unit.state === state) && (!kind || unit.type === kind))
    .filter((unit) => matches([unit.id, unit.team, unit.message, unit.keywords].flat().join(' ')))
    .sort((left, right) => STATES.indexOf(left.state) - STATES.indexOf(right.state));
}

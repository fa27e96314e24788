import { kindNeed, namespaceNeed } from '@tenantry/apply';
import {
  groupBy,
  type Hook,
  isCrd,
  isNamespace,
  isParametersSecret,
  type KubeObject,
  typesServedBy,
  waveOf,
} from '@tenantry/model';
import { describeHook, hooksFor, type Occasion } from './order.ts';

interface Wave<Item> {
  wave: number;
  items: Item[];
}

/** Anything that has an object to write, such as a plan. */
export interface Write {
  body: KubeObject;
  change?: unknown;
}

/**
 * The waves of the unit's objects and Sync hooks, earliest first. As in Argo CD, a namespace or CRD moves up to the
 * first wave that needs it. A Template's generated parameters are stored before anything is made from them.
 */
export function wavesOf<Item extends Write>(
  items: readonly Item[],
  hooks: readonly Hook[],
  isOfChart: boolean,
): Wave<Item>[] {
  const ofHooks = hooks.filter(({ events }) => events.includes('sync'));
  const firstNeeded = new Map<string, number>();
  const first = Math.min(...items.map(({ body }) => waveOf(body, isOfChart)), ...ofHooks.map(({ weight }) => weight));
  const ownWave = (body: KubeObject): number => (isParametersSecret(body) ? first : waveOf(body, isOfChart));
  const uses = items.map(({ body }) => ({ object: body, weight: ownWave(body) }));
  for (const { object, weight } of [...uses, ...ofHooks]) {
    for (const need of [kindNeed(object), namespaceNeed(object.metadata.namespace ?? '')])
      firstNeeded.set(need, Math.min(weight, firstNeeded.get(need) ?? Infinity));
  }
  const byWave = groupBy(items, ({ body }) => {
    const kinds = isCrd(body) ? typesServedBy(body).map(kindNeed) : [];
    const needs = isNamespace(body) ? [namespaceNeed(body.metadata.name)] : kinds;
    return String(Math.min(ownWave(body), ...needs.flatMap((need) => firstNeeded.get(need) ?? [])));
  });
  return [...new Set([...Array.from(byWave.keys(), Number), ...ofHooks.map(({ weight }) => weight)])]
    .sort((left, right) => left - right)
    .map((wave) => ({ wave, items: byWave.get(String(wave)) ?? [] }));
}

/** For people to read: each hook that is still to succeed from the run's position, and between them each wave to write. */
export function stepsAhead(
  hooks: readonly Hook[],
  run: (Occasion & { done?: number }) | undefined,
  waves: readonly Wave<Write>[] = [],
): string[] {
  const phases = ['pre', 'sync', 'post'] as const;
  function ahead(phase: (typeof phases)[number]): { weight: number; text: string }[] {
    const position = phases.findIndex((each) => each === run?.phase);
    if (!run || position < 0 || position > phases.indexOf(phase)) return [];
    return hooksFor(hooks, { ...run, phase })
      .slice(phase === run.phase ? run.done : 0)
      .map((hook) => ({ weight: hook.weight, text: describeHook(hook, { ...run, phase }) }));
  }
  const written = (waves.length > 1 && run?.phase !== 'post' ? waves : [])
    .filter(({ items }) => items.some(({ change }) => change))
    .map(({ wave }) => ({ weight: wave, text: `sync wave ${wave}` }));
  const between = [...written, ...ahead('sync')].sort((left, right) => left.weight - right.weight);
  return [...ahead('pre'), ...between, ...ahead('post')].map(({ text }) => text);
}

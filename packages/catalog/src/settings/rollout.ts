import { posix } from 'node:path';
import {
  type Diagnostic,
  didYouMean,
  errorAt,
  type Instance,
  isSelected,
  listAt,
  type RolloutCheck,
  type Sibling,
  sizeError,
  textAt,
  type Unit,
  valueAt,
  warningAt,
  type Wave,
  type YamlDocument,
} from '@tenantry/model';
import type * as z from 'zod';
import { scheduleFault } from '../schema/schedule.ts';
import type { Layout } from '../tree/layout.ts';
import { SETTINGS_FILE, type SettingsDocument } from './document.ts';
import { instancePathsIn } from './instances.ts';
import type { SettingsFile } from './schema.ts';

type Written = Pick<z.infer<typeof SettingsFile>, 'name' | 'rollout' | 'freeze'>;

/** By name, the repository's other instances, and the names in their `rollout.after`. */
export type Siblings = ReadonlyMap<string, { path: string; after: readonly string[] }>;

export async function readSiblings(
  layout: Layout,
  { root, teamRoots }: { root: string; teamRoots: readonly string[] },
  load: (file: string) => Promise<SettingsDocument>,
): Promise<Siblings> {
  const siblings = new Map<string, { path: string; after: string[] }>();
  for (const path of instancePathsIn(layout.tree, { teamRoots })) {
    const file = await layout.resolve(path, SETTINGS_FILE);
    if (path === posix.normalize(root) || file.type !== 'file' || (await sizeError(layout.tree, file.path))) continue;
    const settings = (await load(file.path)).document?.value;
    const name = textAt(settings, 'name');
    const after = listAt(settings, 'rollout', 'after').filter((each) => typeof each === 'string');
    if (name !== undefined) siblings.set(name, { path, after });
  }
  return siblings;
}

export function rolloutSettingsOf(written: Written, siblings: Siblings): Pick<Instance, 'rollout' | 'freezes'> {
  const { name, rollout, freeze } = written;
  const siblingOf = (other: string): Sibling => ({ name: other, path: siblings.get(other)?.path });
  const earlierThan = (start: string): Set<string> => predecessorsOf(start, written, siblings);
  const after = [...earlierThan(name)].filter((other) => other !== name).map(siblingOf);
  const followers = [...siblings.keys()].filter((other) => earlierThan(other).has(name)).map(siblingOf);
  const checks = (rollout?.checks ?? []).map(({ play = '', prometheus }): RolloutCheck =>
    prometheus ? { prometheus } : { play },
  );
  const freezes = (freeze ?? []).map(({ schedule, duration, timeZone = 'UTC', except }) => {
    return { schedule, durationMs: duration, timeZone, except: except ?? [] };
  });
  const settings = { after, followers, waves: rollout?.waves ?? [], soakMs: rollout?.soak ?? 0, checks };
  return { ...((rollout ?? followers[0]) && { rollout: settings }), ...(freezes.length > 0 && { freezes }) };
}

/** A schedule that cannot be followed would hold nothing. */
export async function freezeErrors(document: YamlDocument): Promise<Diagnostic[]> {
  const errors: Diagnostic[] = [];
  for (const [index, freeze] of listAt(document.value, 'freeze').entries()) {
    const schedule = textAt(freeze, 'schedule');
    const fault = schedule === undefined ? undefined : await scheduleFault(schedule.trim());
    const at = document.locate(['freeze', index, 'schedule']);
    if (fault) errors.push(errorAt(at, 'invalid-settings', `freeze[${index}].schedule ${fault}`));
  }
  return errors;
}

/** Names that lead nowhere. They hold up rollouts alone, so that a slip in another directory does not stop healing. */
export function referenceDiagnostics(
  document: YamlDocument,
  written: Written,
  siblings: Siblings,
  units: ReadonlyMap<string, Unit>,
): Diagnostic[] {
  const { name, rollout, freeze } = written;
  const found: Diagnostic[] = [];
  for (const [index, other] of (rollout?.after ?? []).entries()) {
    const refuse = (fault: string): number =>
      found.push(errorAt(document.locate(['rollout', 'after', index]), 'invalid-rollout', `rollout.after ${fault}`));
    if (other === name) refuse('names this instance itself; remove that');
    else if (!siblings.has(other))
      refuse(`names "${other}", and no ${SETTINGS_FILE} has that name${didYouMean(other, siblings.keys())}`);
    else if (predecessorsOf(other, written, siblings).has(name))
      refuse(`names "${other}", which waits for "${name}" in turn; remove one of the two`);
  }
  for (const [index, wave] of (rollout?.waves ?? []).entries()) {
    const fault = waveFault(wave, rollout?.waves?.slice(0, index) ?? [], [...units.values()]);
    const at = document.locate(['rollout', 'waves', index]);
    if (fault) found.push(errorAt(at, 'invalid-rollout', `rollout.waves[${index}] ${fault}`));
  }
  for (const [index, { play }] of (rollout?.checks ?? []).entries()) {
    if (play === undefined || valueAt(units.get(play), 'type') === 'play') continue;
    const message = `rollout.checks names "${play}", which is no Play of this instance${didYouMean(play, units.keys())}`;
    found.push(errorAt(document.locate(['rollout', 'checks', index, 'play']), 'invalid-rollout', message));
  }
  for (const [index, { except }] of (freeze ?? []).entries()) {
    for (const [place, id] of (except ?? []).entries()) {
      const message = `freeze[${index}].except names "${id}", which is no unit of this instance${didYouMean(id, units.keys())}`;
      if (!units.has(id))
        found.push(warningAt(document.locate(['freeze', index, 'except', place]), 'invalid-rollout', message));
    }
  }
  return found;
}

/** A wave that can take no unit is passed over, so the change would reach the others with no canary. */
function waveFault(wave: Wave, earlier: readonly Wave[], units: readonly Unit[]): string | undefined {
  if (earlier.some((each) => 'percent' in each && each.percent === 100))
    return 'comes after 100%, which leaves it no unit; put 100% last';
  if (!('selector' in wave) || units.length < 2 || units.some((unit) => isSelected(unit, wave.selector)))
    return undefined;
  const pairsOf = (labels: Unit['labels']): string[] => Object.entries(labels).map((label) => label.join('='));
  const known = new Set(units.flatMap(({ labels }) => pairsOf(labels)));
  const wanted = pairsOf(wave.selector);
  const [missing = ''] = wanted.filter((pair) => !known.has(pair));
  const advice = didYouMean(missing, known) || '; set that in metadata.labels of a definition, or remove the wave';
  return `selects no unit of this instance, as none has ${wanted.join(' and ')}${advice}`;
}

function predecessorsOf(start: string, { name, rollout }: Written, siblings: Siblings): Set<string> {
  const afterOf = (each: string): readonly string[] =>
    (each === name ? rollout?.after : siblings.get(each)?.after) ?? [];
  const found = new Set(afterOf(start));
  for (const each of found) for (const earlier of afterOf(each)) found.add(earlier);
  return found;
}

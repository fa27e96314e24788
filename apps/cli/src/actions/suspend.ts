import { type Chosen, resumeUnits, suspendUnits } from '@tenantry/commands';
import { Annotation, describeSuspension, UsageError } from '@tenantry/model';
import { ExitCode } from '../exit-code.ts';
import { say } from './print.ts';
import { type InstanceCommandOptions, withInstance } from './with-instance.ts';

export type SuspendOptions = InstanceCommandOptions & { all?: boolean; reason?: string };

export function suspend(units: readonly string[], options: SuspendOptions): Promise<number> {
  const chosen = choose(units, options);
  return withInstance(options, async (cluster, instance) => {
    const marks = await suspendUnits(cluster, instance, chosen, options.reason);
    say([
      ...marks.map((mark) => `${mark.unit ?? instance}: ${describeSuspension(mark)}`),
      `Nothing of ${marks.length > 1 || chosen === 'all' ? 'them' : 'it'} is applied, healed, pruned or run in ${instance} until "tenantry resume".`,
    ]);
    return ExitCode.fine;
  });
}

export function resume(units: readonly string[], options: SuspendOptions): Promise<number> {
  const chosen = choose(units, options);
  return withInstance(options, async (cluster, instance) => {
    const { lifted, held } = await resumeUnits(cluster, instance, chosen);
    const free = lifted.filter(({ unit }) => !held.some(({ id }) => id === unit));
    const told = new Set([...lifted.map(({ unit }) => unit), ...held.map(({ id }) => id)]);
    const idle = chosen === 'all' ? (told.size === 0 ? [instance] : []) : chosen.filter((id) => !told.has(id));
    say([
      ...free.map(({ unit }) => `${unit ?? instance}: resumed`),
      ...idle.map((id) => `${id}: was not suspended`),
      ...held.flatMap(({ id, inGit, mark }) => [
        ...(inGit ? [`${id}: git still suspends it; remove the annotation ${Annotation.suspend}`] : []),
        ...(mark
          ? [`${id}: stays suspended until "tenantry resume ${mark.unit ?? '--all'}"; ${describeSuspension(mark)}`]
          : []),
      ]),
      ...(free.length > 0
        ? [
            'The service, or the next "tenantry apply", now puts back what git sets. Fields added by hand stay, as drift.',
          ]
        : []),
    ]);
    return held.length > 0 ? ExitCode.problems : ExitCode.fine;
  });
}

function choose(units: readonly string[], { all = false }: SuspendOptions): Chosen {
  if (all && units.length > 0) throw new UsageError('name units or give --all, not both');
  if (!all && units.length === 0) throw new UsageError('name units, or give --all; "tenantry status" lists them');
  return all ? 'all' : units;
}

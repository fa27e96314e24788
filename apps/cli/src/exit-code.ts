import { isError, isTroubled, type Preview, type Result, type UnitCondition } from '@tenantry/model';

export const ExitCode = { fine: 0, problems: 1, changes: 1, error: 2 } as const;

type Findings = Pick<Result, 'diagnostics' | 'rollouts'> & { units: readonly Pick<UnitCondition, 'id' | 'state'>[] };

export function exitCodeOf(result: Findings): number {
  return hasProblems(result) ? ExitCode.problems : ExitCode.fine;
}

/** As `kubectl diff` does. */
export function diffExitCodeOf(result: Result): number {
  if (hasProblems(result)) return ExitCode.error;
  const acts = result.units.some(
    ({ changes, runsBecause, controller, hooks }) => changes[0] ?? runsBecause ?? controller ?? hooks,
  );
  return acts ? ExitCode.changes : ExitCode.fine;
}

export function previewExitCodeOf(preview: Preview): number {
  return preview.conflicts.length > 0 ? ExitCode.error : diffExitCodeOf(preview);
}

/** A query or a refused pod halts a rollout while its units are Ready or Waiting. */
function hasProblems({ units, diagnostics, rollouts = [] }: Findings): boolean {
  const halted = new Set(rollouts.flatMap(({ state, waves }) => (state === 'Halted' ? waves.flat() : [])));
  return diagnostics.some(isError) || units.some((unit) => isTroubled(unit) || halted.has(unit.id));
}

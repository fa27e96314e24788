import { posix } from 'node:path';
import {
  type Catalog,
  type Diagnostic,
  errorAt,
  formatDuration,
  isError,
  type SourceLocation,
  startOf,
  warningAt,
} from '@tenantry/model';
import type { Snapshot } from '../source/snapshot.ts';

/** Changes to `tenantry.yaml` that show in no object, and that a reviewer must not miss. */
export function settingsDiagnostics(base: Snapshot, merged: Snapshot): Diagnostic[] {
  const [before, after] = [base.catalog.instance, merged.catalog.instance];
  const at = startOf(posix.join(merged.path, 'tenantry.yaml'));
  if (!after) {
    const stop = errorAt(at, 'no-instance', 'without a valid tenantry.yaml, nothing is applied after the merge');
    return [...merged.catalog.diagnostics.filter((found) => isError(found) && found.file === at.file), stop];
  }
  if (!before) return [];
  if (before.name !== after.name) {
    const message = `name changes from "${before.name}" to "${after.name}", which makes another instance that owns none of the objects; change it back`;
    return [errorAt(at, 'instance-renamed', message)];
  }

  const weakened = [
    after.prune.graceMs < before.prune.graceMs &&
      `prune.grace falls from ${formatDuration(before.prune.graceMs)} to ${formatDuration(after.prune.graceMs)}`,
    after.prune.confirmAbove > before.prune.confirmAbove &&
      `prune.confirmAbove rises from ${before.prune.confirmAbove} to ${after.prune.confirmAbove}`,
  ];
  const warnings = weakened.flatMap((what) =>
    what ? warningAt(at, 'prune-guard-weakened', `${what}, which holds for removals after this merge`) : [],
  );
  return [...unconfinedErrors(base.catalog, merged.catalog, at), ...warnings];
}

/** Refuses a change of `teams` that would leave the teams' files to be read as the platform's. */
function unconfinedErrors(before: Catalog, after: Catalog, at: SourceLocation): Diagnostic[] {
  const teams = before.instance?.teams;
  if (teams === undefined || teams === after.instance?.teams) return [];
  const freed = [...after.units.values()].find(({ team, source }) => !team && source.file.startsWith(`${teams}/`));
  if (!freed) return [];
  const message = `teams no longer names "${teams}", so files such as ${freed.source.file} would be applied unconfined; keep the setting, or move or remove the directories`;
  return [errorAt(at, 'teams-unconfined', message)];
}

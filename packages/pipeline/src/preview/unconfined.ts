import { type Catalog, type Diagnostic, errorAt, type SourceLocation } from '@tenantry/model';

/** Refuses a change of `teams` that would leave the teams' files to be read as the platform's. */
export function unconfinedErrors(before: Catalog, after: Catalog, at: SourceLocation): Diagnostic[] {
  const teams = before.instance?.teams;
  if (teams === undefined || teams === after.instance?.teams) return [];
  const freed = [...after.units.values()].find(({ team, source }) => !team && source.file.startsWith(`${teams}/`));
  if (!freed) return [];
  const message = `teams no longer names "${teams}", so files such as ${freed.source.file} would be applied unconfined; keep the setting, or move or remove the directories`;
  return [errorAt(at, 'teams-unconfined', message)];
}

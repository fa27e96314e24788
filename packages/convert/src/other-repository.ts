import type { ValuePath } from '@tenantry/model';
import type { Findings, Origin } from './findings.ts';

/** For a definition whose files are in another repository or on another branch. `path` is where it says so. */
export function otherRepository(findings: Findings, origin: Origin, path: ValuePath): void {
  const advice = "copy them into this one, under a team's directory if they are a team's, and convert again";
  findings.edit(origin, path, `its files are in another repository or branch, so it was not converted; ${advice}`);
}

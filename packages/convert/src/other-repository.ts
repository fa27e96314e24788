import type { ValuePath } from '@tenantry/model';
import type { Findings, Origin } from './findings.ts';

/** For a definition whose files are in another repository or on another branch. `path` is where it says so. */
export function otherRepository(findings: Findings, origin: Origin, path: ValuePath): void {
  const advice =
    "if they are a team's, add a Source for their repository; otherwise copy them into this one, and convert again";
  findings.edit(origin, path, `its files are in another repository or branch, so it was not converted; ${advice}`);
}

import type { SandboxGitea } from '@tenantry/sandbox';
import type { Contents } from './cluster/same-objects.ts';
import type { Options } from './options.ts';
import type { Results } from './results.ts';
import type { Workload } from './workload.ts';

export type FloorWork = 'onboard' | 'flavor edit';

/** What lasts for a whole run. */
export interface Bench {
  options: Options;
  results: Results;
  workload: Workload;
  gitea: SandboxGitea;
  scratch: string;
  /** A copy, which a build during the run cannot change. */
  bundle: string;
  /** Absent unless its scenario is chosen. */
  helmfile: string | undefined;
  /** What the floor left, by its work and size. */
  expected: Map<`${FloorWork} at ${number}`, Contents>;
  /** Writes the results so far, if there is an --out. */
  save(): void;
}

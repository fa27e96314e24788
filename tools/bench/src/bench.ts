import type { SandboxGitea } from '@tenantry/sandbox';
import type { Contents } from './cluster/same-objects.ts';
import type { Options } from './options.ts';
import type { Results } from './results.ts';
import type { Workload } from './workload.ts';

/** What lasts for a whole run. */
export interface Bench {
  options: Options;
  results: Results;
  workload: Workload;
  gitea: SandboxGitea;
  scratch: string;
  /** A copy, which a build during the run cannot change. */
  bundle: string;
  /** Absent with --no-peers. */
  helmfile: string | undefined;
  /** What the floor left, by size. */
  expected: Map<number, Contents>;
}

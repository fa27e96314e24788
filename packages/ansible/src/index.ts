export { createAnsible } from './ansible.ts';
export { needsNoDownload } from './collections.ts';
export { reachesAnsible } from './environment.ts';
export { type AnsibleFacts, hasAnsible, inspectAnsible } from './inspect.ts';
export { packContent } from './pack.ts';
export { requireSandbox } from './sandbox.ts';
export type { Ansible, MetricChange, PackedContent, Problem, RunOptions, RunResult } from './types.ts';

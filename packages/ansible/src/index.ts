export { createAnsible } from './ansible.ts';
export { type AnsibleFacts, inspectAnsible } from './inspect.ts';
export { packContent } from './pack.ts';
export type { Ansible, AnsibleOptions, PackedContent, Problem, RunOptions, RunRequest, RunResult } from './types.ts';

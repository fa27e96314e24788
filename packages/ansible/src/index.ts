export { createAnsible } from './ansible.ts';
export { packContent } from './pack.ts';
export type { Ansible, AnsibleOptions, PackedContent, Problem, RunOptions, RunRequest, RunResult } from './types.ts';

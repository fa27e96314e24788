import { UnreachableError } from '@tenantry/model';
import { RunRecord } from './events.ts';
import { inventoryArguments } from './hosts.ts';
import { lintContent } from './lint.ts';
import { ContentError, errorOf, tidy } from './messages.ts';
import { playbookCommand } from './playbook-command.ts';
import { type Job, prepare, type Prepared } from './prepare.ts';
import { runProgram } from './process.ts';
import type { Problem } from './types.ts';
import { Masking } from './vaults.ts';

/** A check has neither the variables, the vault password nor the HOME that a run has. */
const NEEDS_A_RUN = /is undefined|no vault secrets|[\s'"]\/opt\/ansible\//i;
const NETWORK_FAULT = /urlopen error|timed out|could not resolve host|failed to connect|HTTP Code: (5\d\d|429)/i;

export async function checkContent(job: Job, lint: boolean): Promise<Problem[]> {
  try {
    const prepared = await prepare(job);
    const problem = await checkSyntax(job, prepared);
    if (problem) return [problem];
    return lint ? await lintContent(job, prepared) : [];
  } catch (error) {
    if (!(error instanceof ContentError)) throw error;
    const message = tidy(error.message, job.workspace);
    if (NETWORK_FAULT.test(error.message)) throw new UnreachableError(message);
    return [{ severity: 'error', code: 'ansible-requirements', message, source: error.source }];
  }
}

async function checkSyntax(job: Job, { env, launcher }: Prepared): Promise<Problem | undefined> {
  const { workspace } = job;
  const command = await playbookCommand(job, ['--syntax-check', ...(await inventoryArguments(job))], []);
  const masking = new Masking([], []);
  const record = new RunRecord(workspace, masking);
  const exit = await runProgram(launcher, { ...command, env, onEvent: (line) => record.read(line) });
  if (exit.code === 0) return undefined;
  const error = errorOf(exit, workspace);
  const message = tidy(error.message, workspace, masking.redact);
  if (!NEEDS_A_RUN.test(error.message)) return { ...error, severity: 'error', code: 'ansible-syntax', message };
  return {
    ...error,
    severity: 'warning',
    code: 'ansible-unchecked',
    message: `Ansible cannot check this before it runs: ${message}`,
  };
}

import { symlink } from 'node:fs/promises';
import { basename, join } from 'node:path';
import {
  credentialsAmong,
  formatDuration,
  HIGHEST_VERBOSITY,
  listAt,
  readYaml,
  secretsAmong,
  textAt,
} from '@tenantry/model';
import { RunRecord } from './events.ts';
import { inventoryArguments, sshVariables } from './hosts.ts';
import { ContentError, errorOf, warningsOf } from './messages.ts';
import { playbookCommand } from './playbook-command.ts';
import { callbackVariables, type Job, prepare } from './prepare.ts';
import { type Exit, runProgram } from './process.ts';
import type { RunOptions, RunRequest, RunResult } from './types.ts';
import { encodeVars } from './vars.ts';
import { Masking, type Vault, vaultsIn } from './vaults.ts';

const MOST_WARNINGS = 10;

export async function runPlaybook(job: Job, request: RunRequest, onLine: RunOptions['onLine']): Promise<RunResult> {
  const vaults = vaultsIn(request);
  const masking = new Masking(secretsOf(job, request), vaults);
  const record = new RunRecord(job.workspace, masking, onLine);
  try {
    const exit = await launch(job, request, vaults, (line) => record.read(line));
    const { notice } = masking;
    for (const warning of notice ? [] : warningsOf(exit).slice(0, MOST_WARNINGS)) record.say(`warning: ${warning}`);
    if (exit.code === 0) record.noteCleanExit();
    const explained = record.ended && (exit.code === 0 || record.hasFailures);
    if (explained) return record.result();
    return record.result({ ...errorOf(exit, job.workspace), ...(notice && { message: notice }) });
  } catch (error) {
    if (error instanceof ContentError) return record.result(error);
    if (!(error instanceof TimeUp)) throw error;
    const task = record.currentTask();
    const message = `Timed out after ${formatDuration(request.timeoutMs)}${task ? `, in task "${task.name}"` : ''}.`;
    return record.result({ message, source: task?.source });
  }
}

/** The reason with which a job's signal is aborted when its time is over. */
export class TimeUp extends Error {
  override readonly name = 'TimeUp';
}

async function launch(
  job: Job,
  request: RunRequest,
  vaults: readonly Vault[],
  onEvent: (line: string) => void,
): Promise<Exit> {
  const { workspace } = job;
  const { vars, unsafeVars, vaultPassword, kubeconfig, verbosity = 0 } = request;
  for (const path of request.home ?? [])
    await symlink(workspace.inProject(path), join(workspace.root, 'home', basename(path)));
  const args = [
    ...(request.args ?? []),
    ...(await inventoryArguments(job, request)),
    ...['--extra-vars', `@${await workspace.write('vars.json', encodeVars(vars, unsafeVars))}`],
    ...(vaultPassword ? ['--vault-password-file', await workspace.write('vault-password', vaultPassword)] : []),
  ];
  const command = await playbookCommand(job, args, vaults);
  const prepared = await prepare(job, kubeconfig);
  const env = {
    // As in the Operator SDK's scaffold.
    ...(request.isWatch && { ANSIBLE_GATHERING: 'explicit' }),
    ...prepared.env,
    ...(await sshVariables(job, request)),
    ...callbackVariables(job),
    ANSIBLE_VERBOSITY: String(Math.max(0, Math.min(Math.trunc(verbosity), HIGHEST_VERBOSITY))),
    // Otherwise an inventory that cannot be read counts as empty.
    ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED: 'true',
  };
  return runProgram(prepared.launcher, { ...command, env, onEvent, warm: request.isWatch ? job.warm : undefined });
}

function secretsOf({ inherited }: Job, request: RunRequest): string[] {
  const { secrets, vars, unsafeVars, sshKey, vaultPassword, kubeconfig = '' } = request;
  const [config] = readYaml(kubeconfig, { file: 'kubeconfig', duplicateKeys: 'error' }).documents;
  const credentials = listAt(config?.value, 'users').flatMap((user) =>
    ['token', 'password', 'client-key-data'].map((field) => textAt(user, 'user', field)),
  );
  const ofEnvironment = Object.entries(inherited).map(([name, value]) =>
    /_(TOKEN|PASSWORD|PASS)$/.test(name) && !name.includes('_ASK_') ? value : /:\/\/[^/:@]*:([^/]+)@/.exec(value)?.[1],
  );
  const known = [...secrets, sshKey, vaultPassword, ...credentials, ...ofEnvironment];
  return [...known.filter((value) => value !== undefined), ...secretsAmong(vars), ...credentialsAmong(unsafeVars)];
}

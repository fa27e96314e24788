import { createProgram } from '@tenantry/cli';
import { messageOf } from '@tenantry/model';
import { type Command, CommanderError } from 'commander';

export interface Run {
  code: number;
  /** Standard output and standard error, as a terminal shows them. */
  output: string;
}

type Env = Record<string, string>;

/** The commands that `tenantry --help` lists. */
export function listedCommands(): Command[] {
  const program = createProgram();
  return program.commands.filter((command) => program.createHelp().visibleCommands(program).includes(command));
}

/** Why the real program refuses a command line, if it does. No action runs. */
export async function refusalOf(args: readonly string[], env: Env): Promise<string | undefined> {
  const program = createProgram();
  for (const command of [program, ...program.commands]) {
    command.configureOutput({ writeOut: () => undefined, writeErr: () => undefined });
    if (command !== program) command.action(() => undefined);
  }
  const { code, output } = await runProgram(program, args, env);
  return code === 0 ? undefined : output.trim();
}

/** Runs the real program in this process, which spares a start for each example. */
export async function runTenantry(args: readonly string[], directory: string, env: Env): Promise<Run> {
  const before = process.cwd();
  process.chdir(directory);
  try {
    return await runProgram(createProgram(), args, env);
  } finally {
    process.chdir(before);
  }
}

async function runProgram(program: Command, args: readonly string[], env: Env): Promise<Run> {
  const { env: ownEnv, exitCode, stdout, stderr } = process;
  const writes = [stdout, stderr].map((stream) => ({ stream, write: stream.write.bind(stream) }));
  let output = '';
  for (const { stream } of writes) stream.write = (text) => Boolean((output += String(text)));
  process.env = { PATH: ownEnv.PATH, NO_COLOR: '1', TERM: 'dumb', ...env };
  process.exitCode = 0;
  try {
    await program.parseAsync(args, { from: 'user' });
    return { code: process.exitCode, output };
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return { code: 0, output };
    return { code: 2, output: output || messageOf(error) };
  } finally {
    for (const { stream, write } of writes) stream.write = write;
    process.env = ownEnv;
    process.exitCode = exitCode;
  }
}

import { execFile, type ExecFileOptions } from 'node:child_process';
import { promisify } from 'node:util';

/** Runs a short command and returns its standard output. A failure's message has its standard error. */
export async function run(
  command: string,
  args: readonly string[],
  { input, ...options }: ExecFileOptions & { input?: string } = {},
): Promise<string> {
  const running = promisify(execFile)(command, args, { ...options, encoding: 'utf8', maxBuffer: Infinity });
  // A command may end without reading its input; its exit code tells the rest.
  running.child.stdin?.on('error', () => undefined).end(input);
  return (await running).stdout;
}

import { ExitCode } from './exit-code.ts';

/** A reader such as `head` may leave early. The command then still finishes, and keeps its own exit code. */
export function tolerateClosedPipes(): void {
  process.stderr.on('error', () => undefined);
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE') return;
    process.stderr.write(`error: cannot write the output: ${error.message}\n`);
    process.once('exit', () => (process.exitCode = ExitCode.error));
  });
}

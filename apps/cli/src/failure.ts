import { messageOf } from '@tenantry/model';
import { colorsFor, printable } from '@tenantry/report';
import { CommanderError } from 'commander';
import { ExitCode } from './exit-code.ts';

/** By name, so that no package is loaded only to recognise its error. */
const EXPECTED_ERRORS = ['UsageError', 'UnreachableError', 'ApiError'];

/** Says why a command could not run, and gives its exit code. Only a fault of our own gets a stack trace. */
export function reportFailure(error: unknown): number {
  // Commander has printed its message already, and throws after --help too.
  if (error instanceof CommanderError) return error.exitCode === 0 ? ExitCode.fine : ExitCode.error;

  const isFault = error instanceof Error && !EXPECTED_ERRORS.includes(error.name) && !('syscall' in error);
  const text = (isFault ? error.stack : undefined) ?? messageOf(error);
  process.stderr.write(`${colorsFor(process.stderr, process.env).red('error:')} ${printable(text)}\n`);
  return ExitCode.error;
}

import { messageOf } from '@tenantry/model';
import { colorsFor, printable } from '@tenantry/report';
import { CommanderError } from 'commander';
import { ExitCode } from './exit-code.ts';

/** Errors that we throw on purpose have names of their own, and the system's name a call. */
const FAULT_NAME = /^(Type|Range|Reference|Syntax)?Error$/;

/** Says why a command could not run, and gives its exit code. Only a fault of our own gets a stack trace. */
export function reportFailure(error: unknown): number {
  // Commander has printed its message already, and throws after --help too.
  if (error instanceof CommanderError) return error.exitCode === 0 ? ExitCode.fine : ExitCode.error;

  const isFault = error instanceof Error && FAULT_NAME.test(error.name) && !('syscall' in error);
  const text = (isFault ? error.stack : undefined) ?? messageOf(error);
  process.stderr.write(`${colorsFor(process.stderr, process.env).red('error:')} ${printable(text)}\n`);
  return ExitCode.error;
}

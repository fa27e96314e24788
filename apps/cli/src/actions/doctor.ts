import { count } from '@tenantry/model';
import { type Colors, colorsFor, jsonText, oneLine } from '@tenantry/report';
import type { Check } from '../doctor/check.ts';
import { examine } from '../doctor/examine.ts';
import type { DoctorFlags } from '../doctor/visit.ts';
import { ExitCode } from '../exit-code.ts';
import { withScope } from '../scope.ts';

const COLORS = { ok: 'green', warning: 'yellow', failed: 'red', skipped: 'dim' } as const;
const STATUS_WIDTH = 'warning  '.length;

export async function doctor(flags: DoctorFlags): Promise<never> {
  const checks = await withScope((scope) => examine(flags, process.env, scope));
  const text =
    flags.output === 'json' ? jsonText({ checks }) : formatChecks(checks, colorsFor(process.stdout, process.env));
  await new Promise((resolve) => process.stdout.write(text, resolve));
  // What a check has given up waiting for would keep the process alive.
  process.exit(exitCodeOf(checks));
}

function exitCodeOf(checks: readonly Check[]): number {
  const failures = checks.filter(({ status }) => status === 'failed');
  if (failures.some(({ name }) => name !== 'repository')) return ExitCode.error;
  return failures.length > 0 ? ExitCode.problems : ExitCode.fine;
}

function formatChecks(checks: readonly Check[], colors: Colors): string {
  const width = Math.max(...checks.map(({ name }) => name.length)) + 2;
  const lines = checks.flatMap(({ name, status, message, fix }) => [
    colors[COLORS[status]](status.padEnd(STATUS_WIDTH)) + name.padEnd(width) + oneLine(message),
    ...(fix ? [`${' '.repeat(STATUS_WIDTH + width)}${colors.bold('fix:')} ${oneLine(fix)}`] : []),
  ]);
  const amount = (wanted: Check['status']): number => checks.filter(({ status }) => status === wanted).length;
  return `${lines.join('\n')}\n\n${count(amount('failed'), 'failure')}, ${count(amount('warning'), 'warning')}\n`;
}

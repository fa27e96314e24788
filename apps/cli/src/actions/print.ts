import type { Result } from '@tenantry/model';
import { type Colors, colorsFor, formatJson, oneLine } from '@tenantry/report';

export interface OutputOptions {
  output: 'text' | 'json';
}

export function printResult(
  result: Result,
  { output }: OutputOptions,
  formatText: (result: Result, colors: Colors) => string,
): void {
  process.stdout.write(
    output === 'json' ? formatJson(result) : formatText(result, colorsFor(process.stdout, process.env)),
  );
}

export function say(lines: readonly string[]): void {
  process.stdout.write(lines.map((line) => `${oneLine(line)}\n`).join(''));
}

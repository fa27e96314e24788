import type { Result } from '@tenantry/model';
import { type Colors, colorsFor, formatJson } from '@tenantry/report';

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

import { type Diagnostic, isError } from '@tenantry/model';
import { oneLine, printable } from '../printable.ts';
import type { Colors } from './colors.ts';

/** In the form that editors and CI systems read. Errors come last, where the eye lands. */
export function formatDiagnostics(diagnostics: readonly Diagnostic[], colors: Colors): string {
  const errorsLast = diagnostics.toSorted((left, right) => Number(isError(left)) - Number(isError(right)));
  return errorsLast.map((diagnostic) => formatDiagnostic(diagnostic, colors)).join('');
}

function formatDiagnostic({ severity, file, line, column, message, code }: Diagnostic, colors: Colors): string {
  const place = colors.bold(`${oneLine(file)}:${line}:${column}:`);
  const label = (severity === 'error' ? colors.red : colors.yellow)(`${severity}:`);
  const text = printable(message.trim()).replaceAll('\n', '\n    ');
  return `${place} ${label} ${text} ${colors.dim(`[${code}]`)}\n`;
}

import { type Diagnostic, errorAt, firstProblems, LIMITS, warningAt } from '@tenantry/model';
import type { Assignment } from './parameters.ts';

const ENTRY = /^(?:export )?([A-Za-z_][\w.]*)=(.*)$/s;
const SHELL_HABITS = [
  [/^(["']).*\1$/s, 'the quotes are'],
  [/\s#\s/, '"#" and what follows are'],
] as const;
const CODE = 'invalid-parameter-file';

/** Reads a `.env` file. Quotes and `#` are part of a value. No message quotes a line, as it may hold a secret. */
export function readParameterFile(
  text: string,
  file: string,
): { assignments: Assignment[]; diagnostics: Diagnostic[] } {
  const assignments: Assignment[] = [];
  const diagnostics: Diagnostic[] = [];
  const warnings: Diagnostic[] = [];
  const lines = text.replace(/(?:\r\n?|\n)$/, '').split(/\r\n?|\n/);
  let open: { text: string; line: number } | undefined;

  for (const [index, written] of lines.entries()) {
    if (diagnostics.length >= LIMITS.fileProblems) break;
    const line = written.trim();
    const source = { file, line: open?.line ?? index + 1, column: 1 };
    const continues = line.endsWith('\\');
    if (!open && (line === '' || line.startsWith('#'))) {
      const message = 'in OpenShift\'s tools, a comment that ends in "\\" hides the next line; remove the "\\"';
      if (continues) diagnostics.push(errorAt(source, CODE, message));
      continue;
    }
    const joined = (open?.text ?? '') + (continues ? `${line.slice(0, -1)} ` : line);
    open = continues ? { text: joined, line: source.line } : undefined;
    if (open) continue;

    if (assignments.length === LIMITS.templateParameters) {
      diagnostics.push(errorAt(source, CODE, `there are more than ${LIMITS.templateParameters} entries`));
      break;
    }
    const [, name, value] = ENTRY.exec(joined) ?? [];
    if (name === undefined || value === undefined) {
      diagnostics.push(errorAt(source, CODE, `this line is not NAME=value; ${adviceOn(joined)}`));
      continue;
    }
    assignments.push({ name, value, source });
    const kept = SHELL_HABITS.find(([pattern]) => pattern.test(value))?.[1];
    if (kept)
      warnings.push(warningAt(source, 'literal-value', `as in OpenShift, ${kept} part of the value of ${name}`));
  }
  if (open) {
    const message = 'this entry ends in "\\", but no line follows; remove the "\\"';
    diagnostics.push(errorAt({ file, line: open.line, column: 1 }, CODE, message));
  }
  return { assignments, diagnostics: firstProblems([...diagnostics, ...warnings]) };
}

function adviceOn(line: string): string {
  if (!line.includes('=')) return 'to continue a value, end the line before with "\\"';
  if (/^(?:export )?[\w.]+\s+=/.test(line)) return 'remove the space before "="';
  return 'a name is letters, digits and "_", and does not start with a digit';
}

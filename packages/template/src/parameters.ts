import {
  describeLocation,
  type Diagnostic,
  didYouMean,
  errorAt,
  LIMITS,
  type SourceLocation,
  type Template,
  type TemplateParameter,
  warningAt,
} from '@tenantry/model';
import { parseExpression } from './expression.ts';

export interface Assignment {
  name: string;
  /** Empty text clears the Template's default. */
  value: string;
  source: SourceLocation;
}

/** Gives the parameters their values, and reports all that keeps the Template from being processed. */
export function assignParameters(
  template: Template,
  assignments: readonly Assignment[],
): { template: Template; diagnostics: Diagnostic[] } {
  const names = new Set(template.parameters.map(({ name }) => name));
  const given = new Map<string, Assignment>();
  const diagnostics: Diagnostic[] = [];
  for (const assignment of assignments) {
    if (diagnostics.length >= LIMITS.fileProblems) break;
    const { name, source } = assignment;
    const earlier = given.get(name);
    if (earlier) {
      const message = `parameter "${name}" is also given at ${describeLocation(earlier.source)}; remove one`;
      diagnostics.push(errorAt(source, 'duplicate-parameter', message));
    } else if (names.has(name)) {
      given.set(name, assignment);
    } else {
      const advice = didYouMean(name, names) || `; it has ${[...names].join(', ') || 'none'}`;
      diagnostics.push(errorAt(source, 'unknown-parameter', `the Template has no parameter "${name}"${advice}`));
    }
  }
  const parameters = template.parameters.map((each): TemplateParameter => {
    const own = given.get(each.name);
    return own ? { ...each, value: own.value, assigned: { source: own.source, default: each.value } } : each;
  });
  return { template: { ...template, parameters }, diagnostics: [...diagnostics, ...parameters.flatMap(problemsOf)] };
}

function problemsOf({ name, value, generate, from, required, source }: TemplateParameter): Diagnostic[] {
  if (value !== '') return [];
  const error = (code: string, fault: string): Diagnostic[] => [errorAt(source, code, `parameter "${name}" ${fault}`)];
  if (generate === '') return required ? error('missing-parameter', 'is required; give it a value') : [];
  if (generate !== 'expression') return error('invalid-generator', 'has an unknown generator; write "expression"');
  if (from === '') return error('invalid-generator', 'is generated, and so needs "from", such as "[a-zA-Z0-9]{16}"');

  const { parts, fault } = parseExpression(from);
  if (fault) return error('invalid-generator', `cannot be generated: ${fault}`);
  if (parts.some((part) => typeof part !== 'string')) return [];
  const message = `parameter "${name}" is not random: "from" has no [class]{length} of letters, digits, "-" and "\\", so its text is the value`;
  return [warningAt(source, 'constant-generator', message)];
}

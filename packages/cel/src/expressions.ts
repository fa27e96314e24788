import type { Evaluation } from './messages.ts';
import type { EvaluatorProcess } from './process.ts';

// Few repositories have an expression, so nothing is loaded or started before the first.
let evaluator: Promise<EvaluatorProcess> | undefined;

/** What keeps an expression from ever giving true or false. It is not evaluated. */
export async function faultIn(expression: string): Promise<string | undefined> {
  const { createEnvironment, summaryOf } = await import('./environment.ts');
  const { valid, type = 'dyn', error } = createEnvironment().check(expression);
  if (!valid) return summaryOf(error);
  return ['bool', 'dyn'].includes(type) ? undefined : `it gives ${type}, and not true or false`;
}

/** No expression can block or crash the caller. */
export async function evaluate(expression: string, variables: object): Promise<Evaluation> {
  evaluator ??= import('./process.ts').then(({ EvaluatorProcess }) => new EvaluatorProcess());
  return (await evaluator).evaluate({ expression, variables });
}

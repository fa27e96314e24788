import { Composer, type CST, type Document } from 'yaml';
import { LIMITS } from '../limits.ts';

type OnError = (source: unknown, code: string, message: string, isWarning?: boolean) => void;

/**
 * Gives the structure only: every scalar stays text, and merges and duplicate keys are left alone. A text with no
 * document gives an empty one, which keeps its errors.
 */
export function* composeDocuments(tokens: Iterable<CST.Token>, end: number): Generator<Document.Parsed> {
  const composer = new Composer({
    schema: 'failsafe',
    resolveKnownTags: false,
    merge: false,
    uniqueKeys: false,
    logLevel: 'silent',
  });
  // The library keeps every error with a stack trace, and has no option against that. Two characters can make one.
  const hooks = composer as unknown as { onError: OnError };
  const { onError } = hooks;
  let errors = 0;
  hooks.onError = (source, code, message, isWarning) => {
    if (!isWarning && ++errors <= LIMITS.fileProblems) onError(source, code, message);
  };
  for (const token of tokens) {
    if (token.type === 'document') errors = 0;
    if (token.type !== 'error' || ++errors <= LIMITS.fileProblems) yield* composer.next(token);
  }
  yield* composer.end(true, end);
}

/** Map keys and list indexes. `*` stands for all of them, and `name=web` for the list item with that field. */
export type FieldPath = readonly string[];

const DOTTED_STEP = /(?:^|\.)([^.[\]"\s]+)|\.?\["([^"]+)"\]|\[([^\]"]+)\]/gy;

/**
 * Reads paths separated by commas or line breaks: `spec.replicas`, `webhooks[*].clientConfig`,
 * `metadata.labels["example.org/a"]`, or the JSON pointer `/spec/replicas`. Undefined if one is malformed.
 */
export function parseFieldPaths(text: string): FieldPath[] | undefined {
  const written = text.split(/[,\n]/).map((part) => part.trim());
  const paths = written.filter(Boolean).map((part) => (part.startsWith('/') ? fromPointer(part) : fromDotted(part)));
  return paths.every((path) => path !== undefined) ? paths : undefined;
}

function fromPointer(pointer: string): FieldPath | undefined {
  const steps = pointer.slice(1).split('/');
  return steps.includes('') ? undefined : steps.map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
}

function fromDotted(text: string): FieldPath | undefined {
  if (text.replace(DOTTED_STEP, '') !== '') return undefined;
  return [...text.matchAll(DOTTED_STEP)].map((match) => match[1] ?? match[2] ?? match[3] ?? '');
}

/** In the first of the forms that `parseFieldPaths` reads. */
export function describeFieldPath(
  path: readonly (string | number)[],
  isIndex = (step: string | number): boolean => typeof step === 'number',
): string {
  const steps = path.map((step) => {
    if (isIndex(step)) return `[${step}]`;
    return /^[\w-]+$/.test(String(step)) ? `.${step}` : `[${JSON.stringify(step)}]`;
  });
  return steps.join('').replace(/^\./, '');
}

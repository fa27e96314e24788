import { listedCommands } from './cli.ts';
import type { Page } from './page.ts';

const VARIABLE = /\bTENANTRY_[A-Z_]*[A-Z]\b/g;

/** The variables that the sources name, apart from those that belong to a flag. */
export function variablesIn(sources: ReadonlyMap<string, string>): string[] {
  const ofFlags = flagVariables();
  return [...new Set([...sources.values()].join('\n').match(VARIABLE))].filter((name) => !ofFlags.includes(name));
}

/** The variables on a page that neither belong to a flag nor are among `named`, with or without `_FILE`. */
export function unknownVariables({ path, text }: Page, named: readonly string[]): string[] {
  const known = new Set([...flagVariables(), ...named, ...named.map((name) => `${name}_FILE`)]);
  return [...new Set(text.match(VARIABLE))].flatMap((name) =>
    known.has(name) ? [] : `${path}: nothing reads ${name}`,
  );
}

function flagVariables(): string[] {
  return listedCommands().flatMap(({ options }) => options.flatMap(({ envVar }) => envVar ?? []));
}

import type { Command } from 'commander';
import { suggest } from './suggest.ts';

/** What the scripts read. */
export async function answer(program: Command, typed: readonly string[]): Promise<string> {
  const suggestion = suggest(program, typed);
  if (suggestion.type === 'words') return listed(suggestion.words);
  if (suggestion.type !== 'units') return `${suggestion.type}\n`;
  const { unitIdsIn } = await import('./unit-ids.ts');
  return listed((await unitIdsIn(suggestion)).map((id) => [id]));
}

function listed(words: readonly (readonly [word: string, description?: string])[]): string {
  const lines = words
    .filter(([word]) => !/\p{Cc}/u.test(word))
    .map(([word, description = '']) => `${word}\t${description}`);
  return `${['words', ...lines].join('\n')}\n`;
}

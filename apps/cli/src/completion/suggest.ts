import type { Command, Option } from 'commander';

export type Suggestion =
  | { type: 'words'; words: (readonly [word: string, description?: string])[] }
  | { type: 'files' | 'directories' }
  /** `source` and `path` are as the command line has them so far. */
  | { type: 'units'; source?: string; path?: string };

/** By the name of an argument, or the placeholder of a flag's value. */
const TYPES: Partial<Record<string, 'files' | 'directories' | 'units'>> = {
  file: 'files',
  program: 'files',
  dir: 'directories',
  directory: 'directories',
  source: 'directories',
  id: 'units',
  unit: 'units',
};

/** What may stand for the last of these words, which follow the program's name. The shell keeps those that match. */
export function suggest(program: Command, typed: readonly string[]): Suggestion {
  const words = withValuesApart(typed);
  const current = words.pop() ?? '';
  const help = program.createHelp();
  const given = new Map<string, string>();
  let [command, position, takesFlags] = [program, 0, true];
  let awaiting: Option | undefined;
  const argumentAt = (): Command['registeredArguments'][number] | undefined =>
    command.registeredArguments.find(({ variadic }, index) => index === position || (variadic && index < position));

  for (const word of words) {
    if (awaiting) {
      given.set(awaiting.name(), word);
      awaiting = undefined;
    } else if (word === '--') {
      takesFlags = false;
    } else if (takesFlags && /^-./.test(word)) {
      awaiting = command.options.find(({ long, short, required }) => required && [long, short].includes(word));
    } else if (command.commands.length === 0) {
      given.set(argumentAt()?.name() ?? '', word);
      position++;
    } else if (word !== 'help') {
      const next = command.commands.find((each) => each.name() === word);
      if (!next) return { type: 'words', words: [] };
      command = next;
    }
  }

  function valuesOf(name = '', choices: readonly string[] = []): Suggestion {
    const type = choices.length > 0 ? undefined : TYPES[name];
    if (type === 'units') return { type, source: given.get('source'), path: given.get('path') };
    return type ? { type } : { type: 'words', words: choices.map((choice) => [choice]) };
  }

  if (awaiting) return valuesOf(/<(\w+)/.exec(awaiting.flags)?.[1], awaiting.argChoices);
  if (takesFlags && current.startsWith('-')) {
    const options = help.visibleOptions(command);
    return { type: 'words', words: options.map(({ long, flags, description }) => [long ?? flags, description]) };
  }
  if (command.commands.length > 0) {
    const commands = help.visibleCommands(command);
    return { type: 'words', words: commands.map((each) => [each.name(), help.subcommandDescription(each)]) };
  }
  return valuesOf(argumentAt()?.name(), argumentAt()?.argChoices);
}

/** `--flag=value` becomes two words. Bash has cut each word at `=` and `:`, so those are joined first. */
function withValuesApart(typed: readonly string[]): string[] {
  const words: string[] = [];
  for (const [index, word] of typed.entries()) {
    const continues = /^[=:]$/.test(word) || (word !== '' && /^[=:]$/.test(typed[index - 1] ?? ''));
    words.push(continues ? `${words.pop() ?? ''}${word}` : word);
  }
  return words.flatMap((word) => /^(--[^=]+)=(.*)$/s.exec(word)?.slice(1) ?? word);
}

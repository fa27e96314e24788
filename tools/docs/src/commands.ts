import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parseJson, valueAt } from '@tenantry/model';
import type { Command } from 'commander';
import { CHECKOUT, readCheckout } from './checkout.ts';
import { listedCommands, refusalOf } from './cli.ts';
import { codeOf, type Page, placeOf } from './page.ts';
import { type ShellCommand, stepsOf } from './shell.ts';

const FLAG = /(?<![\w-])--[a-z][a-z-]*/g;

/** Command lines that would be refused, and commands or flags in the text that do not exist. */
export async function commandProblems(page: Page): Promise<string[]> {
  const problems: string[] = [];
  for (const block of page.blocks) {
    for (const command of stepsOf(block).flatMap(({ commands }) => commands)) {
      const problem = await problemOf(command);
      if (problem !== undefined) problems.push(`${block.at}: ${command.words.join(' ')}: ${problem}`);
    }
  }
  const commands = listedCommands();
  for (const node of page.nodes.filter((each) => each.type === 'inlineCode')) {
    const problem = scriptProblem(node.value.split(' ')) ?? mentionProblem(node.value, commands);
    if (problem !== undefined) problems.push(`${placeOf(page.path, node)}: ${problem}`);
  }
  return problems;
}

/** Commands that no page shows, and flags that no page gives together with their command. */
export function undocumentedCommands(pages: readonly Page[]): string[] {
  const codes = pages.map((page) => codeOf(page).join('\n'));
  return listedCommands().flatMap((command) => {
    const mention = new RegExp(`(^|tenantry )${command.name()}(?![\\w/-])`, 'm');
    const telling = codes.filter((code) => mention.test(code));
    if (telling.length === 0) return command.name();
    const documented = new Set(telling.join('\n').match(FLAG));
    return flagsOf(command).flatMap((flag) => (documented.has(flag) ? [] : `${command.name()} ${flag}`));
  });
}

async function problemOf({ words, env }: ShellCommand): Promise<string | undefined> {
  const missing = words.find((word) => word.startsWith('examples/') && !existsSync(join(CHECKOUT, word)));
  if (missing !== undefined) return `there is no ${missing}`;
  // Also one that another program starts, as in `kubectl exec … -- tenantry doctor`.
  const start = words.findIndex((word, index) => word === 'tenantry' && [undefined, '--'].includes(words[index - 1]));
  return start < 0 ? scriptProblem(words) : refusalOf(words.slice(start + 1), env);
}

function scriptProblem([program, verb, script]: readonly string[]): string | undefined {
  if (program !== 'npm' || verb !== 'run' || script === undefined) return undefined;
  const exists = valueAt(parseJson(readCheckout('package.json')), 'scripts', script) !== undefined;
  return exists ? undefined : `package.json has no script ${script}`;
}

/** A sentence may leave a command's arguments out, so only the names are checked. */
function mentionProblem(text: string, commands: readonly Command[]): string | undefined {
  const [, name, rest = ''] = /^tenantry ([a-z][a-z-]*)([^|&;)]*)/.exec(text) ?? [];
  if (name === undefined) return undefined;
  const command = commands.find((each) => each.name() === name);
  if (!command) return `there is no command ${name}`;
  const unknown = rest.match(FLAG)?.find((flag) => flag !== '--help' && !flagsOf(command).includes(flag));
  return unknown && `${name} has no flag ${unknown}`;
}

function flagsOf({ options }: Command): string[] {
  return options.flatMap(({ long, hidden }) => (long === undefined || hidden ? [] : long));
}

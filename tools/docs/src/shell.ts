import { parse } from 'shell-quote';
import type { Block } from './page.ts';

/** One line as it is typed. */
export interface Step {
  line: string;
  /** What a `console` block shows below it. */
  output: string;
  commands: ShellCommand[];
}

export interface ShellCommand {
  /** The program and its arguments. */
  words: string[];
  /** What the block has exported so far, and what is set for this command alone. */
  env: Record<string, string>;
}

export const SHELL_LANGUAGES = ['sh', 'bash', 'zsh', 'fish', 'console'];

const ASSIGNMENT = /^(\w+)=(.*)$/s;
const REDIRECTIONS = ['>', '>>', '<', '>&', '<<<'];
const PREFIXES = ['export', 'env', 'exec', 'sudo', 'npx', 'time', 'if', 'then', 'do', '!'];

export function stepsOf({ language, text, file }: Block): Step[] {
  if (!SHELL_LANGUAGES.includes(language) || file?.endsWith('.env')) return [];
  const lines = text.replace(/\\\n\s*/g, '');
  const typed = language === 'console' ? lines.split(/^\$ /m).slice(1) : lines.split('\n');
  const exported: Record<string, string> = {};
  return typed.map((entry) => {
    const [line = '', ...output] = entry.split('\n');
    const commands = split(line).map((words) => {
      const start = words.findIndex((word) => !ASSIGNMENT.test(word) && !PREFIXES.includes(word));
      const env = start < 0 ? exported : { ...exported };
      for (const word of start < 0 ? words : words.slice(0, start)) {
        const [, name, value = ''] = ASSIGNMENT.exec(word) ?? [];
        if (name) env[name] = value;
      }
      return { words: start < 0 ? [] : words.slice(start), env: { ...env } };
    });
    return { line, output: output.join('\n').trimEnd(), commands: commands.filter(({ words }) => words.length > 0) };
  });
}

/** The words of each command in a line. Variables stay as they are written. */
function split(line: string): string[][] {
  const commands: string[][] = [[]];
  let isTarget = false;
  for (const token of parse(line.replace(/ \d>/g, ' >'), (name) => `$${name}`)) {
    if (typeof token === 'string' || 'pattern' in token) {
      if (!isTarget) commands.at(-1)?.push(typeof token === 'string' ? token : token.pattern);
      isTarget = false;
    } else if ('op' in token) {
      isTarget = REDIRECTIONS.includes(token.op);
      if (!isTarget) commands.push([]);
    }
  }
  return commands;
}

import { proseLines } from './prose.ts';

const CANCELLABLE = ['lgtm', 'approve', 'hold', 'ok-to-test', 'confirm-prune'] as const;
const ONE_SHOT = ['retest', 'revert', 'promote', 'help'] as const;
const ALIASES = new Map([
  ['recheck', '/retest'],
  ['/unhold', '/hold cancel'],
  ['/remove-hold', '/hold cancel'],
  ['/remove-lgtm', '/lgtm cancel'],
  ['/unapprove', '/approve cancel'],
  ['/remove-approve', '/approve cancel'],
]);
/** Starts each comment that Tenantry writes. Those can quote other people's text. */
const MARKER = '<!-- tenantry:';

export type CommandName = (typeof CANCELLABLE)[number] | (typeof ONE_SHOT)[number];

export interface Command {
  name: CommandName;
  cancel: boolean;
  /** A hold's reason, or the instance to promote in. */
  argument?: string;
  /** Its writer may mean it, but readers see it as part of a quote. */
  underQuote?: true;
}

export function parseCommands(body: string): Command[] {
  if (body.startsWith(MARKER)) return [];
  return proseLines(body).flatMap(({ text, underQuote }) => {
    const command = withholdingOf(text.trimEnd()) ?? exactCommandOf(text.trimEnd());
    return command ? { ...command, ...(underQuote && { underQuote }) } : [];
  });
}

/** Whether it can only keep something from happening. If such a command lapsed, nobody would have allowed the merge. */
export function withholds({ name, cancel }: Command): boolean {
  return name === 'hold' ? !cancel : cancel;
}

/** A dismissed review allows nothing. Gitea also dismisses one as soon as its author gives another. */
export function commandsIn({ body, review }: { body: string; review?: { verdict: string } }): Command[] {
  return parseCommands(body).filter((command) => review?.verdict !== 'dismissed' || withholds(command));
}

/** Punctuation before a reason, or spaces that do not show, must not make these prose: the merge would go ahead. */
function withholdingOf(text: string): Command | undefined {
  const line = text.replace(/^ {1,3}/, '').replace(/^(\/hold)[,.:;!]+(?=\s|$)/i, '$1');
  const [first = '', second = ''] = line.split(/[\s,.:;!]+/);
  const start = exactCommandOf(ALIASES.has(first.toLowerCase()) ? first : `${first} ${second}`);
  const command = start?.cancel && withholds(start) ? start : exactCommandOf(line);
  return command && withholds(command) ? command : undefined;
}

function exactCommandOf(line: string): Command | undefined {
  const [word, ...rest] = (ALIASES.get(line.toLowerCase()) ?? line).split(/\s+/);
  const name = [...CANCELLABLE, ...ONE_SHOT].find((known) => `/${known}` === word?.toLowerCase());
  const argument = rest.join(' ');
  if (!name) return undefined;
  if (argument === '') return { name, cancel: false };
  if (argument.toLowerCase() === 'cancel' && CANCELLABLE.some((known) => known === name)) return { name, cancel: true };
  return name === 'hold' || name === 'promote' ? { name, cancel: false, argument } : undefined;
}

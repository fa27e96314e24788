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
}

export function parseCommands(body: string): Command[] {
  return body.startsWith(MARKER) ? [] : proseLines(body).flatMap((line) => commandOf(line.trimEnd()) ?? []);
}

/** Whether it can only keep something from happening. If such a command lapsed, nobody would have allowed the merge. */
export function withholds({ name, cancel }: Command): boolean {
  return name === 'hold' ? !cancel : cancel;
}

/** A dismissed review allows nothing. Gitea also dismisses one as soon as its author gives another. */
export function commandsIn({ body, review }: { body: string; review?: { verdict: string } }): Command[] {
  return parseCommands(body).filter((command) => review?.verdict !== 'dismissed' || withholds(command));
}

/** A withdrawal may give its reason, also after punctuation: if that made it prose, the approval would stand. */
function commandOf(line: string): Command | undefined {
  const [first = '', second = ''] = line.split(/[\s,.:;!]+/);
  const start = exactCommandOf(ALIASES.has(first.toLowerCase()) ? first : `${first} ${second}`);
  return start?.cancel && withholds(start) ? start : exactCommandOf(line);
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

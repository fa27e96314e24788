import { clip, count, type UnitResult } from '@tenantry/model';
import { oneLine } from './printable.ts';
import { shortRevision } from './wording.ts';

const MOST_SHOWN = 5;
const LONGEST_TEXT = 240;
/** The failed units share it, so that one or two are told in full: a log's last words are the cause. */
const ROOM_FOR_MESSAGES = MOST_SHOWN * LONGEST_TEXT;
const ZERO_WIDTH_SPACE = '\u200b';
const ENTITIES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/** What has changed since the last message. */
export interface ChatNews {
  instance: string;
  /** Of the latest pass, if there has been one. */
  revision: string | undefined;
  /** Why the sync as a whole has begun to fail, or that it has stopped failing. */
  sync: readonly string[] | 'recovered' | undefined;
  /** Rollouts, by their commits. */
  halted?: readonly { commit: string; message: string }[];
  noLongerHalted?: readonly string[];
  failed: readonly Pick<UnitResult, 'id' | 'state' | 'message' | 'revision'>[];
  recovered: readonly string[];
  /** The units that are Blocked or Failed now, those of earlier messages included. */
  failing: number;
}

export interface ChatOptions {
  hide: (text: string) => string;
  /** The page of a unit, or with none of the fleet. */
  pageOf: ((unit?: string) => string) | undefined;
}

/** In the part of Slack's markup that Mattermost reads too. Its size does not grow with the number of units. */
export function chatMessage(news: ChatNews, { hide, pageOf }: ChatOptions): string {
  const { instance, revision, sync, halted = [], noLongerHalted = [], failed, recovered, failing } = news;
  // Secrets go first: cutting or escaping one would leave it unrecognised.
  const quote = (text: string): string => asCode(hide(text), LONGEST_TEXT);
  const share = Math.floor(ROOM_FOR_MESSAGES / Math.min(failed.length, MOST_SHOWN));
  const link = (label: string, unit?: string): string => (pageOf ? ` <${escaped(pageOf(unit))}|${label}>` : '');

  const lines = [
    `Tenantry ${quote(instance)}${revision ? ` at ${quote(shortRevision(revision))}` : ''}${link('dashboard')}`,
  ];
  if (sync === 'recovered') lines.push(':white_check_mark: The sync works again.');
  else if (sync) lines.push(':x: The sync is failing:', ...bullets(sync, quote));
  for (const { commit, message } of halted.slice(0, MOST_SHOWN))
    lines.push(
      `:octagonal_sign: The rollout of ${quote(shortRevision(commit))} has halted: ${asCode(hide(message), 2 * LONGEST_TEXT)}`,
    );
  for (const commit of noLongerHalted.slice(0, MOST_SHOWN))
    lines.push(`:white_check_mark: The rollout of ${quote(shortRevision(commit))} is no longer halted.`);
  if (failed.length > 0) {
    lines.push(
      `:x: ${count(failed.length, 'unit')} failed:`,
      ...bullets(failed, ({ id, state, message, revision: own }) => {
        // It may be an earlier commit, or one of a team's own repository.
        const origin = own && own !== revision ? ` (from ${quote(shortRevision(own))})` : '';
        return `${quote(id)} is ${state}${message.trim() && `: ${asCode(hide(message), share)}`}${origin}${link('details', id)}`;
      }),
    );
  }
  if (recovered.length > 0) {
    lines.push(`:white_check_mark: ${count(recovered.length, 'unit')} stopped failing:`, ...bullets(recovered, quote));
  }
  if (failing > failed.length) lines.push(`In all, ${count(failing, 'unit')} ${failing === 1 ? 'is' : 'are'} failing.`);
  return lines.join('\n');
}

function bullets<Item>(items: readonly Item[], describe: (item: Item) => string): string[] {
  const shown = items.slice(0, MOST_SHOWN).map(describe);
  if (items.length > shown.length) shown.push(`and ${items.length - shown.length} more`);
  return shown.map((line) => `• ${line}`);
}

/** A code span has no escape for its backtick, and not every receiver leaves mentions and addresses in one alone. */
function asCode(text: string, most: number): string {
  const inert = clip(oneLine(text), most)
    .replaceAll('`', "'")
    .replace(/@|:(?=\/\/)|\bwww(?=\.)/gi, `$&${ZERO_WIDTH_SPACE}`);
  return `\`${escaped(inert)}\``;
}

function escaped(text: string): string {
  return text.replace(/[&<>]/g, (character) => ENTITIES[character] ?? character);
}

import { count } from '@tenantry/model';
import { markdownDetails } from '../markdown.ts';
import { paragraphs } from '../wording.ts';

/** Whole lines of Markdown, or a function that makes them fit a number of bytes if it can. */
export type Item = string | ((room: number) => { text: string; whole: boolean } | undefined);

/** A run of items that can be cut after any of them. */
export interface Block {
  /** What one item is, for saying how many were left out. */
  noun: string;
  items: readonly Item[];
  /** Puts a heading, a table's head or a fold around the items that are kept. */
  frame: (body: string) => string;
}

export interface Comment {
  head: string;
  /** In the order of reading. */
  blocks: readonly Block[];
  /** The same blocks. The last is the first to go. */
  byImportance: readonly Block[];
  /** The command that shows everything, as Markdown. */
  command: string;
  /** A link to a page that does so, which is named in the command's place. */
  link?: string;
  footer?: string;
}

interface Filling {
  texts: Map<Block, string>;
  leftOut: string[];
}

const SHORTENED = 'parts of long diffs';

/** A titled list or table whose first items show, and whose others are folded. */
export function section(
  title: string,
  noun: string,
  items: readonly string[],
  { open = 10, tableHead = '' } = {},
): [shown: Block, rest: Block] {
  const heading = title && `#### ${title}\n\n`;
  const rest = items.slice(open);
  return [
    { noun, items: items.slice(0, open), frame: (body) => heading + tableHead + body },
    { noun, items: rest, frame: (body) => markdownDetails(count(rest.length, `more ${noun}`), tableHead + body) },
  ];
}

export function folded(summary: string, noun: string, items: readonly string[]): Block {
  return { noun, items, frame: (body) => markdownDetails(summary, body) };
}

/** At most `limit` bytes of UTF-8, made of whole items only. A footer is never cut: if it alone is too long, it goes. */
export function layOut(comment: Comment, limit: number): string {
  const { head, blocks, byImportance, command, link } = comment;
  const footerFits = bytesOf(comment.footer ?? '') <= limit;
  const footer = footerFits ? (comment.footer ?? '') : '';
  const lost = footerFits ? [] : ['the footer'];
  const noteOn = (parts: readonly string[]): string =>
    `Left out for length: ${[...parts, ...lost].join(', ')}. ${link ?? command} shows it all.\n`;
  const textOf = ({ texts }: Filling, note: string): string =>
    paragraphs(head, ...blocks.map((block) => texts.get(block) ?? ''), note, footer);

  const all = fill(byImportance, limit - bytesOf(paragraphs(head, footer)));
  if (all.leftOut.length + lost.length === 0 && bytesOf(textOf(all, '')) <= limit) return textOf(all, '');

  const longestNote = noteOn([...fill(byImportance, 0).leftOut, SHORTENED]);
  const some = fill(byImportance, limit - bytesOf(paragraphs(head, longestNote, footer)));
  const briefNote = link ? `Too long to show. ${link} shows it all.\n` : `Too long to show; run ${command}.\n`;
  const attempts = [
    textOf(some, noteOn(some.leftOut)),
    paragraphs(head, briefNote, footer),
    paragraphs(briefNote, footer),
  ];
  return attempts.find((text) => bytesOf(text) <= limit) ?? footer;
}

export function bytesOf(text: string): number {
  return Buffer.byteLength(text);
}

/** Takes items until one does not fit, so that nothing stays in place of something more important. */
function fill(blocks: readonly Block[], budget: number): Filling {
  const texts = new Map<Block, string>();
  const missing = new Map<string, number>();
  let room = budget;
  let shortened = false;
  for (const block of blocks.filter(({ items }) => items.length > 0)) {
    const kept: string[] = [];
    room -= bytesOf(block.frame('')) + 1;
    for (const item of missing.size > 0 ? [] : block.items) {
      const made = typeof item === 'string' ? { text: item, whole: true } : item(room);
      if (!made || bytesOf(made.text) > room) break;
      kept.push(made.text);
      room -= bytesOf(made.text);
      shortened ||= !made.whole;
    }
    if (kept.length > 0) texts.set(block, block.frame(kept.join('')));
    const dropped = block.items.length - kept.length;
    if (dropped > 0) missing.set(block.noun, (missing.get(block.noun) ?? 0) + dropped);
  }
  const leftOut = Array.from(missing, ([noun, amount]) => count(amount, noun));
  return { texts, leftOut: shortened ? [...leftOut, SHORTENED] : leftOut };
}

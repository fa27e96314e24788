import { unicodeEscape } from '@tenantry/model';

/** Control characters other than tab and line feed, and those that reorder or break a line. */
const UNPRINTABLE = /[^\P{Cc}\t\n]|[\p{Bidi_Control}\u2028\u2029]/gu;

/** Spells out what a terminal would obey, so that a repository's text cannot hide or forge output. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, unicodeEscape);
}

export function oneLine(text: string): string {
  const parts = text.split(/\r?\n|\t/).map((part) => part.trim());
  return printable(parts.filter(Boolean).join(' '));
}

import type { ObjectRef } from '@tenantry/api';

const SECONDS = [
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
  ['s', 1],
] as const;

export function formatCount(count: number): string {
  return count.toLocaleString('en');
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** So many parts from the largest, such as `23h 0m 5s` with three. */
export function formatSpan(milliseconds: number, parts: number): string {
  let left = Math.max(0, Math.floor(milliseconds / 1000));
  const shown: string[] = [];
  for (const [unit, seconds] of SECONDS) {
    if (shown.length > 0 || left >= seconds || unit === 's') shown.push(`${Math.floor(left / seconds)}${unit}`);
    left %= seconds;
  }
  return shown.slice(0, parts).join(' ');
}

/** A message of the service, with a capital and with its times on the reader's clock. An id keeps its case. */
export function asSentence(message: string, now = new Date()): string {
  return message
    .replace(/^[a-z](?=[a-z]*,? )/, (letter) => letter.toUpperCase())
    .replace(/\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ/g, (text) => {
      const time = new Date(text);
      if (Number.isNaN(time.getTime())) return text;
      const dateStyle = time.toDateString() === now.toDateString() ? undefined : 'medium';
      return time.toLocaleString(undefined, { dateStyle, timeStyle: 'short' });
    });
}

export function qualifiedName({ namespace, name }: ObjectRef): string {
  return namespace ? `${namespace}/${name}` : name;
}

export function objectKey(ref: ObjectRef): string {
  return `${ref.apiVersion} ${ref.kind} ${qualifiedName(ref)}`;
}

/** A test for texts that hold every word of the query, in any case and order. */
export function matcherOf(query: string): (text: string) => boolean {
  const words = query.toLowerCase().split(/\s+/);
  return (text) => {
    const lower = text.toLowerCase();
    return words.every((word) => lower.includes(word));
  };
}

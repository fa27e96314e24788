import { createHash, timingSafeEqual } from 'node:crypto';

/** Compares hashes, so that the time taken shows neither content nor length. */
export function isSameSecret(given: string, expected: string): boolean {
  const hash = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(hash(given), hash(expected));
}

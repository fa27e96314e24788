import { createHash } from 'node:crypto';
import { FetchFault } from './fault.ts';

export function sha256Of(content: Uint8Array): string {
  return createHash('sha256').update(content).digest('hex');
}

/** `expected` is hex, with or without "sha256:". */
export function verifyDigest(content: Uint8Array, expected: string, what: string): void {
  if (sha256Of(content) === expected.replace(/^sha256:/, '').toLowerCase()) return;
  throw new FetchFault(`${what} does not match its digest; it was damaged or replaced`);
}

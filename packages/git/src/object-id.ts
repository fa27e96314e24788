import { createHash, type Hash } from 'node:crypto';

export function isObjectId(text: string): boolean {
  return /^[0-9a-f]{40}$/.test(text);
}

export function objectIdOf(type: string, content: Uint8Array): string {
  return startObjectHash(type, content.length).update(content).digest('hex');
}

export function startObjectHash(type: string, size: number): Hash {
  return createHash('sha1').update(`${type} ${size}\0`);
}

import { createHash } from 'node:crypto';
import { createAnalyser } from '../analyser.ts';

export const at = { file: 'play.yaml', line: 7, column: 13 };

export function filesOf(texts: Record<string, string>) {
  const entries = new Map(
    Object.entries(texts).map(([path, text]) => [path, { path, oid: createHash('sha1').update(text).digest('hex') }]),
  );
  const below = new Map<string, typeof entries>();
  for (const [path, entry] of entries) {
    const steps = path.split('/');
    for (let depth = 0; depth <= steps.length; depth++) {
      const parent = steps.slice(0, depth).join('/') || '.';
      below.set(parent, (below.get(parent) ?? new Map()).set(path, entry));
    }
  }
  return {
    under: async (path) => below.get(path) ?? new Map(),
    kindOf: async (path) => (entries.has(path) ? 'file' : below.has(path) ? 'directory' : undefined),
    read: async (path) => Buffer.from(texts[path]),
  };
}

export function analyse(texts: Record<string, string>, request: object) {
  return createAnalyser().analyse(filesOf(texts), { at, locate: () => at, ...request });
}

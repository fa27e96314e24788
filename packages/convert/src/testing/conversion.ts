import { createHash } from 'node:crypto';
import { createCatalogReader } from '@tenantry/catalog';
import { checkSnapshot, KINDS } from '@tenantry/commands';
import { describeLocation, readYaml, type Tree, writeYaml } from '@tenantry/model';
import { snapshotOfFiles } from '@tenantry/pipeline';
import { createRenderer } from '@tenantry/render';
import { convert, type Tool } from '../convert.ts';

export class Symlink {
  constructor(readonly target: string) {}
}

/** A file is a symlink, text, one document, or a list of them. */
export type Files = Record<string, string | object | object[]>;

export function textOf(content: Files[string]): string {
  if (content instanceof Symlink) return content.target;
  return typeof content === 'string' ? content : [content].flat().map(writeYaml).join('---\n');
}

export function documentsIn(text: string) {
  // eslint-disable-next-line @typescript-eslint/no-explicit-any
  return readYaml(text, { file: 'test', duplicateKeys: 'error' }).documents.map(({ value }) => value as any);
}

export function treeOf(files: Files): Tree {
  const bytes = new Map(Object.entries(files).map(([path, content]) => [path, Buffer.from(textOf(content))]));
  const typeOf = (path: string) => (files[path] instanceof Symlink ? 'symlink' : 'file');
  const oidOf = (content: Buffer) => createHash('sha1').update(content).digest('hex');
  return {
    revision: 'test',
    files: new Map(Array.from(bytes, ([path, content]) => [path, { type: typeOf(path), oid: oidOf(content) }])),
    read: async (path) => bytes.get(path) ?? Promise.reject(new Error(`no ${path}`)),
  };
}

export async function converted(tool: Tool, files: Files, ...paths: string[]) {
  const conversion = await convert(treeOf(files), { tool, paths, env: process.env });
  const { tree, findings } = conversion;
  const written: Record<string, string> = {};
  for (const path of tree.files.keys()) written[path] = Buffer.from(await tree.read(path)).toString();
  const linesOf = (found: typeof findings.edits) =>
    found.map(({ origin, at, message }) => `${origin.name} ${describeLocation(at)} ${message}`);
  return {
    conversion,
    files: written,
    read: (path: string) => documentsIn(written[path] ?? '')[0],
    edits: linesOf(findings.edits),
    notes: linesOf(findings.notes),
    /** As `tenantry render` does. */
    async render(path = '.', env = {}) {
      const renderer = createRenderer({ env: { ...process.env, ...env } });
      const snapshot = await snapshotOfFiles('.', tree, createCatalogReader({ kinds: KINDS }), path);
      return checkSnapshot(snapshot, { renderer }).finally(() => renderer.close());
    },
  };
}

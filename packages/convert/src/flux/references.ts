import { posix } from 'node:path';
import { childOf, isWithin } from '@tenantry/catalog';
import { isRemoteResource, KUSTOMIZATION_FIELDS, referencesIn } from '@tenantry/kinds';
import type { SourceLocation, ValuePath } from '@tenantry/model';
import { isScalar } from 'yaml';
import type { Source } from '../source.ts';
import { editYaml } from '../yaml-text.ts';

export interface Remote {
  at: SourceLocation;
  path: ValuePath;
}

/** Flux lets a kustomization name a URL, or a file outside its directory. Kustomize, and so Tenantry, does not. */
export class References {
  readonly #seen = new Map<string, { remotes: Remote[]; copied: SourceLocation[]; children: string[] }>();

  constructor(private readonly source: Source) {}

  /** Copies each outside file in beside the kustomization that names it. Gives where it did, and the URLs. */
  async settle(directories: readonly string[]): Promise<{ remotes: Remote[]; copied: SourceLocation[] }> {
    const reached = new Set(directories);
    for (const directory of reached) {
      if (!this.#seen.has(directory)) await this.#visit(directory);
      for (const child of this.#seen.get(directory)?.children ?? []) reached.add(child);
    }
    const found = [...reached].flatMap((directory) => this.#seen.get(directory) ?? []);
    return { remotes: found.flatMap(({ remotes }) => remotes), copied: found.flatMap(({ copied }) => copied) };
  }

  async #visit(directory: string): Promise<void> {
    const { source } = this;
    const file = source.kustomizationIn(directory);
    const [document] = file === undefined ? [] : await source.documents(file);
    if (file === undefined || !document) return;
    const [remotes, children]: [Remote[], string[]] = [[], []];
    const moves: { path: ValuePath; written: string }[] = [];
    for (const { target, written, path } of referencesIn(document.value, KUSTOMIZATION_FIELDS)) {
      const named = target === 'keyed-file' ? written.slice(written.indexOf('=') + 1) : written;
      if (isRemoteResource(named)) remotes.push({ at: document.locate(path), path });
      const joined = posix.join(directory, named);
      const place = await source.layout.resolve('.', joined);
      if (place.type === 'directory') children.push(place.path);
      if (place.type !== 'file' || isWithin(joined, directory)) continue;
      const copy = source.freePath(childOf(directory, posix.basename(named)));
      await source.copy(place.path, copy);
      // A generator takes a file's name for its key.
      const key =
        target === 'keyed-file'
          ? `${written.includes('=') ? (written.split('=')[0] ?? '') : posix.basename(named)}=`
          : '';
      moves.push({ path, written: key + posix.basename(copy) });
    }
    this.#seen.set(directory, { remotes, children, copied: moves.map(({ path }) => document.locate(path)) });
    if (moves.length === 0) return;
    const text = editYaml((await source.text(file)) ?? '', (tree) => {
      for (const { path, written } of moves) {
        const node = tree.getIn(path, true);
        if (isScalar(node)) node.value = written;
      }
    });
    source.write(file, text);
  }
}

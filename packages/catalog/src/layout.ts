import { posix } from 'node:path';
import type { SourceLocation, Tree } from '@tenantry/model';

const MAX_LINKS = 40;

/** Where a path really leads. The root is `.`. */
export type Place =
  | { type: 'file'; path: string }
  | { type: 'directory'; path: string }
  | { type: 'submodule' | 'missing' | 'outside' | 'loop' };

const DESCRIPTIONS: Record<Place['type'], string> = {
  file: 'is a file, not a directory',
  directory: 'is a directory, not a file',
  submodule: 'is a git submodule, and those are not read',
  missing: 'does not exist',
  outside: 'leads out of the repository',
  loop: 'is a loop of symlinks',
};

/** Why this place is not what was wanted. */
export function describePlace({ type }: Place): string {
  return DESCRIPTIONS[type];
}

export function startOf(file: string): SourceLocation {
  return { file, line: 1, column: 1 };
}

export function childOf(directory: string, name: string): string {
  return directory === '.' ? name : `${directory}/${name}`;
}

/** The path from one directory of the repository to another place in it. */
export function relativePath(from: string, to: string): string {
  return from === '.' ? to : posix.relative(`/${from}`, `/${to}`) || '.';
}

/** A tree seen as directories and symlinks. */
export class Layout {
  readonly tree: Tree;
  readonly #readLink: (path: string) => Promise<string>;
  readonly #children = new Map([['.', new Set<string>()]]);

  constructor(tree: Tree, readLink: (path: string) => Promise<string>) {
    this.tree = tree;
    this.#readLink = readLink;
    for (const path of tree.files.keys()) this.#add(path);
  }

  namesIn(directory: string): string[] {
    return [...(this.#children.get(directory) ?? [])].sort();
  }

  has(directory: string, name: string): boolean {
    return this.tree.files.has(childOf(directory, name));
  }

  /** Follows `path` from a real directory as a file system would, but never out of the tree. */
  async resolve(directory: string, path: string): Promise<Place> {
    if (path.startsWith('/')) return { type: 'outside' };
    const steps = path.split('/');
    let [current, links] = [directory, 0];
    for (let step = steps.shift(); step !== undefined; step = steps.shift()) {
      if (step === '' || step === '.') continue;
      if (step === '..') {
        if (current === '.') return { type: 'outside' };
        current = posix.dirname(current);
        continue;
      }
      const next = childOf(current, step);
      const type = this.tree.files.get(next)?.type;
      if (type === 'submodule') return { type };
      if (type !== 'symlink') {
        current = next;
        continue;
      }
      if (++links > MAX_LINKS) return { type: 'loop' };
      const target = await this.#readLink(next);
      if (target.startsWith('/')) return { type: 'outside' };
      steps.unshift(...target.split('/'));
    }
    if (this.#children.has(current)) return { type: 'directory', path: current };
    return this.tree.files.has(current) ? { type: 'file', path: current } : { type: 'missing' };
  }

  #add(path: string): void {
    const directory = posix.dirname(path);
    if (!this.#children.has(directory)) {
      this.#children.set(directory, new Set());
      this.#add(directory);
    }
    this.#children.get(directory)?.add(posix.basename(path));
  }
}

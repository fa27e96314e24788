import { posix } from 'node:path';
import { LIMITS, memoized, type Tree } from '@tenantry/model';
import { overlay } from './mount.ts';

/** Where a path really leads. The root is `.`. */
export type Place =
  | { type: 'file'; path: string }
  | { type: 'directory'; path: string }
  | { type: 'submodule' | 'missing' | 'outside' | 'loop' | View['refusal'] };

/** The part of a tree that someone may see. What it leaves out looks the same whether it exists or not. */
export interface View {
  shows(path: string): boolean;
  /** A directory that is not shown, but lies on the way to one that is. */
  leadsOn(path: string): boolean;
  refusal: 'teams-only' | 'not-shared';
}

const DESCRIPTIONS: Record<Place['type'], string> = {
  file: 'is a file, not a directory',
  directory: 'is a directory, not a file',
  submodule: 'is a git submodule, and those are not read',
  missing: 'does not exist',
  outside: 'leads out of the repository',
  loop: 'is a loop of symlinks',
  'teams-only': "lies among the teams' directories, and what a team writes is never used with wider rights",
  'not-shared': "is out of this team's reach: it can use its own directory and the platform's Helm charts",
};

/** Why this place is not what was wanted. */
export function describePlace({ type }: Place): string {
  return DESCRIPTIONS[type];
}

export function childOf(directory: string, name: string): string {
  return directory === '.' ? name : `${directory}/${name}`;
}

export function isWithin(path: string, directory: string): boolean {
  return directory === '.' || path === directory || path.startsWith(`${directory}/`);
}

/** The path from one directory of the repository to another place in it. */
export function relativePath(from: string, to: string): string {
  return from === '.' ? to : posix.relative(`/${from}`, `/${to}`) || '.';
}

/** Gives the names in a directory, or undefined for what is none. */
type Directories = (path: string) => ReadonlySet<string> | undefined;

const directoriesOf = memoized(({ files }: Tree): Directories => {
  const children = new Map([['.', new Set<string>()]]);
  function add(path: string): void {
    const directory = posix.dirname(path);
    if (!children.has(directory)) {
      children.set(directory, new Set());
      add(directory);
    }
    children.get(directory)?.add(posix.basename(path));
  }
  for (const path of files.keys()) add(path);
  return (path) => children.get(path);
});

type ReadLink = (path: string, tree: Tree) => Promise<string>;

/** A tree seen as directories and symlinks. */
export class Layout {
  readonly tree: Tree;
  readonly #readLink: ReadLink;
  readonly #childrenOf: Directories;
  readonly #view: View | undefined;

  constructor(tree: Tree, readLink: ReadLink, part?: { directories: Directories; view?: View }) {
    this.tree = tree;
    this.#readLink = readLink;
    this.#view = part?.view;
    this.#childrenOf = part?.directories ?? directoriesOf(tree);
  }

  /** With the files of another tree, which lie in a directory that this one lacks. */
  joinedBy(other: Tree): Layout {
    const theirs = directoriesOf(other);
    const directories: Directories = (path) => this.#childrenOf(path) ?? theirs(path);
    return new Layout(overlay(this.tree, other), this.#readLink, { directories });
  }

  /** Its `tree` is still the whole one, and is for the paths that `resolve` gives. */
  restricted(view: View): Layout {
    return new Layout(this.tree, this.#readLink, { directories: this.#childrenOf, view });
  }

  namesIn(directory: string): string[] {
    return [...(this.#childrenOf(directory) ?? [])].filter((name) => this.#shows(childOf(directory, name))).sort();
  }

  has(directory: string, name: string): boolean {
    const path = childOf(directory, name);
    return this.tree.files.has(path) && this.#shows(path);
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
      if (this.#view && !this.#view.shows(next) && !this.#view.leadsOn(next)) return { type: this.#view.refusal };
      const type = this.tree.files.get(next)?.type;
      if (type === 'submodule') return { type };
      if (type !== 'symlink') {
        current = next;
        continue;
      }
      if (++links > LIMITS.symlinksInPath) return { type: 'loop' };
      const target = await this.#readLink(next, this.tree);
      if (target.startsWith('/')) return { type: 'outside' };
      steps.unshift(...target.split('/'));
    }
    if (this.#view && !this.#view.shows(current)) return { type: this.#view.refusal };
    if (this.#childrenOf(current)) return { type: 'directory', path: current };
    return this.tree.files.has(current) ? { type: 'file', path: current } : { type: 'missing' };
  }

  #shows(path: string): boolean {
    return this.#view?.shows(path) ?? true;
  }
}

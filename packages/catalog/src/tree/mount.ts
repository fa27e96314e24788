import { memoized, type Tree, type TreeFile } from '@tenantry/model';

/** A tree with all its paths below `home`. */
export const below = memoized((tree: Tree, home: string): Tree => {
  const inner = (path: string): string => path.slice(home.length + 1);
  return {
    revision: tree.revision,
    files: new Map(Array.from(tree.files, ([path, file]) => [`${home}/${path}`, file])),
    read: (path) => tree.read(inner(path)),
    size: (path) => sizeIn(tree, inner(path)),
  };
});

/** The files of both, under the revision of `upper`. */
export const overlay = memoized((lower: Tree, upper: Tree): Tree => {
  const holderOf = (path: string): Tree => (upper.files.has(path) ? upper : lower);
  return {
    revision: upper.revision,
    files: new JoinedFiles(lower.files, upper.files),
    read: (path) => holderOf(path).read(path),
    size: (path) => sizeIn(holderOf(path), path),
  };
});

export async function sizeIn(tree: Tree, path: string): Promise<number> {
  return (await tree.size?.(path)) ?? (await tree.read(path)).length;
}

type Files = ReadonlyMap<string, TreeFile>;

/** Two maps with no path in common. To copy them would cost each commit the platform's files for every source. */
class JoinedFiles implements Files {
  constructor(
    private readonly lower: Files,
    private readonly upper: Files,
  ) {}

  get size(): number {
    return this.lower.size + this.upper.size;
  }

  get(path: string): TreeFile | undefined {
    return this.upper.get(path) ?? this.lower.get(path);
  }

  has(path: string): boolean {
    return this.get(path) !== undefined;
  }

  entries(): MapIterator<[string, TreeFile]> {
    return [...this.lower, ...this.upper].values();
  }

  keys(): MapIterator<string> {
    return [...this.lower.keys(), ...this.upper.keys()].values();
  }

  values(): MapIterator<TreeFile> {
    return [...this.lower.values(), ...this.upper.values()].values();
  }

  forEach(visit: (file: TreeFile, path: string, files: Files) => void): void {
    for (const [path, file] of this) visit(file, path, this);
  }

  [Symbol.iterator](): MapIterator<[string, TreeFile]> {
    return this.entries();
  }
}

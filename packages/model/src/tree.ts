export interface TreeFile {
  /** The git blob id of the content. */
  readonly oid: string;
  readonly type: 'file' | 'executable' | 'symlink' | 'submodule';
}

/** The files of one commit, or of a directory as it stands. */
export interface Tree {
  readonly revision: string;
  /** By path from the repository's root, with `/` between its parts. */
  readonly files: ReadonlyMap<string, TreeFile>;
  /** A symlink gives its target as text. Rejects when the content cannot be had: it never reads as empty. */
  read(path: string): Promise<Uint8Array>;
  /** In bytes, without reading the content. A tree that is held in memory can do without. */
  size?(path: string): Promise<number>;
}

import type { AnsibleContent, AnsibleRelease, Diagnostic, Json, SourceLocation, ValuePath } from '@tenantry/model';

export interface FileEntry {
  /** In the tree, with symlinks followed. */
  path: string;
  oid: string;
}

/** The repository. Paths start at its root, which is `.`, and symlinks are followed within it. */
export interface Files {
  /** Every file below a directory (or the one file), by its path as seen. Empty if there is none. */
  under(path: string): Promise<ReadonlyMap<string, FileEntry>>;
  kindOf(path: string): Promise<'file' | 'directory' | undefined>;
  read(path: string): Promise<Uint8Array>;
  /** Of an entry's `path`, without reading it. */
  size?(path: string): Promise<number>;
}

export type TextLocator = (line: number, column: number) => SourceLocation;

export interface PlaybookSource {
  /** A path, a collection name, a playbook's text, a list of plays, or one play. */
  playbook: Json;
  /** Where a path within that value is written. */
  locate(path: ValuePath): SourceLocation;
  /** For text, where its lines and columns are in the user's file. */
  locateInText?: TextLocator;
}

export interface RoleSource {
  /** A path, a name under `roles/`, or a role of a collection. */
  role: string;
}

export type Request = {
  /** Where it is named. The path of the playbook or role starts at this file. */
  at: SourceLocation;
  /** This and `alsoUses` start at the repository's root. */
  requirements?: string;
  /** Further files or directories that it uses, such as an inventory. */
  alsoUses?: readonly string[];
  /** It runs in someone's image, so what the repository lacks may be there. */
  external?: boolean;
  release?: AnsibleRelease;
  /** The directory, from the repository's root, that `/opt/ansible` stands for. */
  imageHome?: string;
} & (PlaybookSource | RoleSource);

export interface Analysis {
  /** Absent when there is an error. */
  content?: AnsibleContent;
  diagnostics: Diagnostic[];
  /** An inline playbook, as a list of plays. */
  playbookText?: string;
  /** The files of the tree that are the content's own, as far as errors let us see. */
  uses: ReadonlySet<string>;
  /** `uses`, and the playbook's neighbours if it computes a file's name. */
  mayUse: ReadonlySet<string>;
  /** The entries of `imageHome` that the content names by their path in the image. */
  home: ReadonlySet<string>;
  /** The first use of each variable that the content reads and does not define. */
  variables: ReadonlyMap<string, SourceLocation>;
  /** Finds the first use of each environment variable that the content reads by name. */
  environment: () => Promise<ReadonlyMap<string, SourceLocation>>;
}

export interface Analyser {
  analyse(files: Files, request: Request): Promise<Analysis>;
}

import {
  type AnsibleNeed,
  type AnsibleRelease,
  type Diagnostic,
  errorAt,
  isError,
  type SourceLocation,
  warningAt,
} from '@tenantry/model';
import type { Loader } from './loader.ts';
import type { FileEntry, Files, Request } from './types.ts';
import type { MapNode, Node } from './yaml/node.ts';
import type { Parsed } from './yaml/parse.ts';

/** Where in the content a check stands. */
export interface Action {
  /** Without `ansible.builtin.` or `ansible.legacy.`. */
  module: string;
  /** The key of the task that gives it. */
  key: string;
  at: SourceLocation;
  /** The free-form part is under `_raw_params`, as in Ansible. */
  options: ReadonlyMap<string, Node>;
}

export interface Scope {
  outline: Outline;
  /** An include leads to more tasks, which can include again. */
  followInclude: (scope: Scope, task: MapNode, action: Action) => Promise<void>;
  /** Whether Ansible reads this before the run, during it, or only if a computed name happens to match. */
  reached: 'always' | 'at-run-time' | 'perhaps';
  playbookDirectory: string;
  /** That of the first playbook. Ansible looks here last. */
  workingDirectory: string;
  /** The directories of the task files that led here, innermost first. */
  includedFrom: readonly string[];
  /** The files and roles that are imported, not included, on the way here. */
  importing: readonly string[];
  role?: string;
  handlers?: boolean;
  /** A `collections` keyword is in force, so a short name may be that of a collection's role. */
  searchesCollections?: boolean;
}

/** Ansible accepts a fault in what it reads only during a run, so that is a warning. */
export function report(scope: Scope, at: SourceLocation, code: string, message: string): void {
  relay(scope, errorAt(at, code, message));
}

export function warn(scope: Scope, at: SourceLocation, code: string, message: string): void {
  relay(scope, warningAt(at, code, message));
}

function relay({ outline, reached }: Scope, diagnostic: Diagnostic): void {
  if (reached !== 'perhaps') outline.add(reached === 'always' ? diagnostic : { ...diagnostic, severity: 'warning' });
}

export function atRunTime(scope: Scope): Scope {
  return { ...scope, importing: [], reached: scope.reached === 'always' ? 'at-run-time' : scope.reached };
}

/** Parses a file that Ansible reads as YAML, and counts it as used. */
export async function load(scope: Scope, path: string): Promise<Node | undefined> {
  await scope.outline.use(path);
  const parsed = await scope.outline.parse(path);
  for (const diagnostic of parsed?.diagnostics ?? []) relay(scope, diagnostic);
  return parsed?.root;
}

/** All that one analysis has found so far. */
export class Outline {
  readonly files: Files;
  readonly loader: Loader;
  readonly external: boolean;
  readonly release: AnsibleRelease | undefined;
  readonly imageHome: string | undefined;
  readonly home = new Set<string>();
  rolesPaths: readonly string[] = [];
  /** The roles that the requirements file installs. */
  requiredRoles: readonly string[] = [];
  /** The requirements file installs a collection whose name it does not give. */
  requiresUnnamed = false;
  readonly needs = new Map<string, AnsibleNeed>();
  /** Directories that belong to a playbook, and so are shipped whole. */
  readonly ownDirectories = new Set<string>();
  readonly used = new Map<string, FileEntry>();
  /** Of `used`, those that are more than neighbours, by their path in the tree. */
  readonly owned = new Set<string>();
  readonly scannedTemplates = new Set<string>();
  readonly variablesRead = new Map<string, SourceLocation>();
  readonly variablesDefined = new Set<string>();
  readonly #diagnostics = new Map<string, Diagnostic>();
  readonly #listings = new Map<string, ReadonlyMap<string, FileEntry>>();
  readonly #parsed = new Map<string, Parsed>();
  readonly #visited = new Map<string, Set<Node>>();

  constructor(files: Files, loader: Loader, { external = false, release, imageHome }: Request) {
    this.files = files;
    this.loader = loader;
    this.external = external;
    this.release = release;
    this.imageHome = imageHome;
  }

  get diagnostics(): Diagnostic[] {
    return [...this.#diagnostics.values()];
  }

  add(diagnostic: Diagnostic): void {
    const key = [diagnostic.file, diagnostic.line, diagnostic.column, diagnostic.message].join(':');
    if (isError(diagnostic) || !this.#diagnostics.has(key)) this.#diagnostics.set(key, diagnostic);
  }

  async use(path: string): Promise<ReadonlyMap<string, FileEntry>> {
    const listing = await this.mayUse(path);
    for (const file of listing.values()) this.owned.add(file.path);
    return listing;
  }

  /** Makes a file, or all below a directory, part of the digest. */
  async mayUse(path: string): Promise<ReadonlyMap<string, FileEntry>> {
    let listing = this.#listings.get(path);
    if (listing) return listing;
    listing = await this.files.under(path);
    this.#listings.set(path, listing);
    for (const [seen, file] of listing) this.used.set(seen, file);
    return listing;
  }

  /** Gives the same nodes each time, whatever the loader has forgotten, as visits are told by their identity. */
  async parse(path: string): Promise<Parsed | undefined> {
    const file = (await this.mayUse(path)).get(path);
    if (!file) return undefined;
    const parsed = this.#parsed.get(file.path) ?? (await this.loader.yaml(this.files, file));
    this.#parsed.set(file.path, parsed);
    return parsed;
  }

  async find(paths: readonly (string | undefined)[], kind?: 'file' | 'directory'): Promise<string | undefined> {
    for (const path of new Set(paths)) {
      const found = path === undefined ? undefined : await this.files.kindOf(path);
      if (found && found === (kind ?? found)) return path;
    }
    return undefined;
  }

  /** The nodes already handled for a purpose in a like scope. This ends cycles, and bounds the work of aliases. */
  visited(scope: Scope, purpose: string): Set<Node> {
    const { reached, playbookDirectory, role, handlers } = scope;
    const key = [purpose, reached, playbookDirectory, role, handlers].join('\0');
    const nodes = this.#visited.get(key) ?? new Set();
    this.#visited.set(key, nodes);
    return nodes;
  }
}

export function isFirstVisit(scope: Scope, purpose: string, node: Node): boolean {
  const visited = scope.outline.visited(scope, purpose);
  return !visited.has(node) && Boolean(visited.add(node));
}

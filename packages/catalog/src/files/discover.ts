import { posix } from 'node:path';
import { type Diagnostic, errorAt, startOf, warningAt } from '@tenantry/model';
import picomatch from 'picomatch';
import { excludeAdviceFor, SETTINGS_FILE } from '../settings/document.ts';
import type { Settings } from '../settings/settings.ts';
import { childOf, describePlace, type Layout, type Place, relativePath } from '../tree/layout.ts';
import type { OperatorDirectories } from './operators.ts';
import { packagedIn } from './packaged.ts';
import { type ParsedFile, unreadableFile } from './parse-file.ts';
import type { SkippedDirectories } from './skipped.ts';

export const DATA_FILE = /\.(?:ya?ml|json)$/i;
const OTHER_FILE = /\.[a-z]{2,}$/i;
const ANSIBLE_VARIABLES = ['group_vars', 'host_vars'];
const ROLE_PARTS = ['tasks', 'defaults', 'handlers', 'meta', 'vars'];
const PARALLEL_READS = 32;

export interface FoundFile extends ParsedFile {
  /** In the tree, with symlinks followed. */
  path: string;
  /** Relative to the directory of `tenantry.yaml`. */
  directory: string;
}

/** `shown` is the path by which the walk arrived, and `real` the same without symlinks. */
interface Entry {
  shown: string;
  real: string;
  /** Of the skipped directory that it lies in. */
  marker?: string | undefined;
}

/** Finds and parses the files of one instance. A file that several paths lead to is read once. */
export class Discovery {
  readonly #layout: Layout;
  readonly #root: string;
  readonly #settings: Settings;
  readonly #load: (file: string) => Promise<ParsedFile>;
  readonly #skipped: SkippedDirectories;
  /** Only the platform's own files can hold watches. */
  readonly #operators: OperatorDirectories | undefined;
  readonly #excludes: readonly { glob: string; matches: (path: string) => boolean }[];
  readonly #seen = new Set<string>();
  readonly #files: Entry[] = [];
  readonly #links: Entry[] = [];
  readonly #found: FoundFile[] = [];
  readonly #warnings: Diagnostic[] = [];

  constructor(
    layout: Layout,
    root: string,
    settings: Settings,
    load: (file: string) => Promise<ParsedFile>,
    skipped: SkippedDirectories,
    operators?: OperatorDirectories,
  ) {
    this.#layout = layout;
    this.#root = root;
    this.#settings = settings;
    this.#load = load;
    this.#skipped = skipped;
    this.#operators = operators;
    this.#excludes = settings.exclude.map((glob) => ({ glob, matches: matcherOf(glob) }));
  }

  async run(starts: readonly string[]): Promise<{ files: FoundFile[]; warnings: Diagnostic[] }> {
    for (const real of this.#operators?.named ?? []) this.#addFile({ shown: real, real }, true);
    for (const real of starts) {
      if (real === this.#root || !this.isExcluded(real)) await this.#walk({ shown: real, real }, true);
    }
    // Links come last, so that a file that is also reached directly stays in its own directory's unit.
    for (const link of this.#links) await this.#follow(link);
    for (let start = 0; start < this.#files.length; start += PARALLEL_READS) {
      const batch = this.#files.slice(start, start + PARALLEL_READS);
      const parsed = batch.map((entry) => this.#read(entry));
      this.#found.push(...(await Promise.all(parsed)));
    }
    for (const { path, definitions, formatted } of this.#found) {
      const warning = definitions.length === 0 && !formatted && this.#operators?.warningFor(path);
      if (warning) this.#warnings.push(warning);
    }
    return { files: this.#found, warnings: this.#warnings };
  }

  async #read(entry: Entry): Promise<FoundFile> {
    const parsed = await this.#load(entry.real);
    if (entry.marker) this.#skipped.add(entry.real, entry.marker, parsed);
    return this.#place(parsed, entry);
  }

  async #walk({ shown, real, marker: above }: Entry, isNamed = false): Promise<void> {
    if (this.#seen.has(real) || (!isNamed && isHiddenOrAnsible(posix.basename(shown)))) return;
    const marker = await this.#markerIn(real, isNamed);
    if (marker) this.#skipped.isEmpty = false;
    // It is not seen yet: a role is read after all if `include` names it.
    if (marker && !this.#skipped.areRead) return;
    this.#seen.add(real);
    const names = this.#layout
      .namesIn(real)
      .filter((name) => name !== SETTINGS_FILE && !this.isExcluded(childOf(shown, name)));
    const operator = this.#settings.include.includes(real) ? undefined : this.#operators?.read(real, names);
    if (operator?.error) {
      const { file } = operator.error;
      this.#found.push(this.#place(unreadableFile(operator.error), { shown: file, real }));
    }
    for (const name of operator?.files ?? names) {
      const entry = { shown: childOf(shown, name), real: childOf(real, name), marker: above ?? marker };
      if (entry.real === marker) continue;
      const type = this.#layout.tree.files.get(entry.real)?.type;
      if (type === undefined) await this.#walk(entry);
      else if (type === 'symlink') this.#links.push(entry);
      else if (type !== 'submodule') this.#addFile(entry);
      else if (!isHiddenOrAnsible(name)) this.#warn(entry.real, 'submodule', 'a git submodule is not read');
    }
  }

  /** The file that shows a directory to be another tool's or instance's. */
  async #markerIn(directory: string, isNamed: boolean): Promise<string | undefined> {
    const role = isNamed ? undefined : await this.#roleMarkerIn(directory);
    if (role) return role;
    if (directory !== this.#root && this.#layout.has(directory, SETTINGS_FILE))
      return childOf(directory, SETTINGS_FILE);
    const packaged = packagedIn(this.#layout, directory);
    if (packaged?.field === 'kustomize') {
      const message = 'no Release uses this kustomization, so nothing in or below its directory is applied';
      this.#warn(packaged.marker, 'kustomization-not-applied', message);
    } else if (packaged && isNamed) {
      this.#warn(packaged.marker, 'chart-not-applied', 'a Helm chart is not applied');
    }
    return packaged?.marker;
  }

  /** Names alone do not tell: `roles/` may hold RBAC, and `tasks/main.yaml` a Tekton Task. */
  async #roleMarkerIn(directory: string): Promise<string | undefined> {
    const parts = posix.basename(posix.dirname(directory)) === 'roles' ? ROLE_PARTS : ['tasks'];
    for (const main of parts.flatMap((part) => [`${part}/main.yml`, `${part}/main.yaml`])) {
      if (!this.#layout.has(directory, main)) continue;
      const place = await this.#layout.resolve(directory, main);
      if (place.type !== 'file') continue;
      const { definitions, errors } = await this.#load(place.path);
      if (definitions.length === 0 && errors.length === 0) return childOf(directory, main);
    }
    return undefined;
  }

  async #follow({ shown, real, marker }: Entry): Promise<void> {
    const place = await this.#layout.resolve('.', real);
    if (place.type === 'directory') await this.#walk({ shown, real: place.path, marker });
    else if (place.type === 'file') this.#addFile({ shown, real: place.path, marker });
    else this.#refuseLink({ shown, real }, place);
  }

  #refuseLink({ shown, real }: Entry, place: Place): void {
    const name = posix.basename(shown);
    const isData = DATA_FILE.test(name);
    if (!isData && isHiddenOrAnsible(name)) return;
    const message = `the target of this symlink ${describePlace(place)}`;
    const mayBeDirectory = place.type !== 'missing' && !OTHER_FILE.test(name);
    // What a link to the teams leads to is read as theirs, so nothing is missed.
    if ((isData || mayBeDirectory) && place.type !== 'teams-only') {
      const error = errorAt(startOf(real), 'invalid-symlink', `${message}; fix it, or ${excludeAdviceFor(real)}`);
      this.#found.push(this.#place(unreadableFile(error), { shown, real }));
    } else {
      this.#warn(real, 'invalid-symlink', message);
    }
  }

  #addFile(entry: Entry, isNamed = false): void {
    if (!(isNamed || DATA_FILE.test(entry.shown)) || this.#seen.has(entry.real)) return;
    this.#seen.add(entry.real);
    this.#files.push(entry);
  }

  isExcluded(shown: string): boolean {
    if (this.#excludes.length === 0) return false;
    const path = relativePath(this.#root, shown);
    return this.#excludes.some(({ matches }) => matches(path));
  }

  /** The globs that hold in a directory which a definition names: all but those that exclude it as a whole. */
  excludesWithin(directory: string): string[] {
    const path = relativePath(this.#root, directory);
    return this.#excludes.filter(({ matches }) => !matches(path)).map(({ glob }) => glob);
  }

  #place(parsed: ParsedFile, { shown, real }: Entry): FoundFile {
    return { path: real, directory: relativePath(this.#root, posix.dirname(shown)), ...parsed };
  }

  #warn(file: string, code: string, cause: string): void {
    this.#warnings.push(warningAt(startOf(file), code, `${cause}; ${excludeAdviceFor(file)} if that is intended`));
  }
}

/** A wildcard never matches `..`, yet a glob that starts with `**` should hold in included directories too. */
function matcherOf(glob: string): (path: string) => boolean {
  const matches = picomatch(glob, { dot: true });
  return (path) => matches(glob.startsWith('**/') ? path.replace(/^(?:\.\.\/)+/, '') : path);
}

function isHiddenOrAnsible(name: string): boolean {
  return name.startsWith('.') || ANSIBLE_VARIABLES.includes(name);
}

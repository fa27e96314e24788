import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { childOf, isWithin, KUSTOMIZATIONS, Layout } from '@tenantry/catalog';
import {
  readText,
  readYaml,
  sameJson,
  type Tree,
  type TreeFile,
  type YamlDocument,
  type YamlFile,
} from '@tenantry/model';

/** The user's repository, and the edits that the conversion makes to it. They stay in memory. */
export class Source {
  readonly #files: Map<string, TreeFile>;
  readonly #written = new Map<string, Uint8Array>();
  readonly #parsed = new Map<string, Promise<YamlFile>>();
  readonly #added = new Map<string, Readonly<Record<string, string>>>();
  #layout: Layout | undefined;

  constructor(readonly original: Tree) {
    this.#files = new Map(original.files);
  }

  /** As it stands now. Later edits do not change it. */
  get layout(): Layout {
    if (this.#layout) return this.#layout;
    const { original } = this;
    const written = new Map(this.#written);
    const tree: Tree = {
      revision: 'converted',
      files: new Map(this.#files),
      read: async (path) => written.get(path) ?? original.read(path),
      size: async (path) => written.get(path)?.length ?? original.size?.(path) ?? (await original.read(path)).length,
    };
    return (this.#layout = new Layout(tree, async (path) => Buffer.from(await tree.read(path)).toString()));
  }

  /** A copy to try edits on. */
  fork(): Source {
    const fork = new Source(this.layout.tree);
    for (const [file, parsed] of this.#parsed) fork.#parsed.set(file, parsed);
    return fork;
  }

  has(file: string): boolean {
    return this.#files.has(file);
  }

  isDirectory(path: string): boolean {
    return this.layout.namesIn(path).length > 0;
  }

  /** In and below it. */
  filesIn(directory: string): string[] {
    return [...this.#files.keys()].filter((file) => isWithin(file, directory)).sort();
  }

  kustomizationIn(directory: string): string | undefined {
    return KUSTOMIZATIONS.map((name) => childOf(directory, name)).find((file) => this.has(file));
  }

  isSymlink(path: string): boolean {
    return this.#files.get(path)?.type === 'symlink';
  }

  /** The file that a path leads to, through any symlinks. */
  async fileAt(path: string): Promise<string | undefined> {
    if (this.has(path) && !this.isSymlink(path)) return path;
    const place = await this.layout.resolve('.', path);
    return place.type === 'file' ? place.path : undefined;
  }

  /** Undefined for what is missing or no text. */
  async text(path: string): Promise<string | undefined> {
    const file = await this.fileAt(path);
    const text = file === undefined ? undefined : await readText(this.layout.tree, file);
    return typeof text === 'string' ? text : undefined;
  }

  /** What is missing has no documents. */
  async yaml(path: string): Promise<YamlFile> {
    const file = await this.fileAt(path);
    if (file === undefined) return { documents: [], diagnostics: [], embedded: [] };
    const parsed = this.#parsed.get(file) ?? parse(this.layout.tree, file);
    this.#parsed.set(file, parsed);
    return parsed;
  }

  async documents(file: string): Promise<YamlDocument[]> {
    return (await this.yaml(file)).documents;
  }

  write(file: string, content: string | Uint8Array, type: TreeFile['type'] = 'file'): void {
    const bytes = Buffer.from(content);
    this.remove(file);
    this.#written.set(file, bytes);
    this.#files.set(file, { type, oid: createHash('sha1').update(bytes).digest('hex') });
  }

  /** The copy's documents say that they are the original's, as that is the file that the user knows. */
  async copy(from: string, to: string): Promise<void> {
    this.write(to, await this.layout.tree.read(from));
    this.#parsed.set(to, this.yaml(from));
  }

  remove(file: string): void {
    this.#files.delete(file);
    this.#parsed.delete(file);
    this.#layout = undefined;
  }

  /** `wanted`, or that with a number, whichever the repository does not have yet. */
  freePath(wanted: string): string {
    const { dir, name, ext } = posix.parse(wanted);
    for (let count = 1; ; count++) {
      const path = count === 1 ? wanted : posix.join(dir, `${name}-${count}${ext}`);
      if (!this.has(path) && !this.isDirectory(path)) return path;
    }
  }

  /** Writes files into a new directory named like `wanted`, and gives it. The same files are written once. */
  addDirectory(named: string, filesAt: (directory: string) => Readonly<Record<string, string>>): string {
    const [top = '', ...rest] = named.split('/').map(fileNameOf);
    const wanted = [this.has(top) ? `${top}-2` : top, ...rest].join('/');
    for (const [directory, files] of this.#added)
      if (directory.startsWith(wanted) && sameJson(files, filesAt(directory))) return directory;
    const directory = this.freePath(wanted);
    const files = filesAt(directory);
    this.#added.set(directory, files);
    for (const [name, text] of Object.entries(files)) this.write(childOf(directory, name), text);
    return directory;
  }
}

/** Names come from the user's files, and `check` has yet to say whether they are valid. */
export function fileNameOf(name: string): string {
  return name.slice(0, 200).replace(/[^\w.-]|^\.|^$/g, '_');
}

async function parse(tree: Tree, file: string): Promise<YamlFile> {
  const text = await readText(tree, file);
  if (typeof text !== 'string') return { documents: [], diagnostics: [text], embedded: [] };
  return readYaml(text, { file, duplicateKeys: 'last-wins' });
}

import { posix } from 'node:path';
import type { Definition, FoundFile, Layout, ReadContext } from '@tenantry/catalog';
import {
  decodeText,
  type Diagnostic,
  errorAt,
  isError,
  lfsErrors,
  memoized,
  sizeError,
  type SourceLocation,
} from '@tenantry/model';
import type { Analyser, Analysis, Files, PlaybookSource, Request } from '@tenantry/playbook';
import { filesOf } from './tree-files.ts';

const NO_FILES: Files = {
  under: () => Promise.resolve(new Map()),
  kindOf: () => Promise.resolve(undefined),
  read: (path) => Promise.reject(new Error(`${path} is not among the files of the runner's image`)),
};

async function loadAnalyser(): Promise<Analyser> {
  return (await import('@tenantry/playbook')).createAnalyser();
}

/** Plays and watches share one, as either may use a file that the other does not. */
export const ansibleContentsOf = memoized(
  (files: readonly FoundFile[], { layout, memory }: ReadContext) =>
    new Contents(layout, files, () => memory.shared(loadAnalyser)),
);

/** The Ansible content of one revision. It learns which files belong to Ansible, as they are not manifests. */
export class Contents {
  readonly #layout: Layout;
  readonly #files: Files;
  readonly #found: ReadonlyMap<string, FoundFile>;
  readonly #analyser: () => Promise<Analyser>;
  readonly #used = new Set<string>();
  readonly #broken = new Set<string>();

  constructor(layout: Layout, found: readonly FoundFile[], analyser: () => Promise<Analyser>) {
    this.#layout = layout;
    this.#files = filesOf(layout);
    this.#found = new Map(found.map((file) => [file.path, file]));
    this.#analyser = analyser;
  }

  async analyse(request: Request): Promise<Analysis> {
    const analysis = await (await this.#analyser()).analyse(request.external ? NO_FILES : this.#files, request);
    const faulty = new Set(analysis.diagnostics.filter(isError).map(({ file }) => file));
    const damage: Diagnostic[] = [];
    for (const path of analysis.uses) {
      this.#used.add(path);
      if (faulty.has(path)) this.#broken.add(path);
      else damage.push(...(this.#found.get(path)?.damage ?? []));
    }
    damage.push(
      ...(await lfsErrors(
        this.#layout.tree,
        [...analysis.uses].filter((path) => !this.#found.has(path)),
      )),
    );
    const unsure = [...analysis.mayUse].filter((path) => this.#found.has(path) && !this.#used.has(path));
    if (unsure.length > 0) {
      // A computed name most likely takes its values from the content or its vars. Other neighbours stay manifests.
      const texts = await Promise.all([request.at.file, ...analysis.uses].map((file) => this.textOf(file)));
      for (const path of unsure) if (texts.some((text) => mentions(text, path))) this.#used.add(path);
    }
    return { ...analysis, diagnostics: [...analysis.diagnostics, ...damage] };
  }

  /** Notes a definition that is too wrong to tell what it runs. */
  skip({ file }: SourceLocation): void {
    this.#broken.add(file);
  }

  /** The path from the repository's root, with what is there, of a path that is written at a place. */
  async find(at: SourceLocation, written: string): Promise<{ path: string; kind: 'file' | 'directory' | undefined }> {
    const path = posix.join(posix.dirname(at.file), written).replace(/\/$/, '');
    return { path, kind: written.startsWith('/') ? undefined : await this.#files.kindOf(path) };
  }

  /** A definition's field that holds a playbook in any of its forms. */
  async playbookAt(
    { locate }: Definition,
    field: string,
  ): Promise<Omit<PlaybookSource, 'playbook'> & { at: SourceLocation }> {
    const at = locate(['spec', field]);
    const { locatorInScalar } = await import('@tenantry/playbook');
    const locateInText = locatorInScalar(await this.textOf(at.file), at);
    return { at, locate: (path) => locate(['spec', field, ...path]), locateInText };
  }

  /** The files that are not Ansible's. Ask once everything has been analysed. */
  readonly others = async (): Promise<FoundFile[]> => {
    const broken = await this.#unexplored();
    return [...this.#found.values()].flatMap((found) => {
      if (definesAnsible(found)) return found;
      if (this.#used.has(found.path)) return [];
      // A playbook that cannot be read does not tell what it uses. Neither applying nor pruning is safe then.
      const [first] = found.definitions;
      const user = first && broken.find(({ text }) => mentions(text, found.path));
      if (!user) return found;
      const message = `this file may be no manifest, as ${user.file} names it; fix the errors in ${user.cause}`;
      const error = errorAt(first.manifest.source, 'unclear-owner', message);
      return { ...found, definitions: found.definitions.map((each) => ({ ...each, errors: [error, ...each.errors] })) };
    });
  };

  /**
   * The files whose references we could not follow: those at which an analysis stopped or could not start, and the
   * files without manifests that those mention. `cause` is the file to fix.
   */
  async #unexplored(): Promise<{ file: string; text: string; cause: string }[]> {
    const found = [...this.#found.values()];
    const unread = found.filter(({ unreadable, text }) => unreadable && text !== undefined).map(({ path }) => path);
    const causes = new Map([...this.#broken, ...unread].map((file) => [file, file]));
    const foreign = found.filter(({ definitions, formatted }) => definitions.length === 0 && !formatted);
    const unexplored = [];
    for (const [file, cause] of causes) {
      const text = await this.textOf(file);
      unexplored.push({ file, text, cause });
      for (const { path } of foreign) if (!causes.has(path) && mentions(text, path)) causes.set(path, cause);
    }
    return unexplored;
  }

  async textOf(file: string): Promise<string> {
    const kept = this.#found.get(file)?.text;
    if (kept !== undefined) return kept;
    const { tree } = this.#layout;
    return (await sizeError(tree, file)) ? '' : (decodeText(await tree.read(file)) ?? '');
  }
}

function mentions(text: string, path: string): boolean {
  const name = posix.basename(path).replace(/[^\w]/g, '\\$&');
  return new RegExp(`(?<![\\w.-])${name}(?![\\w-])`).test(text);
}

function definesAnsible({ formatted, definitions }: FoundFile): boolean {
  return formatted !== undefined || definitions.some(({ type }) => type?.ansibleFields);
}

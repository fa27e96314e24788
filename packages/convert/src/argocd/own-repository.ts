import { posix } from 'node:path';
import { repositoryNameOf } from '@tenantry/git';
import type { ValuePath } from '@tenantry/model';
import type { Origin } from '../findings.ts';
import type { Context } from '../model.ts';

const TRUNK = /^(?:|HEAD|(?:refs\/heads\/)?(?:main|master))$/;

/** Tells which sources are the repository that is being converted. */
export class OwnRepository {
  readonly #addresses = new Set<string>();
  readonly #revisions: { origin: Origin; at: ValuePath; revision: string }[] = [];

  constructor(private readonly context: Context) {
    if (context.origin) this.#addresses.add(repositoryNameOf(context.origin));
  }

  /** It has this repository's URL, or names a file or directory that is here. Every repository has a root. */
  is(url: string, paths: readonly string[]): boolean {
    const { source } = this.context;
    const exists = (path: string): boolean => path !== '.' && (source.has(path) || source.isDirectory(path));
    if (paths.some(exists) && !this.context.origin) this.#addresses.add(repositoryNameOf(url));
    return this.#addresses.has(repositoryNameOf(url)) || paths.some(exists);
  }

  /** Records that a definition was read from this checkout, whatever it names. `at` is the place of its revision. */
  use(origin: Origin, at: ValuePath, url: string, revision = ''): void {
    this.#revisions.push({ origin, at, revision });
    if (this.#addresses.has(repositoryNameOf(url))) return;
    const message =
      "its URL is not this checkout's, and it is taken for this repository because its path is here; make sure that those are the same files";
    this.context.findings.edit(origin, [...at.slice(0, -1), 'repoURL'], message);
  }

  /** One branch is applied from now on. If all name the same, that is taken to be the one checked out. */
  reportRevisions(): void {
    const isOne = new Set(this.#revisions.map(({ revision }) => revision)).size === 1;
    for (const { origin, at, revision } of this.#revisions.filter((each) => !TRUNK.test(each.revision))) {
      const message = `it followed "${revision}", and now has the files of this checkout; make sure that those are the same`;
      this.context.findings[isOne ? 'note' : 'edit'](origin, at, message);
    }
  }
}

/** From the repository's root. A leading slash starts there. */
export function pathAt(directory: string, path: string): string {
  return posix.join(path.startsWith('/') ? '.' : directory, path.replace(/^\/+/, '')).replace(/\/$/, '') || '.';
}

import { posix } from 'node:path';
import { type Diagnostic, errorAt, startOf, warningAt } from '@tenantry/model';
import { SETTINGS_FILE } from '../settings/document.ts';
import { childOf, relativePath } from '../tree/layout.ts';

/** The `name` of the file format in which the files under `watches` in the settings are read. */
export const WATCHES_FORMAT = 'watches';
/** Some operators have one for each platform, such as `watches-k8s.yaml`. */
const LIKE_WATCHES = /^watches(?:[-_.].+)?\.ya?ml$/i;
const PLAIN_WATCHES = /^watches\.ya?ml$/i;

/**
 * Tells the directories that the Operator SDK has laid out. Their manifests are samples, tests and the operator's own
 * Deployment, so of such a directory only the watches are read.
 */
export class OperatorDirectories {
  constructor(
    private readonly root: string,
    /** The watches files that the settings name. */
    readonly named: readonly string[],
  ) {}

  /** `names` is what the directory has, less what is excluded. Undefined if it is no operator's repository. */
  read(directory: string, names: readonly string[]): { files: string[]; error?: Diagnostic } | undefined {
    const isProject = names.includes('molecule') || (names.includes('PROJECT') && names.includes('config'));
    if (!isProject) return undefined;
    if (this.#hasNamed(directory)) return { files: [] };
    const candidates = names.filter((name) => LIKE_WATCHES.test(name));
    const files = candidates.filter((name) => PLAIN_WATCHES.test(name));
    const [first] = [...files, ...candidates];
    if (first === undefined) return undefined;
    // An error holds what may have been applied from here. Leaving it out unasked would delete that.
    const choice = files.length === 0 && candidates.length > 1 ? ` (or another of ${candidates.join(', ')})` : '';
    const message =
      `this is an operator's repository, whose manifests are not meant to be applied; to read only its watches, ` +
      `${this.#advice(childOf(directory, first))}${choice}, or to apply all, ` +
      `"include: [${relativePath(this.root, directory)}]"`;
    return { files, error: errorAt(startOf(childOf(directory, first)), 'watches-not-named', message) };
  }

  /** For a file in which nothing was found. */
  warningFor(file: string): Diagnostic | undefined {
    if (!LIKE_WATCHES.test(posix.basename(file)) || this.#hasNamed(posix.dirname(file))) return undefined;
    const message = `a watches file of this name is not read; ${this.#advice(file)}, or exclude it there`;
    return warningAt(startOf(file), 'watches-not-named', message);
  }

  #hasNamed(directory: string): boolean {
    return this.named.some((file) => posix.dirname(file) === directory);
  }

  #advice(file: string): string {
    return `add "watches: [${relativePath(this.root, file)}]" to ${SETTINGS_FILE}`;
  }
}

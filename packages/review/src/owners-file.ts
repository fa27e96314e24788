import {
  type Diagnostic,
  didYouMean,
  errorAt,
  isError,
  isJsonObject,
  type Json,
  LIMITS,
  readText,
  readYaml,
  startOf,
  type Tree,
  valueAt,
  type YamlDocument,
} from '@tenantry/model';
import { RE2JS } from 're2js';

const CODE = 'invalid-owners';
const LIST_KEYS = ['approvers', 'reviewers'];

export interface Rule {
  /** For the path from the file's directory. Without one, the rule holds for every path. */
  filter?: RE2JS;
  approvers: string[];
  /** They get no rights. They only decide whether a file's filters count. */
  reviewers: string[];
}

export interface OwnersFile {
  rules: Rule[];
  noParentOwners: boolean;
}

/** An OWNERS or OWNERS_ALIASES file. Reading its parts gathers what is wrong with them. */
export class OwnersDocument {
  readonly errors: Diagnostic[];
  readonly #document: YamlDocument | undefined;

  static async read(tree: Tree, file: string): Promise<OwnersDocument> {
    const type = tree.files.get(file)?.type;
    const text =
      type === 'file' || type === 'executable'
        ? await readText(tree, file)
        : errorAt(startOf(file), CODE, 'this must be a text file, and not a link');
    if (typeof text !== 'string') return new OwnersDocument(undefined, [{ ...text, code: CODE }]);
    const { documents, diagnostics } = readYaml(text, { file, duplicateKeys: 'error', keepText: true });
    const [document, second] = documents;
    if (second) diagnostics.push(errorAt(second.source, CODE, 'this file must be one document; remove the ---'));
    return new OwnersDocument(document, diagnostics.filter(isError));
  }

  private constructor(document: YamlDocument | undefined, errors: Diagnostic[]) {
    this.#document = document;
    this.errors = errors;
  }

  aliases(): Map<string, string[]> {
    this.#keys([], ['aliases']);
    return new Map(this.#keys(['aliases']).map((name) => [loginOf(name), this.#names(['aliases', name])]));
  }

  owners(): OwnersFile {
    this.#keys([], [...LIST_KEYS, 'options', 'filters']);
    this.#keys(['options'], ['no_parent_owners']);
    const plain = this.#rule([]);
    const filtered = this.#keys(['filters']).map((pattern) => {
      this.#keys(['filters', pattern], LIST_KEYS);
      return { ...this.#rule(['filters', pattern]), filter: this.#filter(pattern) };
    });
    // As in Prow, filters count only in a file that names nobody outside them.
    const rules = plain.approvers.length + plain.reviewers.length > 0 ? [plain] : filtered;
    return { rules, noParentOwners: this.#flag(['options', 'no_parent_owners']) };
  }

  #rule(path: string[]): Rule {
    return { approvers: this.#names([...path, 'approvers']), reviewers: this.#names([...path, 'reviewers']) };
  }

  /** Other tools keep their own keys here, so only a near miss of one of ours is an error. */
  #keys(path: string[], known: string[] = []): string[] {
    const map = this.#at(path) ?? {};
    if (!isJsonObject(map)) this.#refuse(path, `${path.at(-1) ?? 'this file'} must be a map`);
    const keys = isJsonObject(map) ? Object.keys(map) : [];
    for (const key of keys) {
      const advice = known.includes(key) ? '' : didYouMean(key, known);
      if (advice) this.#refuse([...path, key], `unknown key "${key}"${advice}`);
    }
    return keys;
  }

  #names(path: string[]): string[] {
    const list = this.#at(path) ?? [];
    if (Array.isArray(list) && list.every((name) => typeof name === 'string')) return list.map(loginOf);
    this.#refuse(path, `${path.at(-1)} must be a list of logins`);
    return [];
  }

  #flag(path: string[]): boolean {
    const word = this.#at(path) ?? 'false';
    if (typeof word === 'string' && /^(?:true|yes|on|y)$/i.test(word)) return true;
    if (typeof word !== 'string' || !/^(?:false|no|off|n)$/i.test(word))
      this.#refuse(path, `${path.at(-1)} must be true or false`);
    return false;
  }

  /** Filters are written for Go. Its engine also takes linear time, so no team's filter can stall every review. */
  #filter(pattern: string): RE2JS | undefined {
    try {
      return RE2JS.compile(pattern);
    } catch {
      this.#refuse(['filters', pattern], 'this filter is not a regular expression that Tenantry can read');
      return undefined;
    }
  }

  #at(path: string[]): Json | undefined {
    return valueAt(this.#document?.value, ...path);
  }

  #refuse(path: string[], message: string): void {
    if (this.#document && this.errors.length < LIMITS.fileProblems)
      this.errors.push(errorAt(this.#document.locate(path), CODE, message));
  }
}

export function loginOf(name: string): string {
  return name.trim().replace(/^@/, '').toLowerCase();
}

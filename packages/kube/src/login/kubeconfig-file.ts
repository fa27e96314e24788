import { existsSync } from 'node:fs';
import { mkdir, readFile, realpath, rename, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { type Document, isSeq, parseDocument } from 'yaml';

const SECTIONS = { cluster: 'clusters', user: 'users', context: 'contexts' } as const;
type Section = keyof typeof SECTIONS;

/** Edits one kubeconfig, and keeps its comments and whatever else it holds. */
export class KubeconfigFile {
  private constructor(
    readonly path: string,
    private readonly document: Document,
  ) {}

  /** The file need not exist. If it does, `readKubeconfig` must have accepted it. */
  static async open(path: string): Promise<KubeconfigFile> {
    const options = { merge: true, uniqueKeys: false };
    const found = existsSync(path) ? parseDocument(await readFile(path, 'utf8'), options) : undefined;
    const isEmpty = !found || found.toJS() === null;
    return new KubeconfigFile(path, isEmpty ? parseDocument('apiVersion: v1\nkind: Config\n') : found);
  }

  put(section: Section, name: string, value: object): void {
    const [list, index] = [SECTIONS[section], this.#indexOf(section, name)];
    if (!isSeq(this.document.get(list))) this.document.set(list, this.document.createNode([]));
    if (index < 0) this.document.addIn([list], this.document.createNode({ name, [section]: value }));
    else this.document.setIn([list, index, section], this.document.createNode(value));
  }

  use(context: string): void {
    this.document.set('current-context', context);
  }

  forgetToken(user: string): void {
    this.document.deleteIn([SECTIONS.user, this.#indexOf('user', user), 'user', 'token']);
  }

  /** In one step, and readable by its owner alone. */
  async save(): Promise<void> {
    const path = existsSync(this.path) ? await realpath(this.path) : this.path;
    const draft = `${path}.${process.pid}.new`;
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFile(draft, this.document.toString({ lineWidth: 0 }), { mode: 0o600, flag: 'wx' });
    await rename(draft, path);
  }

  #indexOf(section: Section, name: string): number {
    const list = this.document.get(SECTIONS[section]);
    return isSeq(list) ? list.items.findIndex((_, index) => list.getIn([index, 'name']) === name) : -1;
  }
}

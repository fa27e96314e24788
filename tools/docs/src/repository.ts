import { existsSync } from 'node:fs';
import { cp, mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isQuotation, isShownBroken } from './blocks.ts';
import { CHECKOUT } from './checkout.ts';
import { listedCommands } from './cli.ts';
import type { Block, Page } from './page.ts';
import { type Step, stepsOf } from './shell.ts';
import { isAsShown } from './shown-output.ts';
import type { Workbench } from './workbench.ts';

/** The workbench has no network. An address has been validated by the time that it is asked for. */
const NEEDS_NETWORK = ['chart-fetch-failed', 'source-unreadable'];
/** An object in a block that names no file stands alone, so what it refers to cannot be there. */
const NEEDS_FILES = ['unknown-flavor', 'unknown-dependency', 'invalid-path', 'invalid-chart', 'missing-file'];

/** A place outside the page's own directory is not ours to enter or write to. */
const OUTSIDE = /^[/~$]|(^|\/)\.\.(\/|$)/;

/**
 * Does what a reader does: saves each file that the page shows, and runs its commands that need no cluster. The files
 * must pass `check` and `render` at the end, and before one of them is replaced.
 */
export async function repositoryProblems(page: Page, workbench: Workbench): Promise<string[]> {
  const problems: string[] = [];
  const repository = new Repository(workbench, await workbench.createDirectory(), problems);
  let broken: string[] = [];
  for (const block of page.blocks) {
    const { file, language } = block;
    if (isQuotation(block)) continue;
    if (file !== undefined) {
      await repository.save(file, block);
      if (isShownBroken(page, block)) broken.push(file);
      continue;
    }
    if (language === 'yaml') {
      const alone = new Repository(workbench, await workbench.createDirectory(), problems);
      await alone.save('example.yaml', block);
      await alone.check(NEEDS_FILES);
    }
    for (const step of stepsOf(block)) await repository.type(step, block);
    for (const each of broken) await repository.remove(each);
    broken = [];
  }
  await repository.check();
  return problems;
}

class Repository {
  /** Where the files that have not been checked yet are shown. */
  readonly #unchecked = new Map<string, string>();

  constructor(
    private readonly workbench: Workbench,
    private directory: string,
    private readonly problems: string[],
  ) {}

  async save(file: string, { at, text }: Block): Promise<void> {
    if (this.#unchecked.has(file)) await this.check();
    const path = join(this.directory, file);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text);
    this.#unchecked.set(file, at);
  }

  async remove(file: string): Promise<void> {
    await rm(join(this.directory, file));
    this.#unchecked.delete(file);
  }

  async check(excused: readonly string[] = []): Promise<void> {
    const [first] = this.#unchecked.values();
    if (first === undefined) return;
    for (const args of [['check'], ['render', '--placeholders']]) {
      const { code, output } = await this.workbench.run(args, this.directory);
      if (code === 0) continue;
      const errors = [...output.matchAll(/^(\S+):\d+:\d+: error: .*\[([a-z-]+)\]$/gm)];
      if (errors.length === 0) this.problems.push(`${first}: ${args.join(' ')} fails: ${output}`);
      for (const [line, file = '', cause = ''] of errors) {
        if ([...NEEDS_NETWORK, ...excused].includes(cause)) continue;
        this.problems.push(`${this.#unchecked.get(file) ?? first}: ${line}`);
      }
      break;
    }
    this.#unchecked.clear();
  }

  async type({ line, output: shown, commands }: Step, { at, language }: Block): Promise<void> {
    for (const command of commands) {
      const [program, ...args] = command.words;
      const isInside = !args.some((arg) => OUTSIDE.test(arg));
      const usesExample = isInside && (await this.#copyExamples(args));
      if (program === 'cd' && isInside) await this.#enter(args[0] ?? '.');
      if (program === 'cp') await this.#copyFromPackage(args);
      if (program !== 'tenantry' || !isOffline(args)) continue;

      const expected = command === commands.at(-1) ? shown : '';
      if (shown !== '' && (!isInside || line.includes(' | '))) {
        this.problems.push(`${at}: ${line}: its output cannot be compared; use no pipe and no outside path`);
      } else if (isInside && (language === 'console' || usesExample || args[0] === 'init')) {
        const { code, output } = await this.workbench.run(args, this.directory);
        const isRight = expected === '' ? code === 0 : isAsShown(output, expected);
        if (!isRight) this.problems.push(`${at}: ${line}: exits ${code} and prints:\n${output}`);
      }
    }
  }

  async #enter(name: string): Promise<void> {
    await this.check();
    this.directory = join(this.directory, name);
    await mkdir(this.directory, { recursive: true });
  }

  /** The installed package holds the checkout's manifests. */
  async #copyFromPackage(args: readonly string[]): Promise<void> {
    const [from = '', to = ''] = args.slice(-2);
    if (!from.endsWith('/tenantry/manifests') || OUTSIDE.test(to)) return;
    await cp(join(CHECKOUT, 'manifests'), join(this.directory, to), { recursive: true });
  }

  async #copyExamples(args: readonly string[]): Promise<boolean> {
    const names = args.flatMap((arg) => /^examples\/[\w-]+/.exec(arg) ?? []);
    for (const name of names.filter((each) => existsSync(join(CHECKOUT, each)))) {
      await cp(join(CHECKOUT, name), join(this.directory, name), { recursive: true });
    }
    return names.length > 0;
  }
}

/** A command that cannot be told of a cluster or a forge needs neither. */
function isOffline([name, ...args]: readonly string[]): boolean {
  const options = listedCommands().find((command) => command.name() === name)?.options ?? [];
  return args.includes('--offline') || !options.some(({ long }) => long === '--kubeconfig' || long === '--forge');
}

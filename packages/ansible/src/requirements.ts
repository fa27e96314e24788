import { existsSync } from 'node:fs';
import { mkdir, realpath, rename } from 'node:fs/promises';
import { dirname, join, posix, relative, resolve } from 'node:path';
import { digestOf, isJsonObject, type Json, listAt, readYaml, textAt, valueAt, writeYaml } from '@tenantry/model';
import pLimit, { type LimitFunction } from 'p-limit';
import { collectionRoots, collectionVersion, needsNoDownload } from './collections.ts';
import { searchPath, type Variables } from './environment.ts';
import type { Installation } from './installation.ts';
import { ContentError, errorOf, warningsOf } from './messages.ts';
import { createPrivateDirectory, type PrivateDirectory } from './private-directory.ts';
import { allowing, type Launcher, runProgram } from './process.ts';
import { inTurn } from './turns.ts';
import type { PackedContent } from './types.ts';
import type { Workspace } from './workspace.ts';

const SHORTER_FILE = 'tenantry-requirements.yml';

interface Installer {
  workspace: Workspace;
  launcher: Launcher;
  env: Variables;
  installation: Installation;
}

export interface RequirementsCache {
  /** A directory with `roles` and `collections` in it, or undefined when the content requires nothing. */
  install(content: PackedContent, installer: Installer): Promise<string | undefined>;
  close(): Promise<void>;
}

export function createRequirementsCache(dataDir: string | undefined, tempRoot: string): RequirementsCache {
  const locks = new Map<string, LimitFunction>();
  let temporary: Promise<PrivateDirectory> | undefined;

  async function directory(): Promise<string> {
    if (dataDir !== undefined) return resolve(dataDir, 'ansible', 'ansible-requirements');
    temporary ??= createPrivateDirectory(tempRoot);
    return (await temporary).path;
  }

  return {
    async install(content, installer) {
      const file = content.requirements;
      // ansible-galaxy refuses a file whose last entry has been removed.
      if (file === undefined || isBlank(textOf(content, file))) return undefined;
      const shorter = withoutNeedless(content, file, installer);
      // What is installed already is not fetched again, so the result depends on the installation too.
      const { installation, env } = installer;
      const key = digestOf([installation.version, env.ANSIBLE_COLLECTIONS_PATH, sourcesOf(content, file), shorter]);
      const target = join(await directory(), key);
      const lock = locks.get(key) ?? pLimit(1);
      locks.set(key, lock);
      await inTurn(lock, installer.launcher.signal, async () => {
        if (!existsSync(target)) await installInto(target, { file, shorter }, installer);
      });
      return realpath(target);
    },
    async close() {
      await (await temporary)?.remove();
    },
  };
}

function textOf({ files }: PackedContent, file: string): string {
  return Buffer.from(files.find(({ path }) => path === file)?.base64 ?? '', 'base64').toString();
}

function isBlank(yaml: string): boolean {
  return yaml.replace(/#.*|^---/gm, '').trim() === '';
}

/** The file's text without the collections that need no download. Undefined if it lists none of those. */
function withoutNeedless(content: PackedContent, file: string, { env, installation }: Installer): string | undefined {
  const listed = readYaml(textOf(content, file), { file, duplicateKeys: 'error' }).documents[0]?.value;
  function isNeedless(entry: Json): boolean {
    const name = typeof entry === 'string' ? entry : (textAt(entry, 'name') ?? '');
    const isFromGalaxy = !isJsonObject(entry) || Object.keys(entry).every((key) => key === 'name' || key === 'version');
    const version = valueAt(entry, 'version') ?? '*';
    if (!isFromGalaxy || typeof version !== 'string' || !needsNoDownload(name, version)) return false;
    // Our modules come last on the path, so they cannot stand in for another version.
    if (collectionVersion(collectionRoots(env, installation), name) !== undefined) return false;
    // Nor do they have the Python libraries that the content's own plugins may import.
    const library = `ansible_collections.${name}.`;
    return !content.files.some(({ path, base64 }) => path.endsWith('.py') && atob(base64).includes(library));
  }
  const collections = listAt(listed, 'collections');
  const needed = collections.filter((entry) => !isNeedless(entry));
  // The version 1.0 would be written back as 1.
  const hasNumber = [...needed, ...listAt(listed, 'roles')].some(
    (each) => typeof valueAt(each, 'version') === 'number',
  );
  if (!isJsonObject(listed) || needed.length === collections.length || hasNumber) return undefined;
  return writeYaml({ ...listed, collections: needed });
}

/** The file's text, and the archives and directories of the repository that it names. */
function sourcesOf(content: PackedContent, file: string): unknown {
  const text = textOf(content, file);
  const named = (text.match(/[^\s'",{}[\]]+/g) ?? []).map((word) => posix.join(posix.dirname(file), word, '/'));
  return [text, content.files.filter(({ path }) => named.some((prefix) => `${path}/`.startsWith(prefix)))];
}

/** The directory appears whole or not at all, so other processes can share the cache. */
async function installInto(
  target: string,
  { file, shorter }: { file: string; shorter?: string },
  { workspace, launcher, env }: Installer,
): Promise<void> {
  const staging = await createPrivateDirectory(dirname(target));
  try {
    const draft = join(staging.path, 'draft');
    await mkdir(draft);
    const written = workspace.inProject(file);
    // Beside the file, where its relative paths start.
    const beside = relative(workspace.root, join(dirname(written), SHORTER_FILE));
    const path = shorter === undefined ? written : await workspace.write(beside, shorter);
    const exit = await runProgram(allowing(launcher, { write: [draft] }), {
      program: 'ansible-galaxy',
      args: ['install', '--role-file', path],
      cwd: dirname(path),
      env: {
        ...env,
        ANSIBLE_ROLES_PATH: join(draft, 'roles'),
        ANSIBLE_COLLECTIONS_PATH: searchPath(join(draft, 'collections'), env.ANSIBLE_COLLECTIONS_PATH),
        GIT_TERMINAL_PROMPT: '0',
      },
    });
    if (exit.code !== 0) {
      const { message, source = workspace.locate(file) } = errorOf(exit, workspace);
      // For a role, the error only advises --ignore-errors, and the cause is in a warning.
      const cause = warningsOf(exit).findLast((warning) => warning.includes('NOT installed')) ?? message;
      throw new ContentError(`ansible-galaxy could not install the requirements: ${cause}`, source);
    }
    await rename(draft, target).catch((error: unknown) => {
      if (!existsSync(target)) throw error;
    });
  } finally {
    await staging.remove();
  }
}

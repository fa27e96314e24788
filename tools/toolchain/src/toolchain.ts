import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { symlink } from 'node:fs/promises';
import { delimiter, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { install, prefixOf } from './cache.ts';
import { unpackChromium } from './chromium.ts';
import { createCondaPrefix, packageCacheOf } from './conda.ts';
import { unpackDebian } from './debian.ts';
import {
  chromiumEnvironment,
  environments as pinnedEnvironments,
  type Environment,
  helmfileEnvironment,
  nodeEnvironments,
  specsOf,
} from './pins.ts';

/** Where tools are looked for and installed. The default is this checkout's cache and this process's PATH. */
export interface Toolchain {
  readonly cache: string;
  readonly environments: readonly Environment[];
  readonly searchPath: string;
}

/** Installs whatever is not in the cache yet. Without a conda installer, checks that PATH has every tool instead. */
export async function ensureToolchain(toolchain = defaultToolchain()): Promise<void> {
  const { cache, environments, searchPath } = toolchain;
  const absent = environments.filter((environment) => !existsSync(prefixOf(cache, environment)));
  const installer = findInstaller(searchPath);
  if (installer === undefined) {
    requireOnPath(absent, searchPath);
    return;
  }
  for (const environment of absent) {
    console.error(`Installing from conda-forge: ${specsOf(environment).join(' ')}`);
    await install(cache, environment, async (prefix) => {
      await createCondaPrefix(installer, prefix, specsOf(environment));
      const { link } = environment;
      if (link) await symlink(join(prefixOf(cache, link.to.environment), link.to.path), join(prefix, link.path));
    });
  }
}

/** Installs helmfile if need be, and gives its absolute path. */
export async function ensureHelmfile(): Promise<string> {
  const toolchain = { ...defaultToolchain(), environments: [helmfileEnvironment] };
  await ensureToolchain(toolchain);
  return toolPath('helmfile', toolchain);
}

/** Gives the Chromium that `CHROMIUM` names or PATH has. Failing that, unpacks Debian's into the cache. */
export async function ensureChromium({ cache, searchPath } = defaultToolchain()): Promise<string> {
  const prefix = prefixOf(cache, chromiumEnvironment);
  const unpacked = join(prefix, 'bin', 'chromium');
  const names = [
    process.env.CHROMIUM ?? unpacked,
    'chromium',
    'chromium-headless-shell',
    'chromium-browser',
    'google-chrome',
  ];
  const found = names.map((name) => findOnPath(name, searchPath)).find(Boolean);
  if (found !== undefined) return found;
  if (findOnPath('apt-get', searchPath) === undefined) {
    throw new Error('The tests need Chromium or Chrome. Put it on PATH as chromium, or set CHROMIUM to its path.');
  }
  console.error(`Unpacking from Debian: ${specsOf(chromiumEnvironment).join(' ')}`);
  await install(cache, chromiumEnvironment, (into) => unpackChromium(into, specsOf(chromiumEnvironment)));
  return unpacked;
}

/** Installs what the sandbox's node and the build of the image need, beside the tools of every test. */
export async function ensureNodeTools(): Promise<void> {
  const toolchain = defaultToolchain();
  const { cache, searchPath } = toolchain;
  if (findOnPath('apt-get', searchPath) === undefined || findInstaller(searchPath) === undefined) {
    throw new Error("The node needs Debian's apt-get, and one of micromamba, mamba or conda.");
  }
  const { runtime, tools, baseSystem, basePrograms } = nodeEnvironments;
  const unpack = async (environment: Environment, standalone: boolean): Promise<void> => {
    if (existsSync(prefixOf(cache, environment))) return;
    console.error(`Unpacking from Debian: ${specsOf(environment).join(' ')}`);
    await install(cache, environment, (into) => unpackDebian(into, specsOf(environment), { standalone }));
  };
  await Promise.all([
    ensureToolchain({ ...toolchain, environments: [...toolchain.environments, tools, basePrograms] }),
    unpack(runtime, false),
    unpack(baseSystem, true),
  ]);
}

/** Where the conda installer keeps what it has downloaded. */
export function condaPackageCache(): Promise<string> {
  return packageCacheOf(findInstaller(defaultToolchain().searchPath) ?? 'micromamba');
}

/** Where `ensureNodeTools` puts one of its parts. */
export function nodePrefix(part: keyof typeof nodeEnvironments): string {
  return prefixOf(defaultToolchain().cache, nodeEnvironments[part]);
}

/** The absolute path of a tool such as `kubectl`, `helm` or `helm3`. */
export function toolPath(name: string, toolchain = defaultToolchain()): string {
  const { cache, environments, searchPath } = toolchain;
  const cached = environments.flatMap((environment) =>
    environment.packages.flatMap(({ programs, suffix = '' }) =>
      programs
        .filter((program) => program + suffix === name)
        .map((program) => join(prefixOf(cache, environment), 'bin', program)),
    ),
  );
  const path = cached.find(isExecutable) ?? findOnPath(name, searchPath);
  if (path === undefined) throw new Error(`${name} is not installed. Run "npm run toolchain".`);
  return path;
}

/** A value for PATH that has the pinned tools first. */
export function pathWithTools({ cache, environments, searchPath } = defaultToolchain()): string {
  const directories = environments.map((environment) => join(prefixOf(cache, environment), 'bin'));
  return [...directories.filter((directory) => existsSync(directory)), searchPath].join(delimiter);
}

function defaultToolchain(): Toolchain {
  return {
    cache: fileURLToPath(new URL('../../../.cache/tools', import.meta.url)),
    environments: pinnedEnvironments,
    searchPath: process.env.PATH ?? '',
  };
}

function requireOnPath(environments: readonly Environment[], searchPath: string): void {
  const missing = environments
    .flatMap(({ packages }) => packages)
    .flatMap(({ spec, programs, suffix = '' }) => {
      const names = programs.map((program) => program + suffix).filter((name) => !findOnPath(name, searchPath));
      return names.length > 0 ? [`  ${names.join(', ')} (${spec.replace('==', ' ')})`] : [];
    });
  if (missing.length === 0) return;
  throw new Error(
    [
      'Some tools are missing. Install micromamba, mamba or conda and run this again, which fetches them for you.',
      'Or put these programs on PATH, under these names:',
      ...missing,
    ].join('\n'),
  );
}

function findInstaller(searchPath: string): string | undefined {
  return ['micromamba', 'mamba', 'conda'].map((name) => findOnPath(name, searchPath)).find(Boolean);
}

function findOnPath(name: string, searchPath: string): string | undefined {
  const directories = searchPath.split(delimiter).filter(Boolean);
  return directories.map((directory) => resolve(directory, name)).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { run } from './run.ts';
import { createTempDirectory } from './temp-directory.ts';

/** Contents by path. Null deletes a file or a directory. */
export type FileChanges = Readonly<Record<string, string | Uint8Array | null>>;

export interface WorkingCopy {
  readonly dir: string;
  write(files: FileChanges): Promise<void>;
  /** Commits everything in the directory, even if nothing changed, and returns the commit's id. */
  commit(message: string, files?: FileChanges): Promise<string>;
  /** `git push` with these arguments. With none, pushes the current branch to origin. */
  push(...args: string[]): Promise<void>;
  git(...args: string[]): Promise<string>;
  remove(): Promise<void>;
}

export interface BareRepository {
  readonly path: string;
  remove(): Promise<void>;
}

/** A person's clone, on branch main. It starts from the remote's main if there is one. */
export async function createWorkingCopy({
  remote,
  token,
}: { remote?: string; token?: string } = {}): Promise<WorkingCopy> {
  const { path: dir, remove } = await createTempDirectory('clone');
  const git = (...args: string[]): Promise<string> => runGit(dir, args);
  const write = async (files: FileChanges): Promise<void> => {
    for (const [name, content] of Object.entries(files)) await changeFile(join(dir, name), content);
  };

  await git('init', '--quiet', '--initial-branch=main');
  if (token !== undefined) await git('config', 'http.extraHeader', `Authorization: Basic ${btoa(`git:${token}`)}`);
  if (remote !== undefined) {
    await git('remote', 'add', '--fetch', 'origin', remote);
    if (await git('branch', '--remotes', '--list', 'origin/main')) await git('checkout', '-B', 'main', 'origin/main');
  }
  return {
    dir,
    write,
    git,
    remove,
    async commit(message, files = {}) {
      await write(files);
      await git('add', '--all');
      await git('commit', '--quiet', '--allow-empty', '--message', message);
      return (await git('rev-parse', 'HEAD')).trim();
    },
    async push(...args) {
      await git('push', '--quiet', ...args);
    },
  };
}

export async function createBareRepository(): Promise<BareRepository> {
  const directory = await createTempDirectory('bare');
  await runGit(directory.path, ['init', '--quiet', '--bare', '--initial-branch=main']);
  return directory;
}

async function changeFile(path: string, content: string | Uint8Array | null): Promise<void> {
  if (content === null) return rm(path, { recursive: true, force: true });
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, content);
}

const settings = [
  'user.name=Platform team',
  'user.email=platform@example.com',
  'push.default=current',
  'push.autoSetupRemote=true',
  'pull.rebase=true',
  'maintenance.auto=false',
];

/** Git sees none of the machine's configuration, proxies or GIT_ variables. */
function runGit(cwd: string, args: readonly string[]): Promise<string> {
  return run('git', [...settings.flatMap((setting) => ['-c', setting]), ...args], {
    cwd,
    env: { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', GIT_TERMINAL_PROMPT: '0', GIT_EDITOR: 'true' },
  });
}

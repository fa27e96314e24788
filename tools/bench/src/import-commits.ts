import assert from 'node:assert';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { pipeline } from 'node:stream/promises';

/** One commit's files. Null deletes one. */
export type Change = Record<string, string | Buffer | null>;

interface Line {
  branch: string;
  from: string;
  changes: Iterable<Change>;
}

/** Makes a line of commits with `git fast-import`, and holds only one of them in memory at a time. */
export async function importCommits(cwd: string, line: Line): Promise<void> {
  const args = ['-c', 'core.compression=1', 'fast-import', '--quiet', '--force', '--date-format=now'];
  const git = spawn('git', args, { cwd, env: { PATH: process.env.PATH }, stdio: ['pipe', 'ignore', 'inherit'] });
  await Promise.all([once(git, 'close'), pipeline(scriptOf(line), git.stdin)]);
  assert.equal(git.exitCode, 0, 'git fast-import failed');
}

function* scriptOf({ branch, from, changes }: Line): Generator<string | Buffer> {
  let parent = `from ${from}\n`;
  for (const files of changes) {
    yield `commit refs/heads/${branch}\ncommitter Platform team <platform@example.com> now\ndata 6\nChange\n${parent}`;
    parent = '';
    for (const [path, content] of Object.entries(files)) {
      if (content === null) yield `D ${path}\n`;
      else yield* [`M 100644 inline ${path}\ndata ${Buffer.byteLength(content)}\n`, content, '\n'];
    }
  }
}

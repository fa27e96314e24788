import { execFileSync } from 'node:child_process';

export interface Draft {
  branch: string;
  /** The index of its parent among the drafts. By default, the branch's latest. */
  from?: number;
  /** Null deletes the file. */
  files: Record<string, string | Buffer | null>;
}

/** Adds commits, a minute apart, to a bare repository, and gives their ids. */
export function importCommits(path: string, drafts: Draft[]) {
  const script = drafts.flatMap(({ branch, from, files }, index) => [
    `commit refs/heads/${branch}\nmark :${index + 1}\ncommitter T <t@example.com> ${1_700_000_000 + 60 * index} +0000\n`,
    `data <<.\nCommit ${index}\n.\n${from === undefined ? '' : `from :${from + 1}\n`}`,
    ...Object.entries(files).flatMap(([name, content]) =>
      content === null ? [`D ${name}\n`] : [`M 644 inline ${name}\ndata ${content.length}\n`, content, '\n'],
    ),
    `\nget-mark :${index + 1}\n`,
  ]);
  execFileSync('git', ['config', 'core.compression', '1'], { cwd: path });
  const input = Buffer.concat(script.map((part) => Buffer.from(part)));
  return execFileSync('git', ['fast-import', '--quiet'], { cwd: path, input }).toString().trim().split('\n');
}

import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { bareRepository } from './fixtures.ts';

/** The real `git upload-pack` over HTTP, for tests that ask far more often than a forge could answer in time. An old one has no filters and no version 2. */
export async function startUploadPackServer({ isOld = false } = {}) {
  const path = await bareRepository();
  const git = (args: string[], input: string | Buffer = '', env = {}) =>
    spawnSync('git', args, { cwd: path, input, env: { PATH: process.env.PATH, ...env }, maxBuffer: Infinity }).stdout;
  /** Answers are remembered until `move`, except packs. */
  const known = new Map<string, Buffer>();
  const exchanges: { isDownload: boolean; bytes: number }[] = [];

  const hooks: { beforeAnswer?: (request: string) => Promise<void> } = {};

  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    const isOpening = request.method === 'GET';
    const isDownload = body.includes('want ');
    const args = [
      '-c',
      `uploadpack.allowFilter=${!isOld}`,
      'upload-pack',
      '--stateless-rpc',
      ...(isOpening ? ['--advertise-refs'] : []),
      '.',
    ];
    const answer =
      known.get(body.toString()) ?? git(args, body, { GIT_PROTOCOL: isOld ? '' : request.headers['git-protocol'] });
    if (!isDownload) known.set(body.toString(), answer);
    exchanges.push({ isDownload, bytes: answer.length });
    response.setHeader('content-type', `application/x-git-upload-pack-${isOpening ? 'advertisement' : 'result'}`);
    if (isOld && isOpening) response.write('001e# service=git-upload-pack\n0000');
    await hooks.beforeAnswer?.(body.toString());
    response.end(answer);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/repository.git`,
    path,
    exchanges,
    hooks,
    /** Makes a line of commits that no ref names yet, each with these files changed, and gives their ids. */
    commits(changes: Record<string, string>[]) {
      const inline = ([name, text]: [string, string]) => `M 644 inline ${name}\ndata ${text.length}\n${text}\n`;
      const head = 'commit refs/drafts/line\ncommitter T <t@example.com> 1700000000 +0000\ndata 0\n';
      const script = changes.map((files) => head + Object.entries(files).map(inline).join('')).join('');
      git(['-c', 'core.compression=0', 'fast-import', '--quiet', '--depth=0'], script);
      const ids = git(['rev-list', '--reverse', 'refs/drafts/line']).toString().trim().split('\n');
      git(['update-ref', '-d', 'refs/drafts/line']);
      return ids;
    },
    move(oid: string) {
      writeFileSync(join(path, 'refs/heads/main'), `${oid}\n`);
      for (const request of known.keys()) if (request) known.delete(request);
    },
  };
}

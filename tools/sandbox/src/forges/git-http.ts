import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createGunzip } from 'node:zlib';
import { FORK_NAMESPACE, GIT_ENV } from './repository.ts';
import { FORK, REPOSITORY } from './routes.ts';

export interface GitRequest {
  fork: boolean;
  hasSuffix: boolean;
  service: 'upload-pack' | 'receive-pack';
  /** It asks only for the list of refs. */
  advertise: boolean;
}

export function parseGitRequest({ pathname, searchParams }: URL): GitRequest | undefined {
  const match = new RegExp(`^/(${REPOSITORY}|${FORK})(\\.git)?/(info/refs|git-(?:upload|receive)-pack)$`).exec(
    pathname,
  );
  if (!match) return undefined;
  const advertise = match[3] === 'info/refs';
  const service =
    (advertise ? searchParams.get('service') : match[3]) === 'git-receive-pack' ? 'receive-pack' : 'upload-pack';
  return { fork: match[1] === FORK, hasSuffix: match[2] !== undefined, service, advertise };
}

/** Git's smart HTTP protocol, by git itself. The caller ends the response. */
export async function serveGit(
  directory: string,
  { fork, service, advertise }: GitRequest,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const env = {
    ...GIT_ENV,
    GIT_PROTOCOL: String(request.headers['git-protocol'] ?? ''),
    GIT_NAMESPACE: fork ? FORK_NAMESPACE : '',
  };
  const args = [service, '--stateless-rpc', ...(advertise ? ['--advertise-refs'] : []), directory];
  const git = spawn('git', args, { env, stdio: ['pipe', 'pipe', 'ignore'] });
  response.writeHead(200, { 'content-type': `application/x-git-${service}-${advertise ? 'advertisement' : 'result'}` });
  const banner = `# service=git-${service}\n`;
  if (advertise) response.write(`${(banner.length + 4).toString(16).padStart(4, '0')}${banner}0000`);
  const body = request.headers['content-encoding'] === 'gzip' ? request.pipe(createGunzip()) : request;
  body.pipe(git.stdin).on('error', () => undefined);
  git.stdout.pipe(response, { end: false });
  response.once('close', () => {
    git.stdin.destroy();
    git.stdout.destroy();
  });
  await once(git, 'close');
}

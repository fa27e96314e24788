import { type Environment, UnreachableError } from '@tenantry/model';
import { DamagedCloneError, NotOfferedError, PushRefusedError } from './errors.ts';
import { runGit } from './system-git.ts';
import type { RemoteRef, Transport, TransportSettings } from './transport.ts';

const NOT_OFFERED = /not our ref|unadvertised object|couldn't find remote ref/;
const DAMAGED =
  /bad (object|config|tree)|corrupt|necessary objects|unresolved delta|index file|not a git repository:|\.lock'/;

const CAUSES: readonly (readonly [RegExp, string])[] = [
  [/HOST IDENTIFICATION HAS CHANGED/, 'its SSH host key has changed; if that is expected, update known_hosts'],
  [/Host key verification failed/, 'its SSH host key is not known; verify the key and add it to known_hosts'],
  [/Permission denied \(/, 'it accepts none of our SSH keys; name one with GIT_SSH_COMMAND="ssh -i KEY"'],
  [/Could not resolve hostname/, 'the host name was not found in DNS; check the URL'],
  [/Connection refused/, 'connection refused; check the address and that the server is running'],
  [/does not appear to be a git repository/, 'no such repository; check the path'],
];

/** For SSH and local remotes, which isomorphic-git cannot reach. */
export function createSystemTransport(address: string, env: Environment, settings: TransportSettings): Transport {
  function unreachable(stderr: string): UnreachableError {
    const cause = CAUSES.find(([pattern]) => pattern.test(stderr))?.[1] ?? gistOf(stderr);
    return new UnreachableError(`cannot reach ${address}: ${cause}`);
  }

  function transferFailure(stderr: string): Error {
    return DAMAGED.test(stderr) ? new DamagedCloneError(gistOf(stderr)) : unreachable(stderr);
  }

  return {
    async listRefs(prefix) {
      // Git filters by pattern on our side; only these flags narrow what the server sends.
      const scope = ['heads', 'tags'].filter((kind) => prefix.startsWith(`refs/${kind}/`)).map((kind) => `--${kind}`);
      const args = ['ls-remote', '--symref', ...scope, '--', address, `${prefix}*`];
      const { ok, stdout, stderr } = await runGit(args, '', env, settings);
      if (!ok) throw unreachable(stderr);
      return parseRefs(stdout).filter(({ name }) => name.startsWith(prefix));
    },

    // Git offers what is held by itself: those tips are refs of the clone.
    async download(wanted) {
      const flags = ['--progress', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--update-shallow'];
      const names = wanted.map(({ name }) => `${name}\n`).join('');
      const { ok, stderr } = await runGit(['fetch', ...flags, '--stdin', '--', address], names, env, settings);
      if (!ok) throw NOT_OFFERED.test(stderr) ? new NotOfferedError(gistOf(stderr)) : transferFailure(stderr);
    },

    async checkPush() {
      // A deletion is the one push that needs no commit.
      const args = ['push', '--dry-run', '--', address, ':refs/tenantry/none'];
      const { ok, stderr } = await runGit(args, '', env, settings);
      if (!ok) throw unreachable(stderr);
    },

    async push({ ref, to }) {
      const flags = ['--progress', '--porcelain', '--no-follow-tags', '--no-signed', '--no-recurse-submodules'];
      const { ok, stdout, stderr } = await runGit(['push', ...flags, '--', address, `${to}:${ref}`], '', env, settings);
      if (ok) return;
      const refusal = /^!\t.*\t(.*)$/m.exec(stdout)?.[1];
      throw refusal ? new PushRefusedError(`${refusal} ${gistOf(stderr)}`.trim()) : transferFailure(stderr);
    },
  };
}

function parseRefs(listing: string): RemoteRef[] {
  const targets = new Map([...listing.matchAll(/^ref: (.+)\t(.+)$/gm)].map(([, target, name]) => [name, target]));
  return [...listing.matchAll(/^([0-9a-f]+)\t([^^\n]+)$/gm)].map(([, oid = '', name = '']) => ({
    name,
    oid,
    target: targets.get(name),
  }));
}

/** Git's complaint, without its progress and hints. */
function gistOf(stderr: string): string {
  const noise = /^(remote: *)?($|hint:|Total |Delta compression|\w+ (objects|deltas):)|failed to push some refs/;
  return stderr
    .split(/[\r\n]+/)
    .map((line) => line.trim())
    .filter((line) => !noise.test(line))
    .slice(0, 3)
    .join(' ')
    .slice(0, 500);
}

import { existsSync, readdirSync, statSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { type Environment, UnreachableError, withAnySignal } from '@tenantry/model';
import { DamagedCloneError, NotOfferedError, PushRefusedError, TooLargeError } from './errors.ts';
import { inScratch, movePack, scanPack } from './pack.ts';
import { isRemoteUrl } from './remote-url.ts';
import { runGit } from './system-git.ts';
import type { Download, RemoteRef, Transport, TransportSettings } from './transport.ts';

const FETCH_FLAGS = ['--progress', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--update-shallow'];
/** A repository on this machine filters as a forge does. */
const LOCAL_UPLOAD_PACK = 'git -c uploadpack.allowFilter=true upload-pack';
const SIZE_CHECK_MS = 25;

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

  /** Git fetches into a repository of its own, which borrows the clone's objects and has a ref for each held commit. */
  async function download(
    { wanted, held, depth, filter, maxBytes = settings.maxBytes }: Download,
    scratch: string,
  ): Promise<void> {
    const packs = join(scratch, 'objects/pack');
    for (const path of ['objects/pack', 'objects/info', 'refs']) await mkdir(join(scratch, path), { recursive: true });
    const files = {
      HEAD: 'ref: refs/heads/unused\n',
      config: `[core]\nrepositoryformatversion = 1\nbare = true\n${filter ? '[extensions]\npartialClone = origin\n' : ''}`,
      'objects/info/alternates': `${join(settings.gitdir, 'objects')}\n`,
      'packed-refs': held.map((oid) => `${oid} refs/held/${oid}\n`).join(''),
      ...(held.length > 0 && { shallow: held.map((oid) => `${oid}\n`).join('') }),
    };
    for (const [name, text] of Object.entries(files)) await writeFile(join(scratch, name), text);

    const tooLarge = new AbortController();
    function checkSize(): void {
      const sizes = readdirSync(packs).map((name) => statSync(join(packs, name), { throwIfNoEntry: false })?.size ?? 0);
      if (maxBytes && Math.max(...sizes) > maxBytes) tooLarge.abort(new TooLargeError());
    }
    const watch = maxBytes ? setInterval(() => existsSync(packs) && checkSize(), SIZE_CHECK_MS) : undefined;
    const args = [
      ...['-c', `remote.origin.url=${address}`, 'fetch', ...FETCH_FLAGS],
      ...(depth ? [`--depth=${depth}`] : []),
      ...(filter ? [`--filter=${filter}`] : []),
      ...(isRemoteUrl(address) && !address.startsWith('file://') ? [] : [`--upload-pack=${LOCAL_UPLOAD_PACK}`]),
      ...['--stdin', 'origin'],
    ];
    const input = wanted.map((oid) => `${oid}\n`).join('');
    const { ok, stderr } = await withAnySignal([settings.signal, tooLarge.signal], (signal) =>
      runGit(args, input, env, { ...settings, gitdir: scratch, signal }),
    ).finally(() => clearInterval(watch));
    if (!ok) throw NOT_OFFERED.test(stderr) ? new NotOfferedError(gistOf(stderr)) : transferFailure(stderr);
    checkSize();
    settings.signal.throwIfAborted();
    tooLarge.signal.throwIfAborted();
    for (const file of readdirSync(packs).filter((name) => name.endsWith('.pack'))) {
      if (maxBytes) await scanPack(await readFile(join(packs, file)), maxBytes);
      await movePack(packs, basename(file, '.pack'), settings.gitdir);
    }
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

    download: (request) => inScratch(settings.gitdir, (scratch) => download(request, scratch)),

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
  const noise =
    /^(remote: *)?($|hint:|warning: filtering|Total |Delta compression|\w+ (objects|deltas):)|failed to push some refs/;
  return stderr
    .split(/[\r\n]+/)
    .map((line) => line.trim())
    .filter((line) => !noise.test(line))
    .slice(0, 3)
    .join(' ')
    .slice(0, 500);
}

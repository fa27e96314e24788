import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, UsageError } from '@tenantry/model';
import { LRUCache } from 'lru-cache';
import type { PublicKey } from 'openpgp';
import { inScratch } from '../pack.ts';
import { allowedSignerOf, checkSsh } from './ssh.ts';

const OPENPGP_BLOCK = /-----BEGIN PGP PUBLIC KEY BLOCK-----.*?-----END PGP PUBLIC KEY BLOCK-----/gs;
const SIGNATURE_HEADER = /(?<=\n)gpgsig(-sha256)? ([^\n]*\n(?: [^\n]*\n)*)/g;
/** A key can expire at any time. */
const VERDICT_MS = 60_000;

interface Keys {
  ssh: string[];
  openPgp: PublicKey[];
}

/** The public keys in a file, or in a directory's files. They are read anew when those change. */
export class TrustedKeys {
  readonly #verdicts = new LRUCache<string, { fault: string | undefined }>({ max: 1000, ttl: VERDICT_MS });
  #read: { text: string; keys: Keys } | undefined;

  constructor(
    private readonly path: string,
    private readonly gitdir: string,
  ) {}

  /** Gives why the commit is not trusted, if it is not. */
  async check(oid: string, commit: Buffer): Promise<string | undefined> {
    const keys = await this.#keys();
    const { fault } = this.#verdicts.get(oid) ?? { fault: await this.#faultOf(commit, keys) };
    if (keys === this.#read?.keys && !this.#verdicts.has(oid)) this.#verdicts.set(oid, { fault });
    return fault && `commit ${oid.slice(0, 7)} ${fault}`;
  }

  async #faultOf(commit: Buffer, keys: Keys): Promise<string | undefined> {
    // Latin-1 keeps every byte as it is.
    const text = commit.toString('latin1');
    const header = text.slice(0, text.indexOf('\n\n') + 1);
    const [found, ...others] = [...header.matchAll(SIGNATURE_HEADER)].filter(([, otherHash]) => !otherHash);
    if (!found) return 'is not signed';
    // Further up, it would hide the parents from a reader and still leave the signed text as it was.
    if (others.length > 0 || found.index < header.indexOf('\ncommitter ')) return 'has a misplaced signature';
    const signature = (found[2] ?? '').replaceAll('\n ', '\n');
    const payload = Buffer.from(header.replace(SIGNATURE_HEADER, '') + text.slice(header.length), 'latin1');
    if (signature.startsWith('-----BEGIN SSH SIGNATURE-----')) {
      return inScratch(this.gitdir, (scratch) => checkSsh(payload, signature, keys.ssh, scratch));
    }
    if (!signature.startsWith('-----BEGIN PGP SIGNATURE-----')) return 'is signed neither with SSH nor with OpenPGP';
    return (await import('./openpgp.ts')).checkOpenPgp(payload, signature, keys.openPgp);
  }

  async #keys(): Promise<Keys> {
    const files = await readFiles(this.path).catch((error: unknown) => {
      throw new UsageError(`cannot read the keys that --verify names: ${messageOf(error)}`);
    });
    const text = JSON.stringify(files);
    if (this.#read?.text === text) return this.#read.keys;
    const keys = await parseKeys(files);
    if (keys.ssh.length + keys.openPgp.length === 0) throw new UsageError(`${this.path} holds no key for --verify`);
    this.#read = { text, keys };
    this.#verdicts.clear();
    return keys;
  }
}

/** A mounted ConfigMap has hidden directories beside its files. */
async function readFiles(path: string): Promise<[path: string, text: string][]> {
  const names = (await stat(path)).isDirectory() ? (await readdir(path)).filter((name) => !name.startsWith('.')) : [''];
  return Promise.all(names.sort().map(async (name) => [join(path, name), await readFile(join(path, name), 'utf8')]));
}

async function parseKeys(files: readonly [string, string][]): Promise<Keys> {
  const ssh: string[] = [];
  const blocks: string[] = [];
  for (const [path, text] of files) {
    blocks.push(...(text.match(OPENPGP_BLOCK) ?? []));
    const lines = text.replace(OPENPGP_BLOCK, (block) => block.replace(/[^\n]/g, '')).split('\n');
    for (const [index, line] of lines.map((each) => each.trim()).entries()) {
      if (line === '' || line.startsWith('#')) continue;
      const signer = allowedSignerOf(line);
      const advice = 'give SSH public keys, lines of allowed_signers, or what "gpg --armor --export" prints';
      if (!signer) throw new UsageError(`${path}:${index + 1}: this is no public key; ${advice}`);
      ssh.push(signer);
    }
  }
  if (blocks.length === 0) return { ssh, openPgp: [] };
  const openPgp = await (await import('./openpgp.ts')).readOpenPgpKeys(blocks).catch((error: unknown) => {
    throw new UsageError(`an OpenPGP key that --verify names cannot be read: ${messageOf(error)}; export it again`);
  });
  return { ssh, openPgp };
}

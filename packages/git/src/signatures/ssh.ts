import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { UnreachableError, UsageError } from '@tenantry/model';

/** A signature that was made for anything else, such as a file, must not pass for a commit's. */
const NAMESPACE = 'git';
const KEY = /(?:^|\s)(?:ssh|ecdsa|sk)-\S+\s+AAAA\S+/;
const TIMEOUT_MS = 30_000;

/** A line of an allowed_signers file, from such a line or from a public key. Undefined if it is neither. */
export function allowedSignerOf(line: string): string | undefined {
  const start = KEY.exec(line)?.index;
  if (start === undefined) return undefined;
  return start === 0 ? `trusted ${line}` : line;
}

/** Gives what is wrong with the signature, if anything. Keys are judged as of now, as a commit can claim any date. */
export async function checkSsh(
  payload: Buffer,
  signature: string,
  allowedSigners: readonly string[],
  scratch: string,
): Promise<string | undefined> {
  await writeFile(join(scratch, 'signers'), allowedSigners.map((line) => `${line}\n`).join(''));
  await writeFile(join(scratch, 'signature'), signature);
  const files = ['-s', 'signature', '-f', 'signers'];
  const principals = await sshKeygen(['find-principals', ...files], scratch);
  for (const principal of principals.ok ? principals.stdout.split('\n').filter(Boolean) : []) {
    if ((await sshKeygen(['verify', '-n', NAMESPACE, '-I', principal, ...files], scratch, payload)).ok)
      return undefined;
  }
  const { ok, stdout } = await sshKeygen(['check-novalidate', '-n', NAMESPACE, '-s', 'signature'], scratch, payload);
  if (!ok) return 'has an SSH signature that is not valid for it';
  const key = `is signed by the SSH key ${/SHA256:\S+/.exec(stdout)?.[0] ?? ''}`;
  return `${key}, which ${principals.stderr.includes('expired') ? 'has expired' : 'is not trusted'}`;
}

export async function signSsh(payload: string, privateKey: string, scratch: string): Promise<string> {
  await writeFile(join(scratch, 'key'), `${privateKey.trim()}\n`, { mode: 0o600 });
  const { ok, stdout } = await sshKeygen(['sign', '-n', NAMESPACE, '-f', 'key'], scratch, payload);
  if (!ok) throw new UsageError('ssh-keygen cannot sign with TENANTRY_SIGNING_KEY; give a key with no passphrase');
  return stdout;
}

function sshKeygen(
  args: readonly string[],
  cwd: string,
  input: Buffer | string = '',
): Promise<{ ok: boolean; stdout: string; stderr: string }> {
  const env = { PATH: process.env.PATH, TZ: 'UTC', SSH_ASKPASS_REQUIRE: 'force', SSH_ASKPASS: 'false' };
  return new Promise((resolve, reject) => {
    const child = execFile(
      'ssh-keygen',
      ['-Y', ...args],
      { cwd, env, timeout: TIMEOUT_MS },
      (error, stdout, stderr) => {
        if (!error || typeof error.code === 'number') resolve({ ok: !error, stdout, stderr });
        else
          reject(
            new UnreachableError(
              `cannot run ssh-keygen (${error.code ?? error.signal ?? ''}); install OpenSSH 8.9 or later`,
            ),
          );
      },
    );
    child.stdin?.on('error', () => undefined).end(input);
  });
}

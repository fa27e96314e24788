import { messageOf, UsageError } from '@tenantry/model';
import { createMessage, type PublicKey, readKeys, readPrivateKey, readSignature, sign, verify } from 'openpgp';

/** The signer's clock may be ahead of ours. */
const CLOCK_SKEW_MS = 5 * 60_000;

/** Copies of one key are merged, so that an old one cannot hide its revocation. */
export async function readOpenPgpKeys(blocks: readonly string[]): Promise<PublicKey[]> {
  const keys = new Map<string, PublicKey>();
  for (const armoredKeys of blocks) {
    for (const key of (await readKeys({ armoredKeys })).map((each) => each.toPublic())) {
      const known = keys.get(key.getFingerprint());
      keys.set(key.getFingerprint(), known ? await known.update(key) : key);
    }
  }
  return [...keys.values()];
}

/** Gives what is wrong with the signature, if anything. Keys are judged as of now, as a signature can claim any date. */
export async function checkOpenPgp(
  payload: Buffer,
  armoredSignature: string,
  keys: readonly PublicKey[],
): Promise<string | undefined> {
  const signature = await readSignature({ armoredSignature }).catch(() => undefined);
  const [id, ...others] = signature?.getSigningKeyIDs() ?? [];
  if (!id || others.length > 0) return 'has an OpenPGP signature that cannot be read';
  const signer = `is signed by the OpenPGP key ${id.toHex().toUpperCase()}`;
  const key = keys.find((each) => each.getKeys(id).length > 0);
  if (!key) return `${signer}, which is not trusted`;

  const date = new Date(Date.now() + CLOCK_SKEW_MS);
  try {
    await key.getSigningKey(id, date);
  } catch (error) {
    const reason = messageOf(error);
    const state = reason.includes('revoked') ? 'is revoked' : reason.includes('expired') ? 'has expired' : undefined;
    return `${signer}, which ${state ?? `cannot be used: ${reason}`}`;
  }
  try {
    const message = await createMessage({ binary: payload });
    const { signatures } = await verify({ message, signature, verificationKeys: key, date, format: 'binary' });
    return (await signatures[0]?.verified) ? undefined : 'has an OpenPGP signature that is not for a document';
  } catch (error) {
    return `has an OpenPGP signature that is not valid for it: ${messageOf(error)}`;
  }
}

export async function signOpenPgp(payload: string, armoredKey: string): Promise<string> {
  try {
    const message = await createMessage({ binary: Buffer.from(payload) });
    return (await sign({ message, signingKeys: await readPrivateKey({ armoredKey }), detached: true })) as string;
  } catch (error) {
    throw new UsageError(`cannot sign with TENANTRY_SIGNING_KEY: ${messageOf(error)}; give a key with no passphrase`);
  }
}

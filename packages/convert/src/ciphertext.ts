import {
  decodeText,
  holdsCiphertext,
  isSecret,
  type Json,
  type KubeObject,
  leavesOf,
  type Tree,
} from '@tenantry/model';
import { encryptedFileOf } from '@tenantry/render';

/** It is base64 too, as a Secret's `data` must be. */
const STAND_IN = 'U09QUyBjaXBoZXJ0ZXh0';
const CIPHERTEXT = /ENC\[AES256_GCM,[^\]\s]*\]/g;

/** The tree with a stand-in for each value that SOPS has encrypted, so that builds can be compared with no key. */
export function withStandIns(tree: Tree): Tree {
  async function read(file: string): Promise<Uint8Array> {
    const bytes = await tree.read(file);
    const text = decodeText(bytes) ?? '';
    const body = holdsCiphertext(text) ? encryptedFileOf(text, file)?.body : undefined;
    return body === undefined ? bytes : Buffer.from(body.replace(CIPHERTEXT, STAND_IN));
  }
  return { ...tree, read };
}

export function holdsStandIn(value: Json | undefined): boolean {
  return leavesOf(value).some((text) => text.includes(STAND_IN));
}

/** Whether it was built from something encrypted. */
export function isEncrypted(object: KubeObject): boolean {
  const decoded = isSecret(object) ? leavesOf(object.data).map((text) => Buffer.from(text, 'base64').toString()) : [];
  return holdsStandIn([object, decoded]);
}

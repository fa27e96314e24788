import { isJsonObject, type Json, type JsonObject, listAt, valueAt, type ValuePath } from './json.ts';

const VALUE = /ENC\[AES256_GCM,data:[^,\s]*,iv:[^,\s]+,tag:[^,\s]+,type:([a-z]+)\]/;
const SETTING =
  /^(?:age|key_groups|shamir_threshold|lastmodified|mac|mac_only_encrypted|version|(?:un)?encrypted_\w+)$/;

/** Whether a value that SOPS has encrypted is anywhere in the text. */
export function holdsCiphertext(text: string): boolean {
  return VALUE.test(text);
}

/** The type of the hidden value, such as `str` or `int`, if this is one value that SOPS has encrypted. */
export function encryptedTypeOf(value: Json | undefined): string | undefined {
  const match = typeof value === 'string' ? VALUE.exec(value) : null;
  return match && match[0] === value ? match[1] : undefined;
}

export function ciphertextPaths(value: Json | undefined): ValuePath[] {
  if (typeof value === 'string') return holdsCiphertext(value) ? [[]] : [];
  const children = Array.isArray(value) ? [...value.entries()] : isJsonObject(value) ? Object.entries(value) : [];
  return children.flatMap(([step, child]) => ciphertextPaths(child).map((path) => [step, ...path]));
}

/** A chart may have a value named `sops`, so it takes the checksum to tell. */
export function hasSopsMetadata(document: Json): boolean {
  return encryptedTypeOf(valueAt(document, 'sops', 'mac')) !== undefined;
}

export function withoutSopsMetadata<Document extends JsonObject>(document: Document): Document {
  const { sops, ...rest } = document;
  return rest as Document;
}

/** Why the document is not given to sops, which would call any key service that it names. */
export function sopsKeyFault(document: Json): string | undefined {
  const metadata = valueAt(document, 'sops');
  const groups = [metadata, ...listAt(metadata, 'key_groups')].filter(isJsonObject);
  const [other] =
    groups
      .flatMap((group) => Object.entries(group))
      // Older versions write an empty list for each kind of key that is not in use.
      .find(([key, value]) => !SETTING.test(key) && value !== null && !(Array.isArray(value) && value.length === 0)) ??
    [];
  if (other !== undefined) return `only age keys are supported, and the file has "${other}"; encrypt it for age alone`;
  if (groups.some((group) => listAt(group, 'age').length > 0)) return undefined;
  return 'the file is encrypted for no age key; encrypt it with "sops encrypt --age RECIPIENT"';
}

import { readFileSync } from 'node:fs';
import { unescape } from 'node:querystring';
import { messageOf, UsageError } from '@tenantry/model';

const SHORTEST_TOKEN = 20;

export const SEAL_KEY_ADVICE =
  'set TENANTRY_SEAL_KEY to one value for the watcher and its workers; make one with: openssl rand -hex 32';

/** The variable `name`, or the content of the file that `<name>_FILE` names. Undefined when neither is set. */
export function readSecret(env: NodeJS.ProcessEnv, name: string): string | undefined {
  const value = env[name]?.trim();
  const file = env[`${name}_FILE`];
  if (!file) return value || undefined;
  if (value) throw new UsageError(`both ${name} and ${name}_FILE are set; set only one`);

  const content = readSecretFile(name, file).trim();
  if (!content) throw new UsageError(`the file that ${name}_FILE names is empty`);
  return content;
}

function readSecretFile(name: string, file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    // The path is left out, since a slip puts the secret itself there.
    const cause = messageOf(error).replace(/,.*/s, '');
    throw new UsageError(`cannot read the file that ${name}_FILE names: ${cause}`);
  }
}

/** A token is also written in the user's place, with no password. */
export function passwordOf(url: string | undefined): string | undefined {
  if (!url || !URL.canParse(url)) return undefined;
  const { username, password } = new URL(url);
  return unescape(password || (username.length >= SHORTEST_TOKEN ? username : ''));
}

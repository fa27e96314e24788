import { readFile } from 'node:fs/promises';
import { type Environment, messageOf } from '@tenantry/model';

const VARIABLES = ['TENANTRY_AGE_KEY', 'SOPS_AGE_KEY'];

/** The age identities, one a line. A file is read anew each time, so that a mounted Secret can be rotated. */
export async function readAgeKey(env: Environment): Promise<{ key: string } | { fault: string } | undefined> {
  for (const name of VARIABLES) {
    const [key, file] = [env[name]?.trim(), env[`${name}_FILE`]];
    if (key) return { key };
    if (!file) continue;
    try {
      return { key: await readFile(file, 'utf8') };
    } catch (error) {
      // The path is left out, since a slip puts the key itself there.
      return { fault: `cannot read the file that ${name}_FILE names: ${messageOf(error).replace(/,.*/s, '')}` };
    }
  }
  return undefined;
}

import { readFileSync } from 'node:fs';
import { messageOf, UsageError } from '@tenantry/model';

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

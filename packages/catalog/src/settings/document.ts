import {
  type Diagnostic,
  errorAt,
  isError,
  isInSource,
  readYaml,
  startOf,
  textOf,
  type YamlDocument,
} from '@tenantry/model';
import type { FileParser } from '../tree/memory.ts';
import { changedVarErrors } from './vars.ts';

export const SETTINGS_FILE = 'tenantry.yaml';

/** How to have a file passed over. A team's repository has no settings, so it cannot exclude one. */
export function excludeAdviceFor(file: string): string {
  return isInSource(file) ? 'move it out of the directories that Tenantry reads' : `exclude it in ${SETTINGS_FILE}`;
}

export interface SettingsDocument {
  document: YamlDocument | undefined;
  diagnostics: Diagnostic[];
}

export const SETTINGS_PARSER: FileParser<SettingsDocument> = {
  parse: parseSettings,
  tooLarge: (error) => ({ document: undefined, diagnostics: [error] }),
};

export function parseSettings(bytes: Uint8Array, file: string): SettingsDocument {
  const text = textOf(bytes, file);
  if (typeof text !== 'string') return { document: undefined, diagnostics: [text] };
  const { documents, diagnostics } = readYaml(text, { file, duplicateKeys: 'error' });
  const [document, second] = documents;
  if (second) diagnostics.push(errorAt(second.source, 'invalid-settings', `${SETTINGS_FILE} must be one document`));
  if (document) diagnostics.push(...changedVarErrors(document, text));
  if (!document && !diagnostics.some(isError)) {
    diagnostics.push(
      errorAt(startOf(file), 'invalid-settings', 'name is missing; add a line such as "name: platform"'),
    );
  }
  return { document, diagnostics };
}

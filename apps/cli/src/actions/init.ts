import { lstatSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { DNS_LABEL_RULE, isDnsLabel, shellWord, UsageError } from '@tenantry/model';
import { oneLine } from '@tenantry/report';
import { schemaFiles, VSCODE_SETTINGS, vscodeSettings } from './editor-files.ts';
import { starterFiles } from './starter-files.ts';

export async function init(directory: string, name = nameAfter(directory)): Promise<void> {
  if (!isDnsLabel(name)) throw new UsageError(`the name "${name}" must be ${DNS_LABEL_RULE}`);
  const editorFiles = new Map([...schemaFiles(), [VSCODE_SETTINGS, vscodeSettings()]]);
  const files = new Map([...starterFiles(name), ...editorFiles]);
  const taken = [...files.keys()].filter((path) => lstatSync(join(directory, path), { throwIfNoEntry: false }));

  // A forge starts a repository with a README, and nothing depends on ours, or on what is for editors.
  const conflict = taken.find((path) => path !== 'README.md' && !editorFiles.has(path));
  if (conflict) throw new UsageError(`${join(directory, conflict)} exists already, so nothing was written`);

  const lines: string[] = [];
  for (const [path, text] of files) {
    const target = join(directory, path);
    if (!taken.includes(path)) {
      await mkdir(dirname(target), { recursive: true });
      await writeFile(target, text, { flag: 'wx' });
    }
    lines.push(`${taken.includes(path) ? 'kept ' : 'wrote'} ${oneLine(target)}`);
  }
  process.stdout.write([...lines, '', `The instance is named ${name}. Next:`, ...nextSteps(directory), ''].join('\n'));
}

export function nameAfter(directory: string): string {
  const unaccented = basename(resolve(directory)).normalize('NFKD').replace(/\p{M}/gu, '');
  const words = unaccented.toLowerCase().match(/[a-z\d]+/g) ?? ['platform'];
  return words.join('-').slice(0, 63).replace(/-$/, '');
}

export function nextSteps(directory: string): string[] {
  return [
    ...(resolve(directory) === resolve() ? [] : [`  cd ${shellWord(oneLine(directory))}`]),
    '  tenantry check    # validate, with no cluster',
    '  tenantry diff     # see what would change in the cluster of your kubeconfig',
    '  tenantry apply    # make it so',
  ];
}

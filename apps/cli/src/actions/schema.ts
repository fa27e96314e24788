import { existsSync, lstatSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { SchemaName } from '@tenantry/catalog';
import { UsageError } from '@tenantry/model';
import { oneLine } from '@tenantry/report';
import { settingsIn } from './choose-instance.ts';
import { SCHEMA_DIRECTORY, schemaFiles, schemaText, VSCODE_SETTINGS, vscodeSettings } from './editor-files.ts';

export interface SchemaOptions {
  write?: boolean;
  path?: string;
}

export async function schema(name: SchemaName | undefined, { write, path = '.' }: SchemaOptions): Promise<void> {
  if (name !== undefined && !write) process.stdout.write(schemaText(name, settingsIn(path)));
  else if (name === undefined && write) await writeSchemas(path);
  else throw new UsageError('give either the name of a schema to print, such as release, or --write');
}

async function writeSchemas(directory: string): Promise<void> {
  if (!existsSync(join(directory, 'tenantry.yaml'))) {
    throw new UsageError(`${directory} holds no tenantry.yaml; name the directory that does with --path`);
  }
  for (const [path, text] of schemaFiles(settingsIn(directory))) await replace(join(directory, path), text);

  const settings = join(directory, VSCODE_SETTINGS);
  if (!lstatSync(settings, { throwIfNoEntry: false })) await replace(settings, vscodeSettings());
  else if (!(await readFile(settings, 'utf8')).includes(SCHEMA_DIRECTORY)) {
    process.stdout.write(`kept  ${oneLine(settings)}; add these settings to it:\n${vscodeSettings()}`);
  }
}

/** It never writes through a symlink of that name. */
async function replace(path: string, text: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await rm(path, { force: true });
  await writeFile(path, text, { flag: 'wx' });
  process.stdout.write(`wrote ${oneLine(path)}\n`);
}

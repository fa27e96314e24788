import {
  distinct,
  type Draft,
  type FileFormat,
  formattedContentOf,
  type FoundFile,
  type ReadContext,
  type Reading,
} from '@tenantry/catalog';
import type { WatchUnit } from '@tenantry/model';
import { ansibleContentsOf } from '../ansible/contents.ts';
import { draftWatch } from './draft.ts';
import { watchesSchema } from './json-schema.ts';
import { parseWatches, type WatchEntry } from './parse.ts';
import { checkSameKind } from './same-kind.ts';

const NO_WATCHES =
  "a watch runs with Tenantry's own rights, so a team's directory cannot hold one; ask the platform's owners to add it";

export const WATCHES_FILE: FileFormat<WatchEntry[]> = {
  name: 'watches',
  fileName: /^watches\.ya?ml$/i,
  teamRefusal: NO_WATCHES,
  parse(text, file, env) {
    const { entries, diagnostics } = parseWatches(text, file, env);
    return { content: entries, diagnostics };
  },
  jsonSchema: watchesSchema,
};

export async function readWatches(files: readonly FoundFile[], context: ReadContext): Promise<Reading> {
  const contents = ansibleContentsOf(files, context);
  const objects = files.flatMap((file) => file.definitions).map(({ manifest }) => manifest.object);
  const drafts: Draft<WatchUnit>[] = [];
  for (const entry of files.flatMap((file) => formattedContentOf(file, WATCHES_FILE) ?? []))
    drafts.push(await draftWatch(entry, objects, contents));
  return {
    drafts: distinct(checkSameKind(drafts), 'duplicate-watch', 'give one a name, or remove it'),
    remaining: contents.others,
  };
}

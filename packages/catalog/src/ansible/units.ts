import { draftAnsibleEE } from '../ansibleee/draft.ts';
import type { FoundFile } from '../discover.ts';
import { distinct, type Draft } from '../draft.ts';
import { draftPlay } from '../play/draft.ts';
import { draftWatch } from '../watch/draft.ts';
import type { Contents } from './contents.ts';

export async function draftAnsibleUnits(files: readonly FoundFile[], contents: Contents): Promise<Draft[]> {
  const definitions = files.flatMap((file) => file.definitions);
  const plays: Draft[] = [];
  for (const definition of definitions) {
    if (definition.role === 'play') plays.push(await draftPlay(definition, contents));
    if (definition.role === 'ansibleee') plays.push(await draftAnsibleEE(definition, contents));
  }
  const objects = definitions.map(({ manifest }) => manifest.object);
  const watches: Draft[] = [];
  for (const entry of files.flatMap((file) => file.watches ?? []))
    watches.push(await draftWatch(entry, objects, contents));
  return [...distinct(plays, 'duplicate-play'), ...distinct(watches, 'duplicate-watch')];
}

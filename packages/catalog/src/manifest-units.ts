import { groupBy } from '@tenantry/model';
import type { FoundFile } from './discover.ts';
import type { Draft } from './draft.ts';

/** One unit for each directory that has plain objects, or errors that belong to no tenant. */
export function draftManifestUnits(files: readonly FoundFile[]): Draft[] {
  return [...groupBy(files, ({ directory }) => directory)].flatMap(([directory, members]): Draft[] => {
    const definitions = members.flatMap((file) => file.definitions).filter(({ role }) => role === 'object');
    const errors = [...new Set([...members, ...definitions].flatMap((each) => each.errors))];
    const manifests = definitions.map(({ manifest }) => manifest);
    const first = manifests[0]?.source ?? errors[0];
    if (!first) return [];
    const source = { file: first.file, line: first.line, column: first.column };
    const inputs = definitions.map(({ digest }) => digest).sort();
    return [
      { id: `manifests/${directory}`, body: { type: 'manifests', source, manifests }, definitions, inputs, errors },
    ];
  });
}

import type { Diagnostic, UnreadableFile } from '@tenantry/model';
import type { Analyser } from '@tenantry/playbook';
import { Contents } from './ansible/contents.ts';
import { draftAnsibleUnits } from './ansible/units.ts';
import { autoscaledWarnings } from './autoscaled.ts';
import type { FoundFile } from './discover.ts';
import type { Draft } from './draft.ts';
import { draftManifestUnits } from './manifest-units.ts';
import type { Definition } from './parse-file.ts';
import type { SourceRequest } from './release/source-reader.ts';
import { draftReleaseUnits } from './release/units.ts';

/** What the platform's files define, or one team's. No part knows of another's files. */
export interface Part {
  /** All but tenants. */
  drafts: Draft[];
  definitions: Definition[];
  warnings: Diagnostic[];
  unreadable: UnreadableFile[];
}

export async function draftPart(
  found: { files: readonly FoundFile[]; warnings: readonly Diagnostic[] },
  { analyser, ...sources }: Omit<SourceRequest, 'definition' | 'use'> & { analyser: () => Promise<Analyser> },
): Promise<Part> {
  const contents = new Contents(sources.layout, found.files, analyser);
  const ansible = await draftAnsibleUnits(found.files, contents);
  const releases = await draftReleaseUnits(await contents.others(), sources);
  const files = releases.others;
  const definitions = files.flatMap((file) => file.definitions);
  return {
    drafts: [...draftManifestUnits(files), ...releases.drafts, ...ansible],
    definitions,
    warnings: [
      ...found.warnings.filter(({ file }) => !releases.used.has(file)),
      ...files.flatMap((file) => file.warnings),
      ...[...releases.drafts, ...ansible].flatMap((draft) => draft.warnings ?? []),
      ...autoscaledWarnings(definitions.filter(({ role }) => role === 'object')),
    ],
    unreadable: files.flatMap((file) => file.unreadable ?? []),
  };
}

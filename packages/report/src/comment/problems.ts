import {
  clip,
  describeLocation,
  type Diagnostic,
  groupBy,
  isError,
  isTroubled,
  type Preview,
  PRUNE_TRAILER,
  stringifyJson,
  summarize,
  type UnitResult,
} from '@tenantry/model';
import { markdownUrlLink } from '../markdown.ts';
import { fold, generalized, unitsOf } from './fold.ts';
import { name, prose, subjectOf } from './names.ts';

export type FileUrl = (path: string, line: number) => string | undefined;

/** List items for all that stands in the way of the merge. */
export function failureLines({ conflicts, diagnostics, units, unconfirmed }: Preview, fileUrl?: FileUrl): string[] {
  const errors = diagnostics.filter(isError);
  const told = new Set(errors.map((error) => summarize([error])));
  const waiting = new Set(unconfirmed);
  const troubled = units.filter((unit) => isTroubled(unit) && !waiting.has(unit.id));
  const repeats = ({ message }: UnitResult): boolean => told.has(message.replace(/ \(and \d+ more\)$/, ''));
  const confirmation = `- ${subjectOf(units.filter(({ id }) => waiting.has(id)))}: a removal this large needs confirmation. An approver can comment \`/confirm-prune\`, or a commit can carry the trailer \`${PRUNE_TRAILER.line}\`.\n`;
  return [
    ...conflicts.map((path) => `- ${name(path)} conflicts with the base branch\n`),
    ...(unconfirmed.length > 0 ? [confirmation] : []),
    ...diagnosticLines(errors, fileUrl),
    ...unitLines(
      troubled.map((unit) => ({
        ...unit,
        message: repeats(unit)
          ? `${unit.state} by an error above`
          : [unit.state, unit.message].filter(Boolean).join(', '),
      })),
    ),
  ];
}

/** List items for warnings, and for what sound units have to say, such as that they are suspended. */
export function warningLines({ diagnostics, units }: Preview, fileUrl?: FileUrl): string[] {
  return [
    ...unitLines(units.filter((unit) => !isTroubled(unit) && unit.message !== '')),
    ...diagnosticLines(
      diagnostics.filter((diagnostic) => !isError(diagnostic)),
      fileUrl,
    ),
  ];
}

/** The first of each kind comes before the second of any, so that 400 of one kind hide no other. */
function diagnosticLines(diagnostics: readonly Diagnostic[], fileUrl: FileUrl | undefined): string[] {
  const kinds = [...groupBy(diagnostics, ({ code }) => code).values()];
  const turns = kinds.flatMap((kind) => kind.map((diagnostic, turn) => ({ diagnostic, turn })));
  const lines = turns
    .sort((left, right) => left.turn - right.turn)
    .map(({ diagnostic }) => {
      const place = describeLocation(diagnostic);
      const url = fileUrl?.(diagnostic.file, diagnostic.line);
      const link = url === undefined ? name(place) : markdownUrlLink(clip(place, 320), url);
      return `- ${link}: ${prose(diagnostic.message)}\n`;
    });
  return [...new Set(lines)];
}

function unitLines(units: readonly UnitResult[]): string[] {
  const groups = fold(
    units.map((unit) => ({ unit, message: unit.message })),
    ({ message }) => stringifyJson(message),
  );
  return groups.map((group) => `- ${subjectOf(unitsOf(group))}: ${prose(generalized(group[0].message, group))}\n`);
}

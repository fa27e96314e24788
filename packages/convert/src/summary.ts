import { posix } from 'node:path';
import { compareText, count, describeLocation, groupBy } from '@tenantry/model';
import { markdownCode, markdownText, oneLine } from '@tenantry/report';
import type { Conversion } from './convert.ts';
import type { Finding } from './findings.ts';

export const LIST_FILE = 'CONVERSION.md';

export function needsEdits({ findings, errors }: Conversion): boolean {
  return findings.edits.length + errors.length > 0;
}

/** For the terminal: each edit, each kind of difference once, and the share. */
export function formatSummary(conversion: Conversion): string {
  const edits = editsOf(conversion).map(({ place, text }) => oneLine(`${place}: ${text}`));
  const notes = notesOf(conversion).map(({ message, places }) => {
    const more = places.length > 1 ? ` and ${places.length - 1} more` : '';
    return oneLine(`${places[0] ?? ''}${more}: ${message}`);
  });
  const indented = (title: string, lines: readonly string[]): string[] =>
    lines.length > 0 ? [[title, ...lines.map((line) => `  ${line}`)].join('\n')] : [];
  const sections = [
    ...indented('Differences:', notes),
    ...indented('To edit:', edits),
    totalsOf(conversion).join('\n'),
  ];
  return `${sections.join('\n\n')}\n`;
}

/** The same with every place, and the files that were left out. */
export function formatList(conversion: Conversion): string {
  const section = (title: string, lines: readonly string[]): string[] =>
    lines.length > 0 ? [`## ${title}`, lines.join('\n')] : [];
  const edits = editsOf(conversion).map(({ place, text }) => `- [ ] ${markdownCode(place)} ${markdownText(text)}`);
  const notes = notesOf(conversion).flatMap(({ message, places }) => [
    `- ${markdownText(message)}`,
    ...places.map((place) => `  - ${markdownCode(place)}`),
  ]);
  const leftOut = Array.from(
    groupBy(conversion.leftOut, (file) => posix.dirname(file)),
    ([directory, files]) => {
      const names = files.map((file) => markdownCode(posix.basename(file)));
      return `- ${markdownCode(`${directory}/`)}: ${names.join(', ')}`;
    },
  );
  const parts = [
    '# Conversion',
    `${totalsOf(conversion).map(markdownText).join('\n')}\nFiles and lines are those of the source repository.`,
    ...section('To edit', edits),
    ...section('Differences', notes),
    ...section('Files that no Release uses, and that were not copied', leftOut),
  ];
  return `${parts.join('\n\n')}\n`;
}

function totalsOf({ findings, releases, instances }: Conversion): string[] {
  const tally = findings.tally();
  const all = tally.reduce((sum, { definitions }) => sum + definitions, 0);
  const fine = all - tally.reduce((sum, { needingEdits }) => sum + needingEdits, 0);
  const kinds = tally.map(
    ({ kind, definitions, needingEdits }) => `${kind} ${definitions - needingEdits}/${definitions}`,
  );
  return [
    `Wrote ${count(releases, 'Release')} for ${count(instances.length, 'cluster')}.`,
    oneLine(
      `${fine} of ${count(all, 'definition')} needed no edit (${Math.floor((100 * fine) / (all || 1))}%): ${kinds.join(', ')}.`,
    ),
  ];
}

function editsOf({ findings, errors }: Conversion): { place: string; text: string }[] {
  const same = groupBy(inOrder(findings.edits), ({ at, message }) => `${describeLocation(at)} ${message}`);
  return [
    ...Array.from(same.values(), (edits) => {
      const subjects = new Set(edits.map(({ origin }) => `${origin.kind} ${origin.name}`));
      const subject = subjects.size > 3 ? count(subjects.size, 'definition') : [...subjects].join(', ');
      return { place: describeLocation(edits[0].at), text: `${subject}: ${edits[0].message}` };
    }),
    ...errors.map((error) => ({ place: describeLocation(error), text: `in the new repository: ${error.message}` })),
  ];
}

function notesOf({ findings }: Conversion): { message: string; places: string[] }[] {
  return Array.from(
    groupBy(inOrder(findings.notes), ({ message }) => message),
    ([message, notes]) => ({ message, places: [...new Set(notes.map(({ at }) => describeLocation(at)))] }),
  );
}

function inOrder(findings: readonly Finding[]): Finding[] {
  return findings.toSorted(
    ({ at: left }, { at: right }) => compareText(left.file, right.file) || left.line - right.line,
  );
}

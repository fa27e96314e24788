import { oneLine } from './printable.ts';

const ZERO_WIDTH_SPACE = '\u200b';

/** Where a forge would see a person, an issue, a merge request or a web address. */
const REFERENCE = /@|[#!](?=\d)|\bGH-(?=\d)|:(?=\/\/)|\bwww(?=\.)/gi;

/** Forges look for references after they have read the Markdown, so a backslash does not stop them. */
export function withoutReferences(text: string): string {
  return text.replace(REFERENCE, `$&${ZERO_WIDTH_SPACE}`);
}

/** One line that shows as written, in a table cell or after other text, and notifies no one. */
export function markdownText(text: string): string {
  return (
    withoutReferences(oneLine(text))
      // Forges disagree on what `\\|` means in a table. Character references mean the same to all.
      .replace(/[\\|&<>`*_[\]~$#]/g, (mark) => ('\\|&<>'.includes(mark) ? `&#${mark.charCodeAt(0)};` : `\\${mark}`))
  );
}

/** A link to a file in the same tree. */
export function markdownLink(text: string, path: string): string {
  const target = path.split('/').map(encodeURIComponent).join('/');
  return `[${markdownText(text)}](${target.replaceAll('(', '%28').replaceAll(')', '%29')})`;
}

/** Cells are Markdown already. */
export function markdownTable(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  return [headings, headings.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |\n`).join('');
}

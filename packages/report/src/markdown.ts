import { oneLine, printable } from './printable.ts';

const ZERO_WIDTH_SPACE = '\u200b';

/** Where a forge would see a person, an issue or its like, a label, a web address, an emoji or a wiki link. */
const REFERENCE = /@|[#!&$%](?=\d)|GH-(?=\d)|~(?=[\w"])|:(?=\/\/|[a-z][\w+-]{0,40}:)|www(?=\.)|\[(?=\[)/gi;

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

/** Like `markdownText`, in code type. It may also start a line. */
export function markdownCode(text: string): string {
  const line = oneLine(text) || '""';
  // No escape works in a code span both inside and outside a table.
  return /[`|]|<!--/.test(line) ? `<code>${markdownText(line)}</code>` : `\`${line}\``;
}

/** Each line must start with its sign, so that none can be taken for a command. */
export function markdownDiff(lines: readonly string[]): string {
  const body = printable(lines.join('\n'));
  const longest = (body.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}diff\n${body}\n${fence}\n`;
}

/** The summary is plain text. The body is Markdown already, and ends its last line. */
export function markdownDetails(summary: string, body: string): string {
  const html = withoutReferences(oneLine(summary)).replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  return `<details><summary>${html}</summary>\n\n${body}\n</details>\n`;
}

/** The address is trusted to lead to the right host, but may hold a file's name as it is. */
export function markdownUrlLink(text: string, url: string): string {
  const encode = (run: string): string => Buffer.from(run).toString('hex').toUpperCase().replace(/../g, '%$&');
  return `[${markdownText(text)}](${url.replace(/[^\w.~:/?#&=+%-]+/g, encode)})`;
}

/** A link to a file in the same tree. */
export function markdownLink(text: string, path: string): string {
  const target = path.split('/').map(encodeURIComponent).join('/');
  return `[${markdownText(text)}](${target.replaceAll('(', '%28').replaceAll(')', '%29')})`;
}

/** Cells are Markdown already. */
export function markdownTable(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  return [headings, headings.map(() => '---'), ...rows].map(markdownRow).join('');
}

export function markdownRow(cells: readonly string[]): string {
  return `| ${cells.join(' | ')} |\n`;
}

const FENCE = /^[ \t]*(?:(?:[-*+]|\d+[.)])[ \t]+)*(`{3,}(?=[^`]*$)|~{3,}|>{3,}(?=\s*$))/;
const QUOTE = /^[ \t]*(?:(?:[-*+]|\d+[.)])[ \t]+)*>/;
const OPENING = /`[^`]*`|<!--|<(pre|code|blockquote)(?=[\s>]|$)/i;
const BLANK = /^[ \t]*$/;

interface ProseLine {
  text: string;
  /** It has no `>`, but a quote runs on to the next blank line, so forges show it as quoted. */
  underQuote: boolean;
}

/** The lines of Markdown that their writer says: none of a code fence, a marked quote or an HTML comment. */
export function proseLines(markdown: string): ProseLine[] {
  const lines: ProseLine[] = [];
  let fenceEnd: RegExp | undefined;
  let htmlEnd: RegExp | undefined;
  let underQuote = false;
  /** Inline code can run over the lines of a paragraph. These are the backticks of one that is open, and its lines. */
  let span: { ticks: string; from: number } | undefined;
  for (const line of markdown.split(/\r\n?|\n/)) {
    if (fenceEnd) {
      if (fenceEnd.test(line)) fenceEnd = undefined;
      continue;
    }
    const [opening, fence] = (htmlEnd ? null : FENCE.exec(line)) ?? [];
    if (opening && fence) {
      const indent = opening.length - fence.length;
      fenceEnd = new RegExp(`^[ \\t]{0,${indent + 3}}${fence.charAt(0)}{${fence.length},}\\s*$`);
      [underQuote, span] = [false, undefined];
      continue;
    }
    if (!htmlEnd && QUOTE.test(line)) {
      [underQuote, span] = [true, undefined];
      continue;
    }
    if (BLANK.test(line)) [underQuote, span] = [false, undefined];
    const visible = withoutHtml(line, htmlEnd);
    if (!htmlEnd) lines.push({ text: visible.text, underQuote });
    htmlEnd = visible.end;
    for (const [ticks] of visible.text.matchAll(/`+/g)) {
      if (!span) span = { ticks, from: lines.length };
      else if (span.ticks === ticks) [lines.length, span] = [Math.min(span.from, lines.length), undefined];
    }
  }
  return lines;
}

/** `end` closes the comment or element that is still open. Each one leaves a space. */
function withoutHtml(line: string, end: RegExp | undefined): { text: string; end: RegExp | undefined } {
  let [text, rest] = ['', line];
  for (;;) {
    const match = (end ?? OPENING).exec(rest);
    if (!match) return { text: end ? text : text + rest, end };
    const after = match.index + match[0].length;
    if (end) {
      end = undefined;
    } else if (match[0].startsWith('`')) {
      text += rest.slice(0, after);
    } else {
      text += `${rest.slice(0, match.index)} `;
      end = match[1] ? new RegExp(`</${match[1]}>`, 'i') : /-->/;
    }
    rest = rest.slice(after);
  }
}

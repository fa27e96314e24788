/** A fence of another shape, or HTML that runs past blank lines: versions of GitLab disagree on where these end. */
const AMBIGUOUS = /```|~~~|^\s*<(?:pre|script|style|textarea|\?|!(?!--.*-->))/i;

/**
 * GitLab runs a line that starts with a slash as a command, with our rights. A space in front stops that, and shows only
 * in code. Plain code fences, which every version skips, stay as they are.
 */
export function defuseQuickActions(text: string): string {
  // GitLab drops carriage returns before it looks for commands.
  const lines = text.replaceAll('\r', '').split('\n');
  let certain = true;
  let fenceEnd = -1;
  return lines
    .map((line, index) => {
      if (index <= fenceEnd) return line;
      if (certain && AMBIGUOUS.test(line)) {
        fenceEnd = endOfPlainFence(lines, index);
        certain = fenceEnd >= 0;
      }
      return line.startsWith('/') ? ` ${line}` : line;
    })
    .join('\n');
}

function endOfPlainFence(lines: string[], start: number): number {
  if (lines[start - 1] || !/^```\w*$/.test(lines[start] ?? '')) return -1;
  let end = start + 1;
  while (end < lines.length && !lines[end]?.includes('```')) end++;
  return lines[end] === '```' && end > start + 1 ? end : -1;
}

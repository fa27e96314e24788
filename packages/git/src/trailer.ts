/**
 * Whether the message holds `key: value` on a line of its own, below the subject. Git looks only at the last
 * paragraph, but a squash merge joins several messages and so moves their trailers up.
 */
export function hasTrailer(message: string, key: string, value: string): boolean {
  const lines = message.trim().split(/\r?\n/);
  const bodyStart = lines.findIndex((line) => line.trim() === '');
  if (bodyStart === -1) return false;
  return unfold(outsideFences(lines.slice(bodyStart))).some((line) => {
    const [, name, text] = /^([A-Za-z0-9-]+)[ \t]*:(.*)$/.exec(line) ?? [];
    return name?.toLowerCase() === key.toLowerCase() && text?.trim() === value;
  });
}

function outsideFences(lines: readonly string[]): string[] {
  let fence: string | undefined;
  return lines.map((line) => {
    const marker = /^ {0,3}(`{3,}(?!.*`)|~{3,})/.exec(line)?.[1];
    if (fence === undefined) {
      fence = marker;
      return line;
    }
    if (marker?.startsWith(fence)) fence = undefined;
    return '';
  });
}

/** An indented line continues the one before it. */
function unfold(lines: readonly string[]): string[] {
  const unfolded: string[] = [];
  for (const line of lines) {
    unfolded.push(/^[ \t]+\S/.test(line) ? `${unfolded.pop() ?? ''} ${line.trim()}` : line);
  }
  return unfolded;
}

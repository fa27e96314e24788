import { normaliseText } from './parse.ts';

/** Turns a document into a list that holds it. Comments, tags and line numbers stay as they are. */
export function wrapInList(text: string): string {
  let started = false;
  const wrap = (written: string): string => {
    if (started) return written === '' || /^\.\.\.(?:\s|$)/.test(written) ? written : `  ${written}`;
    const line = written.replace(/^---(?=\s+[^\s#])/, '');
    if (/^(?:%|---(?:\s|$)|\s*(?:#|$))/.test(line)) return line;
    started = true;
    return `- ${line}`;
  };
  return normaliseText(text).split('\n').map(wrap).join('\n');
}

import { proseLines } from './prose.ts';

export interface Dependency {
  /** Absent for the pull request's own repository. */
  repository?: string;
  number: number;
}

const LINE = /^\s*(?:(?:[-*+]|\d+[.)])\s+(?:\[[ x]\]\s+)?)?[*_]*depends-on[*_]*\s*:[*_]*(.*)$/is;
const REPOSITORY = String.raw`[\w.-]+(?:/[\w.-]+)+?`;
const NUMBER = String.raw`[1-9]\d{0,9}`;
const SHORT = new RegExp(`^(${REPOSITORY})?[#!](${NUMBER})$`);
const PATH = new RegExp(
  `^/(${REPOSITORY})(?:/-)?/(?:pulls?|merge_requests)/(${NUMBER})(?:/(?:files|commits|diffs))?/?$`,
);

/** What is unreadable must block a merge: its writer meant to wait for something. */
export function parseDependsOn(
  description: string,
  thisPullUrl: string,
): { dependencies: Dependency[]; unreadable: string[] } {
  const here = new URL(thisPullUrl);
  const own = PATH.exec(here.pathname)?.[1]?.toLowerCase();
  const found = new Map<string, Dependency>();
  const unreadable: string[] = [];
  for (const { text: line } of proseLines(description)) {
    const value = LINE.exec(line)?.[1]?.trim();
    if (value === undefined) continue;
    const references = value
      .split(/[\s,]+/)
      .filter(Boolean)
      .map((word) => referenceOf(word, here));
    if (references.length === 0 || references.includes(undefined)) unreadable.push(value || line.trim());
    for (const { repository, number } of references.filter((each) => each !== undefined)) {
      const name = repository?.toLowerCase() ?? own;
      found.set(`${name}#${number}`, name === own ? { number } : { repository, number });
    }
  }
  return { dependencies: [...found.values()], unreadable };
}

function referenceOf(word: string, here: URL): Dependency | undefined {
  const url = URL.canParse(word) ? new URL(word) : undefined;
  if (url && (url.host !== here.host || !/^https?:$/.test(url.protocol))) return undefined;
  const [, repository, number] = (url ? PATH.exec(url.pathname) : SHORT.exec(word)) ?? [];
  if (!number || repository?.split('/').some((part) => /^\.+$/.test(part))) return undefined;
  return { repository, number: Number(number) };
}

import picomatch from 'picomatch';

/** A `*` stops at a slash, as in a git generator's `directories` and in `valueFiles`. */
export function matchesPath(pattern: string, path: string): boolean {
  return pattern !== '' && picomatch.isMatch(path, pattern, { dot: true, nonegate: true, noextglob: true });
}

/** A `*` also matches slashes, as in `include`, `exclude`, a project and git's own patterns. */
export function matchesText(pattern: string, text: string): boolean {
  const flat = (value: string): string => `_${value.replaceAll('/', '\u2215')}`;
  return matchesPath(
    flat(pattern)
      .replace(/\*+/g, '*')
      .replace(/\{([^{},]*)\}/g, '$1'),
    flat(text),
  );
}

/** The numbers of a version such as `v3.19.0`. Both are NaN if it is none. */
export function parseHelmVersion(version: string): { major: number; minor: number } {
  const [, major, minor] = /^v?(\d+)\.(\d+)/.exec(version) ?? [];
  return { major: Number(major), minor: Number(minor) };
}

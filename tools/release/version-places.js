import { readdirSync } from 'node:fs';
import { join } from 'node:path';

const VERSION = String.raw`\d+\.\d+\.\d+(?:-(?:[\w-]|\.(?!tgz\b)(?=\w))+)?`;
const IN_CHART = new RegExp(`(?<=^version: )${VERSION}`, 'gm');
/** `tenantry:X`, `tenantry@X`, `tenantry-X.tgz`, `tenantry.git#vX`, and pre-commit's `rev: vX` below the repository. */
const AFTER_NAME = new RegExp(
  String.raw`(?<=\btenantry(?:[:@-]|\.git#v|(?:\.git)?(?: +#.*)?\s+rev: v))${VERSION}`,
  'g',
);

/** The files that may name Tenantry's version, besides npm's own two, each with the pattern that finds it. */
export function placesIn(root) {
  const texts = ['docs', 'examples', 'manifests']
    .flatMap((directory) =>
      readdirSync(join(root, directory), { recursive: true }).map((name) => join(directory, name)),
    )
    .filter((file) => /\.(md|ya?ml)$/.test(file));
  return [
    { file: 'packages/render/chart/Chart.yaml', pattern: IN_CHART },
    ...['README.md', ...texts].map((file) => ({ file, pattern: AFTER_NAME })),
  ];
}

import { posix } from 'node:path';
import { childOf, isWithin, relativePath } from '@tenantry/catalog';
import picomatch from 'picomatch';
import type { Source } from '../source.ts';

/** Of what source-controller leaves out where no rule is given, that which could pass for a manifest. */
const IGNORED_BY_DEFAULT = [
  '.github/',
  '.circleci/',
  '.travis.yml',
  '.gitlab-ci.yml',
  'appveyor.yml',
  '.drone.yml',
  'cloudbuild.yaml',
  'codeship-services.yml',
  'codeship-steps.yml',
  '.goreleaser.yml',
  '.sops.yaml',
  '.flux.yaml',
].join('\n');

interface Rule {
  base: string;
  matches: (path: string) => boolean;
  ignores: boolean;
}

/** What Flux applies of a directory with no kustomization: its YAML files, and the kustomizations below it. */
export async function scan(source: Source, directory: string, ignore: string | undefined): Promise<string[]> {
  const rules: Rule[] = [];
  const files = source.filesIn('.').filter((file) => posix.basename(file) === '.sourceignore');
  for (const file of files.sort((left, right) => left.length - right.length))
    rules.push(...rulesIn((await source.text(file)) ?? '', posix.dirname(file)));
  rules.push(...rulesIn(ignore ?? '', '.'));
  if (rules.length === 0) rules.push(...rulesIn(IGNORED_BY_DEFAULT, '.'));
  // The last rule that matches decides. Unlike in git, it can take back a part of an ignored directory.
  const isKept = (file: string): boolean =>
    !rules.findLast(({ base, matches }) => isWithin(file, base) && matches(relativePath(base, file)))?.ignores;

  const walk = (parent: string): string[] =>
    source.layout.namesIn(parent).flatMap((name) => {
      const path = childOf(parent, name);
      // source-controller leaves symlinks out.
      if (source.isSymlink(path)) return [];
      if (source.has(path)) return /\.ya?ml$/.test(name) && isKept(path) ? path : [];
      const kustomization = source.kustomizationIn(path);
      return kustomization !== undefined && isKept(kustomization) ? path : walk(path);
    });
  return walk(directory);
}

function rulesIn(text: string, base: string): Rule[] {
  return text.split(/\r\n?|\n/).flatMap((line) => {
    const [, negation, root, pattern, slash] = /^(!?)(\/?)([^#].*?|)(\/?)\s*$/.exec(line) ?? [];
    if (!pattern) return [];
    const glob = root || pattern.includes('/') ? pattern : `**/${pattern}`;
    const matches = picomatch([`${glob}/**/*`, ...(slash ? [] : [glob])], {
      dot: true,
      nobrace: true,
      noextglob: true,
      nonegate: true,
    });
    return { base, matches, ignores: !negation };
  });
}

import { posix } from 'node:path';
import { isWithin } from '@tenantry/catalog';
import { repositoryNameOf } from '@tenantry/git';
import { type Json, listAt, textAt, valueAt } from '@tenantry/model';
import { type Definition, FLUX_NAMESPACE, keyAt, namespaceOf, specAt } from './objects.ts';

const BOOTSTRAPPED = ['GitRepository', 'OCIRepository'].map((kind) => `${kind}/${FLUX_NAMESPACE}/${FLUX_NAMESPACE}`);

/** Tells which of a cluster's sources are the repository that is being converted. */
export class Sources {
  readonly #own = new Set(BOOTSTRAPPED);

  constructor(private readonly definitions: ReadonlyMap<string, Definition>) {}

  claim(key: string): void {
    this.#own.add(key);
  }

  /** Under whatever name, if it has the same URL and branch. */
  isOwn(key: string): boolean {
    const address = this.#addressOf(key);
    return [...this.#own].some((own) => own === key || (address !== undefined && this.#addressOf(own) === address));
  }

  /** Where a path of the source is in the repository, if it is there. */
  pathOf(key: string, written: string): string | undefined {
    const path = posix.join('.', posix.join('/', written)).replace(/(?<=.)\/$/, '');
    if (this.isOwn(key)) return path;
    for (const generator of this.definitions.values()) {
      if (generator.object.kind !== 'ArtifactGenerator') continue;
      const artifact = listAt(specAt(generator, 'artifacts')).find(
        (each) => key === `ExternalArtifact/${namespaceOf(generator)}/${textAt(each, 'name') ?? ''}`,
      );
      if (artifact) return this.#pathInArtifact(generator, listAt(artifact, 'copy'), path);
    }
    return undefined;
  }

  /** Only for an artifact that is made of whole directories which keep their places among each other. */
  #pathInArtifact(generator: Definition, copies: readonly Json[], path: string): string | undefined {
    const moves = copies.map((copy) => {
      const [, alias, from = '.'] = /^@([^/]+)\/(?:([^*?[{]+)\/)?\*\*$/.exec(textAt(copy, 'from') ?? '') ?? [];
      const to = posix.join('.', (textAt(copy, 'to') ?? '').replace(/^@artifact/, '')).replace(/(?<=.)\/$/, '');
      const source = listAt(specAt(generator, 'sources')).find((each) => textAt(each, 'alias') === alias);
      const isPlain = source && this.isOwn(keyAt(generator, source)) && !valueAt(copy, 'exclude');
      const root = to === '.' ? from : `/${from}`.endsWith(`/${to}`) ? from.slice(0, -to.length) : undefined;
      return { to, root: isPlain && root !== undefined ? posix.join('.', root, './') : undefined };
    });
    const root = moves[0]?.root;
    if (root === undefined || moves.some((move) => move.root !== root)) return undefined;
    return moves.some(({ to }) => isWithin(path, to)) ? posix.join(root, path).replace(/(?<=.)\/$/, '') : undefined;
  }

  #addressOf(key: string): string | undefined {
    const source = this.definitions.get(key);
    if (source?.object.kind !== 'GitRepository') return undefined;
    const name = repositoryNameOf(textAt(specAt(source, 'url')) ?? '');
    const ref = ['commit', 'name', 'semver', 'tag', 'branch'].map((field) => textAt(specAt(source, 'ref', field)));
    return `${name} ${(ref.find(Boolean) ?? 'master').replace(/^refs\/heads\//, '')}`;
  }
}

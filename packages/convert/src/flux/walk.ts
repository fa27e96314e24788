import { posix } from 'node:path';
import { describePlace } from '@tenantry/catalog';
import { describeLocation, type KubeObject, listAt, sameJson, startOf, textAt, UsageError } from '@tenantry/model';
import { isEncrypted } from '../ciphertext.ts';
import type { Build } from '../kustomize.ts';
import type { Context } from '../model.ts';
import { otherRepository } from '../other-repository.ts';
import { buildAsFlux } from './build.ts';
import {
  type Applied,
  type Definition,
  FLUX_NAMESPACE,
  holdsInstallation,
  isDefinition,
  isInstallation,
  keyAt,
  keyOf,
  specAt,
  type Sync,
} from './objects.ts';
import { postBuild, varSourcesOf } from './post-build.ts';
import type { References } from './references.ts';
import { scan } from './scan.ts';
import { Sources } from './sources.ts';
import { restored } from './withheld.ts';

const INSTALLATION_LEFT_OUT =
  'Flux\'s own installation is left out; when all has moved, run "flux uninstall --keep-namespace"';

type Built = Omit<Sync, 'objects' | 'files'> & { build: Build } & Awaited<ReturnType<References['settle']>>;

/** Follows one cluster's Kustomizations as Flux would, from the directory that it starts at. */
export class Walk {
  readonly definitions = new Map<string, Definition>();
  readonly sources = new Sources(this.definitions);
  readonly syncs: Sync[] = [];
  /** Every object but Flux's definitions, by key. */
  readonly objects = new Map<string, Applied>();
  readonly #waiting: Definition[] = [];

  constructor(
    private readonly context: Context,
    private readonly references: References,
  ) {}

  async run(directory: string): Promise<void> {
    this.#accept(await this.#buildRoot(directory));
    while (this.#waiting.length > 0) {
      // A source or a ConfigMap of vars may come from a Kustomization that has not had its turn.
      const ready = this.#waiting.filter((each) => this.#hasInputs(each));
      const batch = ready.length > 0 ? ready : this.#waiting.slice(0, 1);
      for (const kustomization of batch) {
        this.#waiting.splice(this.#waiting.indexOf(kustomization), 1);
        await this.#follow(kustomization);
      }
    }
  }

  /** `flux bootstrap` commits the Kustomization of the first directory into that directory. The operator does not. */
  async #buildRoot(directory: string): Promise<Built> {
    const implied = await this.#build(impliedRoot(directory), directory);
    const [error] = implied.build.errors;
    if (error) throw new UsageError(`${describeLocation(error)}: ${error.message}`);
    const found = implied.build.objects
      .filter(({ object }) => isDefinition(object) && object.kind === 'Kustomization')
      .map((built): Definition => ({ ...implied.definition, ...built, written: built.object }));
    const pathOf = (each: Definition): string => posix.join('.', textAt(specAt(each, 'path')) ?? '', './');
    const self = found.find((each) => pathOf(each) === posix.join(directory, './'));
    if (!self) {
      this.#guessOwnSource(found, implied.build);
      return implied;
    }
    this.sources.claim(keyAt(self, specAt(self, 'sourceRef')));
    const root = {
      ...self,
      origin: this.context.findings.define('Kustomization', self.object.metadata.name, self.document),
    };
    this.definitions.set(keyOf(root), root);
    return this.#build(root, directory);
  }

  /** A git source that was made by hand, for paths that this repository has, can only be this repository. */
  #guessOwnSource(kustomizations: readonly Definition[], { objects }: Build): void {
    const keyIn = (each: Definition): string => keyAt(each, specAt(each, 'sourceRef'));
    if (kustomizations.some((each) => this.sources.isOwn(keyIn(each)))) return;
    const repositoryOf = (url = ''): string | undefined =>
      /[^/:]+\/[^/]+?(?=(?:\.git)?\/?$)/.exec(url.toLowerCase())?.[0];
    const own = kustomizations.find((each) => {
      const source = objects.find((built) => keyOf(built) === keyIn(each));
      const path = posix.join('.', textAt(specAt(each, 'path')) ?? '').replace(/\/$/, '');
      const isHere =
        !source ||
        !this.context.origin ||
        repositoryOf(textAt(specAt(source, 'url'))) === repositoryOf(this.context.origin);
      return (
        keyIn(each).startsWith('GitRepository/') && isHere && path !== '.' && this.context.source.isDirectory(path)
      );
    });
    if (own) this.sources.claim(keyIn(own));
  }

  #hasInputs(kustomization: Definition): boolean {
    const source = keyAt(kustomization, specAt(kustomization, 'sourceRef'));
    const hasSource = this.definitions.has(source) || this.#directoryOf(kustomization) !== undefined;
    return hasSource && varSourcesOf(kustomization).every((key) => this.objects.has(key));
  }

  #directoryOf(kustomization: Definition): string | undefined {
    const source = keyAt(kustomization, specAt(kustomization, 'sourceRef'));
    return this.sources.pathOf(source, textAt(specAt(kustomization, 'path')) ?? '');
  }

  async #follow(kustomization: Definition): Promise<void> {
    const { findings, source } = this.context;
    // Its objects are another cluster's. The field is listed with the others.
    if (specAt(kustomization, 'kubeConfig')) return;
    const { origin } = kustomization;
    const path = this.#directoryOf(kustomization);
    if (holdsInstallation(this.definitions.get(keyAt(kustomization, specAt(kustomization, 'sourceRef'))))) {
      findings.note(origin, [], INSTALLATION_LEFT_OUT);
    } else if (path === undefined) {
      otherRepository(findings, origin, ['spec', 'sourceRef']);
    } else {
      const place = await source.layout.resolve('.', path);
      if (place.type === 'directory') this.#accept(await this.#build(kustomization, place.path));
      else findings.edit(origin, ['spec', 'path'], `"${path}" ${describePlace(place)}; fix it, and convert again`);
    }
  }

  async #build(definition: Definition, directory: string): Promise<Built> {
    const { source } = this.context;
    const origin = this.definitions.get(keyAt(definition, specAt(definition, 'sourceRef')));
    const ignore = origin && textAt(specAt(origin, 'ignore'));
    const scanned = source.kustomizationIn(directory) ? undefined : await scan(source, directory, ignore);
    const components = listAt(specAt(definition, 'components'))
      .map((each) => posix.join(directory, textAt(each) ?? '').replace(/\/$/, ''))
      .filter((each) => source.isDirectory(each) || specAt(definition, 'ignoreMissingComponents') !== true);
    const { remotes, copied } = await this.references.settle([...(scanned ?? [directory]), ...components]);
    const plan = { definition, directory, scanned, components, isPartial: remotes.length > 0 };
    return { ...plan, remotes, copied, build: await buildAsFlux(this.context, plan, remotes) };
  }

  #accept({ build, remotes, copied, ...plan }: Built): void {
    const { findings } = this.context;
    const { origin } = plan.definition;
    for (const { at } of remotes)
      findings.edit(origin, at, 'remote resources are not fetched; commit a copy, and give its path');
    for (const at of copied)
      findings.note(origin, at, "this file is outside its kustomization's directory, so a copy now lies inside");
    for (const error of build.errors)
      findings.edit(origin, error, `it cannot be built, so nothing in it was converted: ${error.message}`);
    if (build.errors.length > 0) return;

    const sync: Sync = { ...plan, files: build.files, objects: [] };
    this.syncs.push(sync);
    const find = (key: string): KubeObject | undefined =>
      (this.objects.get(key) ?? build.objects.find((each) => keyOf(each) === key))?.object;
    for (const applied of postBuild(findings, plan.definition, build.objects, find)) {
      const owner = isDefinition(applied.object) ? this.#define(applied, sync) : plan.definition;
      if (applied.fault) findings.edit(owner.origin, applied.document.source, applied.fault);
      if (isDefinition(applied.object)) continue;
      this.objects.set(keyOf(applied), applied);
      if (isInstallation(applied.object))
        findings.note(origin, startOf(applied.document.source.file), INSTALLATION_LEFT_OUT);
      else sync.objects.push(applied);
    }
    if (specAt(plan.definition, 'postBuild') && sync.objects.some(({ object }) => isEncrypted(object)))
      findings.note(origin, [], 'vars are not put into what SOPS decrypts; see that its encrypted values hold no "${"');
  }

  #define(applied: Applied, parent: Sync): Definition {
    const known = this.definitions.get(keyOf(applied));
    if (known) return this.#redefined(known, applied);
    const { kind, metadata } = applied.object;
    const definition = {
      ...applied,
      origin: this.context.findings.define(kind, restored(metadata.name), applied.document),
      parent,
    };
    this.definitions.set(keyOf(applied), definition);
    if (kind === 'Kustomization') this.#waiting.push(definition);
    return definition;
  }

  /** In Flux, two Kustomizations would take turns to overwrite it. */
  #redefined(known: Definition, other: Applied): Definition {
    if (known.parent && !sameJson(specAt(known), specAt(other)))
      this.context.findings.edit(
        known.origin,
        other.document.source,
        'it is applied twice, with different specs, and the first was converted; keep one',
      );
    return known;
  }
}

function impliedRoot(directory: string): Definition {
  const [name, source] = [FLUX_NAMESPACE, startOf(directory)];
  const spec = { prune: true, sourceRef: { kind: 'GitRepository', name } };
  const object = { apiVersion: '', kind: 'Kustomization', metadata: { name, namespace: name }, spec };
  const document = { value: object, source, locate: () => source };
  const origin = { kind: 'directory', name: directory, document };
  return { object, written: object, document, isGenerated: false, vars: new Map(), origin, parent: undefined };
}

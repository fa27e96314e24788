import { posix } from 'node:path';
import { childOf, describePlace, KUSTOMIZATIONS, type Layout } from '@tenantry/catalog';
import {
  type Diagnostic,
  errorAt,
  isError,
  isJsonObject,
  listAt,
  readText,
  readYaml,
  type SourceLocation,
  textAt,
  type YamlDocument,
  yamlSafeJson,
} from '@tenantry/model';
import {
  BUILTIN_PLUGINS,
  type Fields,
  folded,
  keysOf,
  KUSTOMIZATION_FIELDS,
  referencesIn,
  type Target,
} from './kustomize-references.ts';

const REMOTE = /^(?:[a-z][a-z\d+.-]*:\/\/|git::|gh:|[\w.-]+@[\w.-]+:|git@|github\.com[/:])/i;
const HELM_KEYS = ['helmcharts', 'helmglobals', 'helmchartinflationgenerator'];
/** Anything more could rewrite a plugin's paths after they were checked. */
const PLUGIN_LIST_KEYS = ['apiversion', 'kind', 'metadata', 'resources'];
/** Kustomize reads a plugin's settings as YAML 1.2, and a kustomization as kubectl does. */
const AS_PLUGIN = { keepWords: true };

interface Scope {
  /** What paths are relative to. */
  directory: string;
  /** The kustomizations that lead here. */
  parents: readonly string[];
  /** Set where resources are plugins: the directory of the kustomization that runs them. */
  pluginsOf?: string;
}

/**
 * Every file that a kustomization's build would open, and all in it that would leave the repository or run code.
 * YAML parsers differ on odd text, in which a URL could hide. So kustomize gets what was checked, written anew.
 */
export class KustomizeGraph {
  readonly files = new Map<string, string>();
  readonly links = new Map<string, string>();
  readonly checked = new Map<string, string>();
  /** Those that a generator takes whole, as one value. */
  readonly generatorFiles = new Set<string>();
  readonly errors: Diagnostic[] = [];
  readonly #visited = new Set<string>();

  constructor(private readonly layout: Layout) {}

  /** Gives the directory's kustomization file. `at` is where the directory is named. */
  async add(at: SourceLocation, { directory, parents, pluginsOf }: Scope): Promise<string | undefined> {
    const names = KUSTOMIZATIONS.filter((name) => this.layout.has(directory, name));
    const [name] = names;
    if (name === undefined || names.length > 1) {
      const fault = name ? `has ${names.join(' and ')}; keep one` : 'has no kustomization.yaml';
      this.#refuse(at, 'invalid-path', `the directory "${directory}" ${fault}`);
      return undefined;
    }
    const file = childOf(directory, name);
    const visit = `${pluginsOf ?? ''}\0${directory}`;
    if (parents.includes(directory)) this.#refuse(at, 'kustomize-cycle', `"${directory}" includes itself`);
    if (this.#visited.has(visit)) return file;
    this.#visited.add(visit);

    const scope = { directory, parents: [...parents, directory], pluginsOf };
    const real = await this.#addPath(name, at, 'file', scope);
    const documents = await this.#read(real);
    for (const document of documents) {
      this.#checkKeys(document, scope);
      await this.#follow(document, KUSTOMIZATION_FIELDS, scope);
    }
    if (real !== undefined) this.checked.set(real, textOf(documents));
    return file;
  }

  #checkKeys({ value, locate }: YamlDocument, { pluginsOf }: Scope): void {
    for (const key of keysOf(value)) {
      if (HELM_KEYS.includes(folded(key))) {
        this.#refuse(locate([key]), 'kustomize-plugin', `${key} is not supported; give the chart a Release of its own`);
      } else if (pluginsOf !== undefined && !PLUGIN_LIST_KEYS.includes(folded(key))) {
        const message = `a kustomization of transformers or generators can only list resources; remove ${key}`;
        this.#refuse(locate([key]), 'kustomize-plugin', message);
      }
    }
  }

  async #follow({ value, locate }: YamlDocument, fields: Fields, scope: Scope): Promise<void> {
    for (const { target, written, path } of referencesIn(value, fields)) {
      const at = locate(path);
      const named = target === 'keyed-file' ? written.slice(written.indexOf('=') + 1) : written;
      if (isRemoteResource(named)) {
        // The address is left out, as it may hold a token.
        this.#refuse(at, 'kustomize-remote', 'remote resources are not fetched; commit a copy, and give its path');
        continue;
      }
      const inline = target === 'plugin' || target === 'file-or-patch' ? inlineDocuments(named, at) : [];
      const pluginsOf = target === 'plugin' ? scope.directory : scope.pluginsOf;
      const file = inline.length > 0 ? undefined : await this.#addPath(named, at, target, { ...scope, pluginsOf });
      if (file !== undefined && target === 'keyed-file') this.generatorFiles.add(file);
      if (pluginsOf === undefined) continue;
      const plugins = [...inline, ...(await this.#read(file, AS_PLUGIN))];
      for (const plugin of plugins) await this.#addPlugin(plugin, { directory: pluginsOf, parents: scope.parents });
      if (file !== undefined) this.checked.set(file, textOf(plugins));
      else if (inline.length > 0) listAt(value, ...path.slice(0, -1))[Number(path.at(-1))] = textOf(plugins);
    }
  }

  async #addPlugin(plugin: YamlDocument, scope: Scope): Promise<void> {
    const kind = textAt(plugin.value, 'kind') ?? '';
    const fields = textAt(plugin.value, 'apiVersion') === 'builtin' ? BUILTIN_PLUGINS.get(kind) : undefined;
    if (fields) return this.#follow(plugin, fields, scope);
    const message = `the plugin "${kind}" is not run; only the transformers and generators of "apiVersion: builtin" are, without Helm's`;
    this.#refuse(plugin.locate(['kind']), 'kustomize-plugin', message);
  }

  /** Gives the path in the tree, if it is a file. */
  async #addPath(written: string, at: SourceLocation, target: Target, scope: Scope): Promise<string | undefined> {
    // Kustomize takes out each `..` before it follows a symlink.
    const path = written.startsWith('/') ? written : posix.join(scope.directory, written).replace(/\/$/, '');
    const place = await this.layout.resolve('.', path);
    if (place.type === 'directory' && (target === 'resource' || target === 'plugin')) {
      if (place.path !== path) this.links.set(path, place.path);
      await this.add(at, { ...scope, directory: place.path });
    } else if (place.type !== 'file') {
      const fault = written.includes('\n')
        ? 'this is neither a path nor valid YAML'
        : `"${written}" ${describePlace(place)}`;
      this.#refuse(at, 'invalid-path', fault);
    } else {
      this.files.set(path, place.path);
      if (scope.directory === '.' || path.startsWith(`${scope.directory}/`)) return place.path;
      const message = `"${written}" is outside "${scope.directory}", which kustomize allows only for a directory with a kustomization`;
      this.#refuse(at, 'invalid-path', message);
    }
    return undefined;
  }

  async #read(file: string | undefined, dialect = {}): Promise<YamlDocument[]> {
    if (file === undefined) return [];
    const text = await readText(this.layout.tree, file);
    const { documents, diagnostics } =
      typeof text === 'string'
        ? readYaml(text, { ...dialect, file, duplicateKeys: 'error' })
        : { documents: [], diagnostics: [text] };
    this.errors.push(...diagnostics.filter(isError));
    return documents;
  }

  #refuse(at: SourceLocation, code: string, message: string): void {
    this.errors.push(errorAt(at, code, message));
  }
}

export function isRemoteResource(written: string): boolean {
  return REMOTE.test(written);
}

function textOf(documents: readonly YamlDocument[]): string {
  return documents.map(({ value }) => `${yamlSafeJson(value)}\n`).join('---\n');
}

/** Empty when the text is a path, or cannot be read whole. */
function inlineDocuments(text: string, at: SourceLocation): YamlDocument[] {
  const { documents, diagnostics } = readYaml(text, { ...AS_PLUGIN, file: at.file, duplicateKeys: 'error' });
  if (diagnostics.some(isError) || !documents.some(({ value }) => isJsonObject(value))) return [];
  return documents.map(({ value }) => ({ value, source: at, locate: () => at }));
}

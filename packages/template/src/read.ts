import {
  type Diagnostic,
  didYouMean,
  errorAt,
  firstProblems,
  isError,
  isJsonObject,
  type Json,
  LIMITS,
  listAt,
  objectDocumentsOf,
  readYaml,
  startOf,
  type Template,
  type TemplateParameter,
  textAt,
  valueAt,
  type ValuePath,
  warningAt,
  type YamlDocument,
} from '@tenantry/model';

const API_VERSIONS = ['template.openshift.io/v1', 'v1'];
const TEMPLATE_KEYS = ['apiVersion', 'kind', 'metadata', 'objects', 'parameters', 'labels', 'message'];
const PARAMETER_KEYS = ['name', 'value', 'generate', 'from', 'required', 'displayName', 'description'];
const CODE = 'invalid-template';

/** Reads a YAML or JSON file that holds one Template and nothing else. With errors, there is no `template`. */
export function readTemplate(text: string, file: string): { template?: Template; diagnostics: Diagnostic[] } {
  const { documents, diagnostics } = readYaml(text, { file, duplicateKeys: 'last-wins' });
  if (diagnostics.some(isError)) return { diagnostics };
  const [document, extra] = documents.flatMap(objectDocumentsOf);
  const isTemplate =
    textAt(document?.value, 'kind') === 'Template' &&
    API_VERSIONS.includes(textAt(document?.value, 'apiVersion') ?? '');
  if (!document || !isTemplate) {
    const message = 'this is not a Template; it needs apiVersion: template.openshift.io/v1 and kind: Template';
    return { diagnostics: [errorAt(document?.source ?? startOf(file), CODE, message)] };
  }
  if (extra) {
    const message =
      "a Template's file can hold nothing else; move this to another file, or into the Template's objects";
    return { diagnostics: [errorAt(extra.source, CODE, message)] };
  }
  const template = { ...new TemplateReader(document, diagnostics).read(), written: text };
  return { ...(!diagnostics.some(isError) && { template }), diagnostics: firstProblems(diagnostics) };
}

class TemplateReader {
  constructor(
    private readonly document: YamlDocument,
    private readonly diagnostics: Diagnostic[],
  ) {}

  read(): Omit<Template, 'written'> {
    const { value, source } = this.document;
    this.#checkKeys([], TEMPLATE_KEYS);
    // Reading it as empty would remove every object.
    if (!Array.isArray(this.#at(['objects']))) this.#fail(['objects'], 'must be a list of objects');
    if (!Array.isArray(this.#at(['parameters']) ?? [])) this.#fail(['parameters'], 'must be a list');
    const listed = listAt(value, 'parameters');
    if (listed.length > LIMITS.templateParameters)
      this.#fail(['parameters'], `has more than ${LIMITS.templateParameters} entries`);
    const parameters = listed
      .slice(0, LIMITS.templateParameters)
      .map((_, index) => this.#parameter(['parameters', index]));
    return {
      objects: listAt(value, 'objects').flatMap((object, index) => this.#objects(object, ['objects', index])),
      parameters: [...new Map(parameters.map((parameter) => [parameter.name, parameter])).values()],
      labels: Object.fromEntries(this.#keys(['labels']).map((key) => [key, this.#text(['labels', key])])),
      message: this.#text(['message']),
      source,
    };
  }

  /** A List stands for its items. */
  #objects(value: Json, path: ValuePath): YamlDocument[] {
    const locate: YamlDocument['locate'] = (rest) => this.document.locate([...path, ...rest]);
    const document = { value, source: locate([]), locate };
    return textAt(value, 'kind') ? objectDocumentsOf(document) : [document];
  }

  #parameter(path: ValuePath): TemplateParameter {
    this.#checkKeys(path, PARAMETER_KEYS);
    const name = textAt(this.#at(path), 'name') ?? '';
    if (!/^\w+$/.test(name)) this.#fail([...path, 'name'], 'must be letters, digits and "_"');
    const required = this.#at([...path, 'required']) ?? false;
    if (typeof required !== 'boolean') this.#fail([...path, 'required'], 'must be true or false');
    const { locate } = this.document;
    return {
      name,
      description: textAt(this.#at(path), 'description') ?? '',
      value: this.#text([...path, 'value']),
      generate: this.#text([...path, 'generate']),
      from: this.#text([...path, 'from']),
      required: required === true,
      source: locate([...path, 'name']),
    };
  }

  #checkKeys(path: ValuePath, known: readonly string[]): void {
    for (const key of this.#keys(path).filter((each) => !known.includes(each))) {
      const message = `unknown key "${key}" is ignored${didYouMean(key, known)}`;
      this.diagnostics.push(warningAt(this.document.locate([...path, key]), 'unknown-key', message));
    }
  }

  #keys(path: ValuePath): string[] {
    const map = this.#at(path) ?? {};
    if (isJsonObject(map)) return Object.keys(map);
    this.#fail(path, 'must be a map');
    return [];
  }

  #text(path: ValuePath): string {
    const text = this.#at(path) ?? '';
    if (typeof text === 'string') return text;
    this.#fail(path, 'must be text; quote it');
    return '';
  }

  #at(path: ValuePath): Json | undefined {
    return valueAt(this.document.value, ...path);
  }

  #fail(path: ValuePath, fault: string): void {
    const field = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`)).join('');
    this.diagnostics.push(errorAt(this.document.locate(path), CODE, `${field.slice(1)} ${fault}`));
  }
}

import { createHash } from 'node:crypto';
import { createCatalogReader } from '@tenantry/catalog';
import { manifestsKind } from '../manifests/kind.ts';
import { playKind } from '../play/kind.ts';
import { releaseKind } from '../release/kind.ts';
import { sourceKind } from '../source/kind.ts';
import { tenantKind } from '../tenant/kind.ts';
import { watchKind } from '../watch/kind.ts';

/** Each value is a file's content, `{link}` or `{submodule: true}`. `reads` lists what was read. */
export function treeOf(contents) {
  const reads = [];
  const bytesOf = (path) => {
    const content = contents[path];
    return Buffer.from(typeof content === 'string' || Buffer.isBuffer(content) ? content : (content.link ?? ''));
  };
  const files = Object.entries(contents).map(([path, { submodule, link }]) => {
    const type = submodule ? 'submodule' : typeof link === 'string' ? 'symlink' : 'file';
    return [path, { type, oid: createHash('sha1').update(bytesOf(path)).digest('hex') }];
  });
  const read = async (path) => {
    reads.push(path);
    return bytesOf(path);
  };
  return { revision: 'test', files: new Map(files), read, size: async (path) => bytesOf(path).length, reads };
}

export function catalogOf(contents, path = '.') {
  return createCatalogReader({ kinds }).read(treeOf(contents), path);
}

export const source = (name, namespace, spec = '{repo: "https://git.example.org/a/b.git"}') =>
  object('tenantry.dev/v1alpha1', 'Source', name, { rest: `  namespace: ${namespace}\nspec: ${spec}` });

/** Files below `@team/name/` are those of that Source's repository. */
export function catalogWithSources(contents, path = '.', reader = createCatalogReader({ kinds })) {
  const below = (prefix) =>
    Object.entries(contents).flatMap(([file, content]) =>
      file.startsWith(prefix) ? [[file.slice(prefix.length), content]] : [],
    );
  const platform = Object.entries(contents).filter(([file]) => !file.startsWith('@'));
  return reader.read(treeOf(Object.fromEntries(platform)), path, async ({ home }) => ({
    tree: treeOf({ 'README.md': '', ...Object.fromEntries(below(`${home}/`)) }),
  }));
}

export function instanceOf(contents, settings = '') {
  return catalogOf({ 'tenantry.yaml': `name: test\n${settings}`, ...contents });
}

export function object(apiVersion, kind, name, { annotations = {}, rest = '' } = {}) {
  const marks = Object.entries(annotations).map(([key, value]) => `tenantry.dev/${key}: "${value}"`);
  const metadata = `  name: ${name}\n${marks.length > 0 ? `  annotations: {${marks.join(', ')}}\n` : ''}`;
  return `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata:\n${metadata}${rest}\n`;
}

export const configMap = (name, options) => object('v1', 'ConfigMap', name, options);

export const tenant = (name, spec = '{}', annotations = {}) =>
  object('miscscripts.pnnl.gov/v1beta1', 'TenantNamespace', name, { annotations, rest: `spec: ${spec}` });

export const flavor = (name, spec = '{}') =>
  object('miscscripts.pnnl.gov/v1beta1', 'TenantNamespaceFlavor', name, { rest: `spec: ${spec}` });

/** The codes of each unit's errors, by its id. */
export function errorCodes({ units }) {
  return Object.fromEntries([...units].map(([id, { errors }]) => [id, errors.map(({ code }) => code)]));
}

export const play = (name, spec, annotations = {}) =>
  object('tenantry.dev/v1alpha1', 'Play', name, { annotations, rest: `spec:\n${spec.replace(/^/gm, '  ')}` });

export const PLAYBOOK = '- hosts: localhost\n  tasks:\n    - ping:\n';

/** Each diagnostic as `file:line code`. */
export function places({ diagnostics }) {
  return diagnostics.map(({ file, line, code }) => `${file}:${line} ${code}`);
}

export const kinds = [tenantKind, manifestsKind, releaseKind, playKind, watchKind, sourceKind];

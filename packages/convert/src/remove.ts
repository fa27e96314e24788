import { posix } from 'node:path';
import { KUSTOMIZATIONS } from '@tenantry/catalog';
import {
  holdsCiphertext,
  isJsonObject,
  type Json,
  listAt,
  objectDocumentsOf,
  readYaml,
  textAt,
  valueAt,
} from '@tenantry/model';
import { isSeq } from 'yaml';
import type { Source } from './source.ts';
import { editYaml, withoutDocuments } from './yaml-text.ts';

/** It is also asked about patches, and about their targets in the form of an object, so any field may be missing. */
export type IsDropped = (object: Json) => boolean;

const LISTS = ['resources', 'bases', 'components', 'patches', 'patchesStrategicMerge', 'patchesJson6902'];
const INERT = ['apiVersion', 'kind', 'metadata'];

/** Takes the other tool's objects out of these files, and what then leads nowhere out of the kustomizations among them. */
export async function removeDocuments(source: Source, files: Iterable<string>, isDropped: IsDropped): Promise<void> {
  const all = [...new Set(files)];
  const kustomizations = all.filter((file) => KUSTOMIZATIONS.includes(posix.basename(file)));
  const gone = new Set<string>();
  const edits = new Map<string, string>();
  for (const file of all.filter((each) => !kustomizations.includes(each))) {
    const [documents, text = ''] = [await source.documents(file), await source.text(file)];
    const dropped = documents.filter((document) => {
      const objects = objectDocumentsOf(document);
      return objects.length > 0 && objects.every(({ value }) => isDropped(value));
    });
    if (dropped.length === 0) continue;
    const lines = dropped.map((document) => document.source.line);
    if (dropped.length === documents.length) gone.add(file);
    // The checksum of SOPS covers the whole file.
    else if (!holdsCiphertext(text)) edits.set(file, withoutDocuments(text, lines));
  }
  for (const file of gone) source.remove(file);
  for (const [file, text] of edits) source.write(file, text);

  for (let known = -1; known < gone.size;) {
    known = gone.size;
    for (const file of kustomizations) await tidy(source, file, gone, isDropped);
  }
}

/** Adds its directory to `gone` if nothing is left of it. */
async function tidy(source: Source, file: string, gone: Set<string>, isDropped: IsDropped): Promise<void> {
  const directory = posix.dirname(file);
  const kustomization = (await source.documents(file))[0]?.value;
  if (!isJsonObject(kustomization)) return;
  const leadsNowhere = (entry: Json): boolean => {
    const path = typeof entry === 'string' ? entry : textAt(entry, 'path');
    if (path !== undefined && gone.has(posix.join(directory, path).replace(/\/$/, ''))) return true;
    return patchesOnly(typeof entry === 'string' ? { patch: entry } : entry, isDropped);
  };
  const stale = LISTS.filter((list) => listAt(kustomization, list).some(leadsNowhere));
  if (stale.length === 0) return;

  const emptied = stale.filter((list) => listAt(kustomization, list).every(leadsNowhere));
  const left = Object.keys(kustomization).filter((key) => !INERT.includes(key) && !emptied.includes(key));
  // A component's other fields act on the objects of whoever uses it.
  const acts = (key: string): boolean =>
    kustomization.kind === 'Component' || /^(?:resources|bases|components)$|enerators?$/.test(key);
  if (!left.some(acts)) {
    gone.add(directory);
    source.remove(file);
    return;
  }
  const text = editYaml((await source.text(file)) ?? '', (document) => {
    for (const list of stale) {
      const node = document.get(list);
      if (emptied.includes(list)) document.delete(list);
      else if (isSeq(node))
        node.items = node.items.filter((_, index) => !leadsNowhere(listAt(kustomization, list)[index] ?? null));
    }
  });
  source.write(file, text);
}

/** Whether an entry of `patches` concerns nothing but dropped objects. */
export function patchesOnly(entry: Json, isDropped: IsDropped): boolean {
  const target = valueAt(entry, 'target');
  if (isJsonObject(target)) {
    const group = textAt(target, 'group');
    return isDropped({
      apiVersion: group === undefined ? undefined : `${group}/v1`,
      kind: target.kind,
      metadata: { name: target.name },
    });
  }
  const { documents } = readYaml(textAt(entry, 'patch') ?? '', { file: 'patch', duplicateKeys: 'last-wins' });
  return documents.length > 0 && documents.every(({ value }) => isDropped(value));
}

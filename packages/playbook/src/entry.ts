import { posix } from 'node:path';
import { type AnsibleEntry, errorAt, startOf, writeAnsibleYaml } from '@tenantry/model';
import { isCollectionName, resolve } from './paths.ts';
import type { Survey } from './survey.ts';
import type { PlaybookSource, Request } from './types.ts';
import { quoted } from './wording.ts';
import { nodeOfJson } from './yaml/json.ts';
import { isEmpty, type Node } from './yaml/node.ts';
import { type Parsed, parseYaml } from './yaml/parse.ts';
import { wrapInList } from './yaml/wrap.ts';

export interface Playbook {
  entry: AnsibleEntry;
  directory: string;
  /** Absent if its text is not in the repository. */
  plays?: Node;
}

/** Tells apart the forms in which a playbook can be given. Undefined after an error. */
export async function openPlaybook(survey: Survey, request: Request & PlaybookSource): Promise<Playbook | undefined> {
  const { playbook } = request;
  const directory = posix.dirname(request.at.file);
  const source = request.locate([]);
  if (typeof playbook !== 'string') {
    const root = nodeOfJson(playbook, (path) => request.locate(path));
    const text = writeAnsibleYaml(root.kind === 'map' ? [playbook] : playbook);
    return { entry: { type: 'inline', text, directory, source }, directory, plays: asList(root) };
  }
  if (/\n|:\s|^\s*(?:[[{#]|- |$)/.test(playbook)) {
    const root = rootOf(survey, parseYaml(playbook, request.locateInText ?? (() => source)));
    const text = root.kind === 'map' ? wrapInList(playbook) : playbook;
    return { entry: { type: 'inline', text, directory, source }, directory, plays: asList(root) };
  }

  const path = await survey.find([resolve(directory, playbook)], 'file');
  if (path !== undefined) return openFile(survey, path);
  if (isCollectionName(playbook)) return { entry: { type: 'collection-playbook', name: playbook }, directory };
  if (survey.external) return { entry: { type: 'playbook', path: playbook }, directory };
  const message = `playbook ${quoted(playbook)} is not a file of the repository; its path starts at this file`;
  survey.add(errorAt(source, 'missing-file', message));
  return undefined;
}

async function openFile(survey: Survey, path: string): Promise<Playbook | undefined> {
  const directory = posix.dirname(path);
  if (directory !== '.') survey.ownDirectories.add(directory);
  await survey.use(path);
  const parsed = await survey.parse(path);
  if (!parsed) return undefined;
  const root = rootOf(survey, parsed);
  if (root.kind !== 'map') return { entry: { type: 'playbook', path }, directory, plays: root };
  const { file } = root.at;
  const text = wrapInList(await survey.loader.text(survey.files, file));
  const source = startOf(file);
  return { entry: { type: 'inline', text, directory, source }, directory, plays: asList(root) };
}

function rootOf(survey: Survey, { root, diagnostics }: Parsed): Node {
  for (const diagnostic of diagnostics) survey.add(diagnostic);
  return root;
}

function asList(root: Node): Node {
  return root.kind === 'map' && !isEmpty(root) ? { kind: 'list', at: root.at, items: [root] } : root;
}

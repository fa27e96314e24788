import assert from 'node:assert';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parse } from 'yaml';
import { EDGE, INSTANCE, unitsOf } from '../model.ts';
import { wantedUnits, type World } from '../world.ts';

/** Older ones have been checked, and a long run has many. */
const PULLS_CHECKED = 8;

interface UnitFile {
  state: string;
  revision: string;
  objects: { kind: string; namespace?: string; name: string }[];
}

/** It lists the tip's units as Ready, each with its objects and a commit that said of it what the tip says. */
export async function checkStatusBranch(world: World): Promise<void> {
  const { reader, history, team } = world;
  await reader.git('fetch', '--quiet', 'origin', `tenantry/status/${INSTANCE}`);
  await reader.git('reset', '--quiet', '--hard', 'FETCH_HEAD');
  const units = wantedUnits(world);
  const paths = (await reader.git('ls-files')).trim().split('\n');
  const expected = ['README.md', ...Object.keys(units).map((id) => `${id}.yaml`)];
  if (world.edge) expected.push('rollouts.yaml');
  assert.deepEqual(paths.sort(), expected.sort(), `the status branch has the wrong files: ${paths.join(', ')}`);
  for (const [id, wanted] of Object.entries(units)) {
    const text = await readFile(join(reader.dir, `${id}.yaml`), 'utf8');
    const { state, revision, objects } = parse(text) as UnitFile;
    const listed = objects.map(({ kind, namespace = '', name }) => `${kind}/${namespace}/${name}`);
    const platform = history.said.get(revision);
    const then = platform ? unitsOf(platform) : team.said.get(revision);
    assert.deepEqual(
      [state, listed.sort(), then?.[id]],
      ['Ready', Object.keys(wanted).sort(), wanted],
      `the status of ${id} is not true:\n${text}`,
    );
  }
  const readme = await readFile(join(reader.dir, 'README.md'), 'utf8');
  assert(readme.includes(`: ${Object.keys(units).length} Ready.`), `the status README is not true:\n${readme}`);
}

/** No comment is doubled, none is missing, and the commit statuses say success. */
export async function checkPulls(world: World): Promise<void> {
  const { api, history } = world;
  for (const { number, head, mergedAs } of history.pulls.slice(-PULLS_CHECKED)) {
    const comments = await api<{ body: string }[]>('GET', `/issues/${number}/comments`);
    // With the instances' names left out, as a comment for one beside a comment for both would be doubled too.
    const markers = comments.map(({ body }) => /^<!-- tenantry:[^:]+:(.*) -->/.exec(body)?.[1]);
    assert.equal(new Set(markers).size, markers.length, `a comment on #${number} is doubled: ${markers.join(' ')}`);
    if (mergedAs !== undefined && !history.branch.includes(mergedAs)) continue;
    const topic = mergedAs ? 'result' : 'preview';
    const marker = `<!-- tenantry:${world.edge ? `${EDGE},` : ''}${INSTANCE}:${topic} -->`;
    assert(
      comments.some(({ body }) => body.split('\n')[0] === marker),
      `#${number} has no ${topic}`,
    );
    await checkCommitStatus(world, mergedAs ?? head, mergedAs ? 'apply' : 'preview');
  }
  await checkCommitStatus(world, history.tip, 'apply');
}

export async function checkReadiness({ members }: World): Promise<void> {
  for (const member of members) {
    const { status, text } = await member.get('/readyz');
    // With several instances, their problems follow the `ok`.
    assert(status === 200 && text.trim() === 'ok', `a ${member.role} is not ready: ${text}`);
  }
}

export async function checkCommitStatus(
  { api }: World,
  commit: string,
  stage: string,
  instance = INSTANCE,
): Promise<void> {
  type Combined = { statuses: { context: string; status: string; description: string }[] | null };
  const { statuses } = await api<Combined>('GET', `/commits/${commit}/status`);
  const found = statuses?.find(({ context }) => context === `tenantry/${instance}/${stage}`);
  const said = found ? `${found.status}: ${found.description}` : 'missing';
  assert.equal(found?.status, 'success', `the ${stage} status of ${instance} at ${commit} is ${said}`);
}

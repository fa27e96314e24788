import { execFileSync, spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MODES } from '../object-format.ts';
import { objectIdOf } from '../object-id.ts';
import { bareRepository, contentsOf, open } from '../testing/fixtures.ts';

const lines = (name, edits = {}) =>
  Array.from({ length: 8 }, (_, n) => `${edits[n] ?? `${name} line ${n}`}\n`).join('');
const A = lines('a');
const [TOP, END, BOTH] = [{ 0: 'top' }, { 7: 'end' }, { 0: 'top', 7: 'end' }].map((edits) => lines('a', edits));

/** A commit is [branch, files, ...parents], and a file is its content or [mode, content]. */
async function repositoryOf(commits) {
  const url = await bareRepository();
  const git = (args, input = '') => execFileSync('git', args, { cwd: url, input }).toString().trim();
  const script = commits.flatMap(([name, files, ...parents]) => [
    `commit refs/heads/${name}\ncommitter T <t@example.com> 1700000000 +0000\ndata <<.\n${name}\n.`,
    ...parents.map((parent, index) => `${index === 0 ? 'from' : 'merge'} refs/heads/${parent}`),
    'deleteall',
    ...Object.entries(files).map(([path, file]) => {
      const [mode, content] = Array.isArray(file) ? file : [MODES.file, file];
      return `M ${mode} inline ${path}\ndata ${Buffer.byteLength(content)}\n${content}`;
    }),
  ]);
  git(['fast-import', '--quiet'], `${script.join('\n')}\n`);
  const refs = git(['for-each-ref', '--format=%(refname:short) %(objectname)']).split('\n');
  const ids = Object.fromEntries(refs.map((line) => line.split(' ')));
  const { repository } = await open({ url });
  // One request for all, where each merge would make its own.
  await repository.fetchHeads(ids[commits[0][0]], Object.values(ids));
  return { url, git, ids, repository };
}

/** Merges each [ancestor, ours, theirs], and holds every clean result against git's. */
async function mergeAll(cases) {
  const { url, git, ids, repository } = await repositoryOf(
    cases.flatMap(([ancestor, ours, theirs], n) => [
      [`o${n}`, ancestor],
      [`a${n}`, ours, `o${n}`],
      [`b${n}`, theirs, `o${n}`],
    ]),
  );
  const results = [];
  for (const [n, sides] of cases.entries()) {
    const result = await repository.merge(ids[`a${n}`], ids[`b${n}`]);
    results.push(result);
    if (!result.tree) continue;
    const real = spawnSync('git', ['merge-tree', '--write-tree', `a${n}`, `b${n}`], { cwd: url, encoding: 'utf8' });
    expect(real.status, JSON.stringify(sides) + real.stdout).toBe(0);
    const listing = [];
    for (const [path, { type, oid }] of result.tree.files) {
      expect(objectIdOf('blob', await result.tree.read(path))).toBe(oid);
      listing.push(`${MODES[type]} blob ${oid}\t${path}`);
    }
    const expected = git(['ls-tree', '-r', real.stdout.trim()]).split('\n').filter(Boolean);
    expect(listing.sort(), JSON.stringify(sides)).toEqual(expected.sort());
    expect(result.tree.revision).toBe(ids[`b${n}`]);
  }
  return results;
}

test('merges each kind of change as git does, or names the conflict', async () => {
  const link = (target) => [MODES.symlink, target];
  const cases = {
    lines: [{ a: A }, { a: TOP, x: 'x' }, { a: END }, [], ['a']],
    'the same edit': [{ a: A }, { a: TOP }, { a: TOP }, [], []],
    'adjacent lines': [{ a: A }, { a: TOP }, { a: lines('a', { 1: 'é' }), b: 'b' }, ['a'], ['a', 'b']],
    binary: [{ a: `${A}\0` }, { a: `${TOP}\0` }, { a: `${lines('a', { 4: 'x' })}\0` }, ['a'], ['a']],
    'mode and edit': [{ a: A }, { a: [MODES.executable, A] }, { a: END }, [], ['a']],
    symlinks: [{ a: link('x') }, { a: link('y') }, { a: link('z') }, ['a'], ['a']],
    'file and directory': [{}, { d: 'x' }, { 'd/a': A }, ['d'], ['d/a']],
    'file to directory': [{ d: 'x' }, { d: 'x', y: 'y' }, { 'd/a': A }, [], ['d', 'd/a']],
    'add and add': [{}, { a: TOP }, { a: END }, ['a'], ['a']],
    'modify and delete': [{ a: A }, { a: TOP }, {}, ['a'], ['a']],
    'we moved': [{ a: A }, { 'd/b': A }, { a: END }, [], ['d/b']],
    'they moved': [{ a: A }, { a: TOP }, { b: A }, [], ['a', 'b']],
    'moved apart': [{ a: A }, { b: A }, { c: A }, ['a'], ['a', 'c']],
    'moved with an edit, and deleted': [{ a: A }, { b: TOP }, {}, ['a'], ['a']],
    'added to a moved directory': [{ 'd/a': A }, { 'e/a': A }, { 'd/a': A, 'd/n': 'n' }, ['d/n'], ['d/n']],
  };
  const results = await mergeAll(Object.values(cases).map((each) => each.slice(0, 3)));
  for (const [n, [name, [, , , conflicts, changedPaths]]] of Object.entries(cases).entries()) {
    expect(results[n], name).toMatchObject({ conflicts, changedPaths });
  }
});

test('whenever a merge is clean, git gives the same tree', async () => {
  const start = {
    a: A,
    'd/b': lines('b'),
    'd/c': 'x:\n  on: true\ny:\n  on: true\n\nz:\n  on: true\n',
    'e/f/g': lines('g'),
  };
  const step = fc.record({
    kind: fc.constantFrom('edit', 'edit', 'insert', 'insert', 'cut', 'move', 'delete', 'add', 'chmod'),
    file: fc.nat(11),
    line: fc.nat(7),
    text: fc.constantFrom('new\n', '  on: true\n', '\n', 'w:\n  on: true\n'),
    path: fc.constantFrom('n', 'd', 'd/n', 'e/n', 'e/f/n', 'a/n', 'm/b'),
  });
  function changed(steps) {
    const files = new Map(Object.entries(start).map(([path, text]) => [path, [MODES.file, text]]));
    for (const { kind, file, line, text, path } of steps) {
      const [name, [mode, content]] = [...files][file % files.size];
      const splice = (count, ...added) =>
        files.set(name, [
          mode,
          content
            .split(/(?<=\n)/)
            .toSpliced(line, count, ...added)
            .join(''),
        ]);
      if (kind === 'edit') splice(1, text);
      if (kind === 'insert') splice(0, text);
      if (kind === 'cut') splice(1);
      if (kind === 'chmod') files.set(name, [MODES.executable, content]);
      if (kind === 'delete' || kind === 'move') files.delete(name);
      const taken = [...files.keys()].some((other) => other.startsWith(`${path}/`) || path.startsWith(`${other}/`));
      if (!taken && (kind === 'add' || kind === 'move')) files.set(path, [mode, kind === 'add' ? text : content]);
    }
    return Object.fromEntries(files);
  }
  const side = fc.array(step, { minLength: 1, maxLength: 3 }).map(changed);
  const cases = fc.sample(fc.tuple(fc.constant(start), side, side), { seed: 3, numRuns: 100, unbiased: true });
  const clean = (await mergeAll(cases)).filter(({ tree }) => tree);
  expect(clean.length).toBeGreaterThan(cases.length / 2);
});

test('finds the merge base, and refuses to guess one', async () => {
  const { ids, repository } = await repositoryOf([
    ['root', { a: A }],
    ['left', { a: TOP }, 'root'],
    ['right', { a: END }, 'root'],
    ['one', { a: BOTH }, 'left', 'right'],
    ['two', { a: BOTH }, 'right', 'left'],
    ['later', { a: lines('a', { 0: 'later' }) }, 'left'],
    ['alone', { a: A }],
  ]);
  const { tree } = await repository.merge('later', 'two');
  expect(await contentsOf(tree)).toEqual({ a: lines('a', { 0: 'later', 7: 'end' }) });
  expect((await repository.merge(ids.one, ids.left)).changedPaths).toEqual([]);
  await expect(repository.merge(ids.one, ids.two)).rejects.toThrow('2 merge bases');
  await expect(repository.merge(ids.one, ids.alone)).rejects.toThrow('share no history');
  expect((await repository.firstParents(ids.two, 9)).map(({ oid }) => oid)).toEqual([ids.two, ids.right, ids.root]);
});

test('pushes a revert once, keeping later work', async () => {
  const { git, ids, repository } = await repositoryOf([
    ['root', { a: A }],
    ['bad', { a: TOP, b: 'b' }, 'root'],
    ['main', { a: BOTH, b: 'b' }, 'bad'],
    ['clash', { a: TOP, b: 'c' }, 'bad'],
  ]);
  const author = { name: 'T', email: 't@example.com' };
  const revert = { tip: ids.main, from: ids.root, to: ids.bad, branch: 'undo', message: 'Undo', author };
  const pushed = await repository.pushRevert(revert);
  expect(pushed).toEqual({ commit: git(['rev-parse', 'undo']) });
  expect([git(['rev-parse', 'undo^']), git(['ls-tree', '--name-only', 'undo'])]).toEqual([ids.main, 'a']);
  expect(git(['show', 'undo:a'])).toBe(END.trim());
  expect(await repository.pushRevert({ ...revert, message: 'Again' })).toEqual(pushed);
  expect(await repository.pushRevert({ ...revert, branch: 'x', tip: ids.clash })).toEqual({ conflicts: ['b'] });
  expect(await repository.pushRevert({ ...revert, branch: 'x', tip: pushed.commit })).toEqual({ empty: true });
  expect(await repository.remoteTip('x')).toBeUndefined();
});

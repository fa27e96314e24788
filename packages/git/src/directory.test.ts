import { execFileSync } from 'node:child_process';
import { chmod, rm, symlink, truncate, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { LIMITS } from '@tenantry/model';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readDirectory } from './index.ts';
import { contentsOf, open, temporary, workingCopy } from './testing/fixtures.ts';

const LOCAL = /^local-[0-9a-f]{12}$/;
const revisionOf = async (path) => (await readDirectory(path)).revision;

test('gives files and symlinks with their git ids, and skips the rest', async () => {
  const copy = await workingCopy();
  await copy.write({ 'a/b.yaml': 'b', empty: '', 'a/node_modules/x': 'x' });
  await symlink('a', join(copy.dir, 'link'));
  execFileSync('mkfifo', [join(copy.dir, 'pipe')]);
  const tree = await readDirectory(copy.dir);
  const oid = (await copy.git('hash-object', 'a/b.yaml')).trim();
  expect(tree.files.get('a/b.yaml')).toEqual({ type: 'file', oid });
  expect(tree.files.get('link').type).toBe('symlink');
  expect(await contentsOf(tree)).toEqual({ 'a/b.yaml': 'b', empty: '', link: 'a' });
  expect(tree.revision).toMatch(LOCAL);
  await expect(tree.read('link/b.yaml')).rejects.toThrow(/not a file/);
  await copy.write({ 'a/b.yaml': 'edited' });
  await expect(tree.read('a/b.yaml')).rejects.toThrow(/changed while/);
});

test('the revision is HEAD only while the files equal it', async () => {
  const copy = await workingCopy();
  const files = { 'a/b.yaml': 'b', '.gitignore': 'out/\n*.log\n', huge: Buffer.alloc(5 * 2 ** 20) };
  const head = await copy.commit('First', files);
  await copy.write({ 'out/deep/x': 'x', 'a/x.log': 'x' });
  expect(await revisionOf(copy.dir)).toBe(head);
  expect(await revisionOf(join(copy.dir, 'a'))).toMatch(LOCAL);
  const linked = join(await temporary(), 'linked');
  await copy.git('worktree', 'add', linked);
  expect(await revisionOf(linked)).toBe(head);

  for (const change of [
    () => copy.write({ 'a/b.yaml': 'c' }),
    () => copy.write({ 'a/b.yaml': null }),
    () => copy.write({ 'a/new.yaml': '' }),
    () => copy.write({ huge: Buffer.alloc(5 * 2 ** 20, 1) }),
    () => chmod(join(copy.dir, 'a/b.yaml'), 0o755),
  ]) {
    await change();
    expect(await revisionOf(copy.dir)).toMatch(LOCAL);
    const committed = await copy.commit('Next');
    expect(await revisionOf(copy.dir)).toBe(committed);
    await copy.commit('Restore', files);
  }
});

test('a local revision follows the content, and reads no huge file', async () => {
  const [one, two] = [await temporary(), await temporary()];
  for (const path of [one, two]) await writeFile(join(path, 'a'), 'same');
  expect(await revisionOf(one)).toBe(await revisionOf(two));
  await writeFile(join(two, 'a'), 'else');
  expect(await revisionOf(one)).not.toBe(await revisionOf(two));

  await truncate(join(one, 'a'), 5 * 2 ** 20);
  const tree = await readDirectory(one);
  expect(tree.revision).toMatch(LOCAL);
  await rm(join(one, 'a'));
  expect(() => tree.files.get('a').oid).toThrow(/cannot read/);
});

test('a directory that cannot be read is an error', async () => {
  await expect(readDirectory(join(await temporary(), 'absent'))).rejects.toThrow(/does not exist/);
  await expect(readDirectory(import.meta.filename)).rejects.toThrow(/not a directory/);
});

test('a commit or a directory with too many paths is refused whole', async () => {
  const copy = await workingCopy();
  const commit = await copy.commit('Four paths', { a: '', b: '', 'c/d': '' });
  const tree = async () => (await open({ url: copy.dir })).repository.tree(commit);
  const limit = vi.spyOn(LIMITS, 'repositoryPaths', 'get').mockReturnValue(2);
  onTestFinished(() => limit.mockRestore());
  await expect(tree()).rejects.toThrow('holds more than 2 paths');
  await expect(readDirectory(copy.dir)).rejects.toThrow('holds more than 2 files');
  limit.mockReturnValue(4);
  expect([(await tree()).files.size, (await readDirectory(copy.dir)).files.size]).toEqual([3, 3]);
});

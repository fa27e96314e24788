import { statusFiles, statusPathOf } from '@tenantry/report';
import { expect, test } from 'vitest';
import { digestOfStatus, StatusBranch } from './status-branch.ts';

const unit = (name, revision = 'a') => {
  const objects = [{ apiVersion: 'v1', kind: 'Namespace', name }];
  return { id: `tenant/${name}`, state: 'Ready', message: '', revision, changes: [], objects };
};
const statusOf = (units, held) => ({ repository: 'r', instance: 'i', result: { revision: 'z', units }, held });

test('only the units that changed are sent, and all of them to verify, after a hold, or if the branch moved', async () => {
  const sent = [];
  let tip = 'none';
  const branch = new StatusBranch(async (task) => {
    sent.push(task);
    return task.since && task.since.commit !== tip ? undefined : (tip = `commit ${sent.length}`);
  });
  async function push(status) {
    const from = sent.length;
    expect(await branch.push(status)).toBe(tip);
    return sent.slice(from).map(({ since }) => since?.units ?? 'all');
  }

  expect(await push(statusOf([unit('a'), unit('b'), unit('c')]))).toEqual(['all']);
  const next = statusOf([unit('a'), unit('b', 'new')]);
  expect(await push(next)).toEqual([['tenant/b', 'tenant/c']]);
  const { result } = sent.at(-1);
  expect(result.units.map(({ objects }) => objects?.length)).toEqual([undefined, 1]);
  const isSent = (path) => path === statusPathOf('tenant/b');
  expect(statusFiles('i', result, undefined, isSent)).toEqual(statusFiles('i', next.result, undefined, isSent));

  expect(await push(next)).toEqual(['all']);
  tip = 'by hand';
  expect(await push(statusOf([unit('a')]))).toEqual([['tenant/b'], 'all']);
  expect(await push(statusOf([unit('d')], 'broken'))).toEqual(['all']);
  expect(await push(statusOf([unit('e')]))).toEqual(['all']);
});

test('the digest follows the files, and not the changes of one pass', () => {
  const digests = [
    statusOf([unit('a')]),
    statusOf([unit('a')], 'broken'),
    statusOf([{ ...unit('a'), id: 'tenant/b' }]),
    statusOf([{ ...unit('a'), objects: [] }]),
  ].map(digestOfStatus);
  expect(new Set(digests).size).toBe(4);
  expect(digestOfStatus(statusOf([{ ...unit('a'), changes: [{ action: 'update' }] }]))).toBe(digests[0]);
});

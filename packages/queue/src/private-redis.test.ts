import { execFileSync } from 'node:child_process';
import { readdir, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { createTempDirectory, eventually } from '@tenantry/sandbox';
import { Redis } from 'ioredis';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startPrivateRedis } from './index.ts';

let temp;
beforeAll(async () => void (temp = await createTempDirectory('data')));
afterAll(() => temp.remove());

test('it is private, comes back after it dies, and leaves nothing', async () => {
  const server = await startPrivateRedis(temp.path);
  const client = new Redis(server.url, { password: server.password }).on('error', () => {});
  const pid = async () => Number(/process_id:(\d+)/.exec(await client.info('server'))[1]);
  expect((await stat(dirname(server.url))).mode & 0o777).toBe(0o700);
  expect(await client.config('GET', 'port')).toEqual(['port', '0']);
  expect(execFileSync('redis-cli', ['-s', server.url, 'ping']).toString()).toContain('NOAUTH');

  const first = await pid();
  process.kill(first, 'SIGKILL');
  await eventually(async () => expect(await pid()).not.toBe(first));
  const second = await pid();
  client.disconnect();
  await server.stop();
  expect(() => process.kill(second, 0)).toThrow('ESRCH');
  expect(await readdir(temp.path)).toEqual([]);
});

test('it can be reached again after the data directory is deleted', async () => {
  const directory = join(temp.path, 'data');
  const server = await startPrivateRedis(directory);
  await rm(directory, { recursive: true });
  const client = new Redis(server.url, { password: server.password }).on('error', () => {});
  await eventually(async () => expect(await client.ping()).toBe('PONG'));
  expect((await stat(dirname(server.url))).mode & 0o777).toBe(0o700);
  client.disconnect();
  await server.stop();
});

test('a data directory too long for a socket still works', async () => {
  const server = await startPrivateRedis(join(temp.path, 'x'.repeat(120)));
  expect((await stat(server.url)).isSocket()).toBe(true);
  await server.stop();
});

test('a missing redis-server is explained', async () => {
  await expect(startPrivateRedis(temp.path, { PATH: temp.path })).rejects.toThrow('it is not on the PATH');
});

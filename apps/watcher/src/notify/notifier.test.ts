import { createNetwork } from '@tenantry/net';
import { createLogger } from '@tenantry/report';
import { Registry } from 'prom-client';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FIRST_SYNC_UNFINISHED } from '../reporter.ts';
import { Notifier } from './notifier.ts';
import { startChatReceiver } from './testing/chat-receiver.ts';

const QUICK = { tickMs: 2, unitSettleMs: 0, syncSettleMs: 0, flapMs: 0, gapMs: 0, requestMs: 60_000, firstRetryMs: 0 };
const HOUR = 3_600_000;

const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 5 });
const failing = (id, message = 'refused') => ({ id, state: 'Failed', message });

async function setUp({ timing = {}, address = (url) => url, env = () => ({}), leads = true, all = false } = {}) {
  const receiver = await startChatReceiver();
  const network = createNetwork({ env: env(receiver) });
  const [lines, steps, metrics] = [[], [], new Registry()];
  const log = createLogger({
    level: 'info',
    format: 'json',
    secrets: [],
    destination: { write: (line) => lines.push(line) },
  });
  const service = { network, log, metrics, secrets: ['own-t0ken'], onStop: (step) => steps.push(step) };
  const options = { notifyUrl: new URL(address(receiver.url)), publicUrl: 'https://example.org/t', all };
  const notifier = new Notifier(service, options, { ...QUICK, ...timing });
  const standing = { problems: [], standby: !leads, looks: 0 };
  if (leads) notifier.takingTheLead('platform');
  notifier.start({ problems: () => (standing.looks++, standing.problems), isStandby: () => standing.standby });
  const stop = () => Promise.all(steps.map((step) => step()));
  onTestFinished(async () => {
    receiver.stop();
    await Promise.all([stop(), network.close()]);
  });
  return {
    ...receiver,
    standing,
    stop,
    log: () => lines.join(''),
    pass: (...units) => notifier.synced({ revision: 'a'.repeat(40), units, diagnostics: [] }),
    rollouts: (...rollouts) => notifier.synced({ revision: 'a'.repeat(40), units: [], diagnostics: [], rollouts }),
    received: (amount) => until(() => expect(receiver.messages).toHaveLength(amount)),
    counted: (outcome, amount) =>
      until(async () => expect(await metrics.metrics()).toContain(`{outcome="${outcome}"} ${amount}\n`)),
    async looksAgain() {
      const { looks } = standing;
      await until(() => expect(standing.looks).toBeGreaterThan(looks + 3));
    },
  };
}

test('1,000 failing units are one short message, their retries none, and their recovery one', async () => {
  const { pass, received, messages, looksAgain } = await setUp();
  const units = Array.from({ length: 1000 }, (_, index) =>
    failing(`tenant/t${index}`, `own-t0ken ${'long '.repeat(400)}`),
  );
  pass(...units);
  await received(1);
  expect(messages[0]).toMatch(/1000 units failed:\n• `tenant\/t0` is Failed: `\*\*\* long .*\n• and 995 more$/s);
  expect(messages[0]).toContain('<https://example.org/t/#/units/tenant/t0|details>');
  expect(messages[0].length).toBeLessThan(2000);

  pass(...units.map(({ id }) => failing(id, 'another cause')));
  await looksAgain();
  pass(units[0]);
  await received(2);
  expect(messages[1]).toMatch(/999 units stopped failing.*In all, 1 unit is failing/s);
});

test('under --all, a link names the instance', async () => {
  const { pass, received, messages } = await setUp({ all: true });
  pass(failing('tenant/a'));
  await received(1);
  expect(messages[0]).toContain('<https://example.org/t/#/instances/platform/units/tenant/a|details>');
});

test('a halted rollout is told once, and so is its end', async () => {
  const { rollouts, received, messages, looksAgain } = await setUp();
  const halted = { commits: ['b'.repeat(40)], state: 'Halted', message: 'wave 1 has failed: own-t0ken @all' };
  rollouts({ ...halted, state: 'Soaking' });
  await looksAgain();
  rollouts(halted);
  await received(1);
  expect(messages[0]).toContain('The rollout of `bbbbbbb` has halted: `wave 1 has failed: *** @\u200ball`');
  rollouts({ ...halted, message: 'another cause' });
  await looksAgain();
  rollouts();
  await received(2);
  expect(messages[1]).toContain('The rollout of `bbbbbbb` is no longer halted.');
});

test('what happens within the gap waits, and goes out when the watcher stops', async () => {
  const { pass, received, messages, looksAgain, stop } = await setUp({ timing: { gapMs: HOUR } });
  pass(failing('a'));
  await received(1);
  pass(failing('b'));
  await looksAgain();
  expect(messages).toHaveLength(1);
  await stop();
  expect(messages[1]).toMatch(/1 unit failed:\n• `b`.*1 unit stopped failing:\n• `a`/s);
});

test('the sync is told of once, by the watcher that led, and a first sync is no failure', async () => {
  const { standing, received, messages, looksAgain } = await setUp();
  standing.problems = [FIRST_SYNC_UNFINISHED];
  await looksAgain();
  standing.problems = ['cannot read the repository: own-t0ken is refused'];
  await received(1);
  expect(messages[0]).toContain('The sync is failing:\n• `cannot read the repository: *** is refused`');
  for (const problem of ['not leading', FIRST_SYNC_UNFINISHED]) {
    standing.problems = [problem];
    await looksAgain();
  }
  expect(messages).toHaveLength(1);
  Object.assign(standing, { problems: [], standby: true });
  await received(2);
  expect(messages[1]).toContain('The sync works again');
});

test('a standby says nothing of an outage', async () => {
  const { standing, pass, received, messages } = await setUp({ leads: false });
  standing.problems = ['cannot ask for the Lease'];
  // Any message would carry the outage along.
  pass(failing('a'));
  await received(1);
  expect(messages[0]).not.toContain('Lease');
});

test('a server error is tried again with what is true by then, and a 429 not before its Retry-After', async () => {
  const { pass, script, requests, messages, counted, log, key } = await setUp();
  script.push({ status: 500, body: `no ${key}` }, { status: 429, headers: { 'retry-after': '1' } });
  pass(failing('a'));
  await counted('retried', 2);
  pass(failing('a'), failing('b'));
  await until(() => expect(messages.join()).toContain('`b`'));
  expect(requests[2].at - requests[1].at).toBeGreaterThanOrEqual(1000);
  expect(log()).toContain('HTTP 429');
  expect(log()).not.toContain(key);
});

test('a receiver that never answers, or keeps failing, gets a bounded number of tries', async () => {
  const silent = await setUp({ timing: { requestMs: 5 } });
  const broken = await setUp();
  silent.script.push(...Array(50).fill('silence'));
  broken.script.push(...Array(50).fill({ status: 503 }));
  for (const { pass, counted } of [silent, broken]) {
    pass(failing('a'));
    await counted('dropped', 1);
    await counted('retried', 11);
  }
  expect(silent.log()).toContain('did not answer in time');
  expect(broken.requests).toHaveLength(12);
});

test.each([
  [{ status: 410, body: 'channel_is_archived' }, 'HTTP 410 (channel_is_archived); check TENANTRY_NOTIFY_URL'],
  [{ status: 307, headers: { location: '/elsewhere' } }, 'redirects are not followed'],
])('%j is neither followed nor tried again', async (answer, logged) => {
  const { pass, script, requests, counted, looksAgain, log } = await setUp();
  script.push(answer);
  pass(failing('a'));
  await counted('dropped', 1);
  await looksAgain();
  expect(requests).toHaveLength(1);
  expect(log()).toContain(logged);
});

test('a login in the address is sent as a header', async () => {
  const { pass, received, requests } = await setUp({ address: (url) => url.replace('//', '//bot:p%40ss@') });
  pass(failing('a'));
  await received(1);
  expect(requests[0].authorization).toBe(`Basic ${btoa('bot:p@ss')}`);
});

test('it goes through the proxy', async () => {
  const env = ({ url }) => ({ HTTP_PROXY: new URL(url).origin });
  const { pass, requests } = await setUp({ env, address: () => 'http://chat.test/hooks/abc' });
  pass(failing('a'));
  await until(() => expect(requests[0]?.path).toBe('http://chat.test/hooks/abc'));
});

test('a message that cannot be made ends neither the process nor later messages', async () => {
  const { pass, received, messages, log } = await setUp();
  pass(failing('half a character in a link: \ud800'));
  await until(() => expect(log()).toContain('cannot make a notification'));
  pass(failing('a'));
  await received(1);
  expect(messages[0]).toContain('1 unit failed:\n• `a`');
});

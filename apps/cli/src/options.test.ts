import { Command } from 'commander';
import { afterEach, expect, test, vi } from 'vitest';
import { unitOption } from './commands/flags.ts';
import { addSuspendCommands } from './commands/suspend.ts';
import { dropEmptyVariables, durationFlag, flag, interpretVariables } from './options.ts';

afterEach(() => vi.unstubAllEnvs());

function parse(args, variables = {}) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  dropEmptyVariables(process.env);
  const command = new Command()
    .exitOverride()
    .configureOutput({ writeErr: () => undefined })
    .addOption(flag('--confirm-prune', ''))
    .addOption(durationFlag('--timeout <duration>', '', '5m'))
    .addOption(unitOption())
    .parse(args, { from: 'user' });
  interpretVariables(command, process.env);
  return command.opts();
}

test('the variable for all instances does not suspend or resume all units', () => {
  vi.stubEnv('TENANTRY_ALL', 'true');
  const program = new Command();
  addSuspendCommands(program);
  for (const command of program.commands) command.action(() => undefined).parse([], { from: 'user' });
  expect(program.commands.map((command) => command.opts().all)).toEqual([undefined, undefined]);
});

test('variables stand in for flags, and flags win', () => {
  const variables = { TENANTRY_TIMEOUT: '1m30s', TENANTRY_UNIT: 'tenant/a, tenant/b', TENANTRY_CONFIRM_PRUNE: 'false' };
  expect(parse([], variables)).toEqual({ timeout: 90_000, unit: ['tenant/a', 'tenant/b'], confirmPrune: false });
  expect(parse(['--timeout', '2s', '--unit', 'c,d', '--unit', 'e', '--confirm-prune'], variables)).toEqual({
    timeout: 2000,
    unit: ['c,d', 'e'],
    confirmPrune: true,
  });
});

test('an empty variable is not set', () => {
  expect(parse([], { TENANTRY_TIMEOUT: '', TENANTRY_CONFIRM_PRUNE: '' })).toEqual({ timeout: 300_000 });
});

test('a switch is on only when its variable says so', () => {
  expect(parse([], { TENANTRY_CONFIRM_PRUNE: 'true' }).confirmPrune).toBe(true);
  expect(() => parse([], { TENANTRY_CONFIRM_PRUNE: 'never' })).toThrow('TENANTRY_CONFIRM_PRUNE must be true or false');
});

test.each(['300', 'soon', '-1s', '30d'])('refuses the duration %s', (text) => {
  expect(() => parse([`--timeout=${text}`])).toThrow(/duration (such as|is 24d)/);
});

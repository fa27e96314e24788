import { DEFAULT_CONCURRENCY, UsageError } from '@tenantry/model';
import { type Command, InvalidArgumentError, type Option } from 'commander';
import type { WatcherFlags, WorkerFlags } from '../actions/service.ts';
import { forgeOptions, gitAuthorOption } from '../forge-options.ts';
import { examples } from '../help.ts';
import {
  ansibleConcurrencyOption,
  caFileOption,
  confirmTargetOption,
  contextOption,
  countFlag,
  durationFlag,
  flag,
  helmOption,
  kubeconfigOption,
  pathOption,
} from '../options.ts';
import { allOption } from './flags.ts';

const DEFAULT_LISTEN = '127.0.0.1:8080';

export const SECRETS = `
Secrets come from these variables, or from the file that <variable>_FILE names:
  TENANTRY_FORGE_TOKEN     acts on pull requests, and pushes the status branch
  TENANTRY_GITHUB_APP_KEY  with TENANTRY_GITHUB_APP_ID, a GitHub App in that token's place
  TENANTRY_GIT_TOKEN       fetches, and pushes if there is no forge token
  TENANTRY_SIGNING_KEY     a private SSH or OpenPGP key that signs status and revert commits
  TENANTRY_WEBHOOK_SECRET  authenticates POST /webhook
  TENANTRY_NOTIFY_URL      a Slack-compatible webhook that is told of failures and recoveries
  TENANTRY_DASHBOARD_TOKEN opens the dashboard and its API; needed unless they are on loopback or behind a proxy
  TENANTRY_REGISTRY_CONFIG logins for chart repositories and registries, as in Docker's config.json
  TENANTRY_AGE_KEY         decrypts what SOPS has encrypted; the watcher needs it, workers do not
  TENANTRY_SEAL_KEY        seals what is in Redis; one key for a watcher and its workers`;

export function addServiceCommands(program: Command): void {
  addCommand(program, 'serve', 'keep the cluster equal to a branch: the watcher and all workers in one process', {
    options: [
      ...watcherOptions(),
      allOption(),
      flag('--redis <url>', 'the Redis to use; without it, a private redis-server'),
    ],
    uses: {
      'Apply every commit of the default branch': 'tenantry serve --repo https://git.example.org/ops/platform.git',
      'Follow one of several clusters': 'tenantry serve --repo git@example.org:ops/clusters.git --path clusters/prod',
      'Follow them all': 'tenantry serve --repo git@example.org:ops/clusters.git --path clusters --all',
    },
  }).action(async (flags: WatcherFlags) => (await import('../actions/service.ts')).serve(flags));

  addCommand(program, 'watcher', 'follow a branch, and hand the work to workers', {
    options: [...watcherOptions(), allOption(), sharedRedisOption()],
    uses: {
      'With workers elsewhere':
        'tenantry watcher --repo https://git.example.org/ops/platform.git --redis redis://redis:6379',
    },
  }).action(async (flags: WatcherFlags) => (await import('../actions/service.ts')).watcher(flags));

  addCommand(program, 'worker', "do a watcher's jobs", {
    options: [
      flag('--queues <names>', 'some of render, check, apply, run and report, with commas; without it, all'),
      sharedRedisOption(),
      flag('--all', "work on the cluster of each job's instance, for a watcher that has --all"),
      flag('--repo <url>', 'push status to this repository and no other'),
      flag('--listen <address>', 'serve the health and metrics routes here').argParser(toAddress),
    ],
    uses: {
      'Take every kind of job': 'tenantry worker --redis redis://redis:6379',
      'Run with no cluster and no git token': 'tenantry worker --redis redis://redis:6379 --queues render,check',
    },
  }).action(async (flags: WorkerFlags) => (await import('../actions/service.ts')).worker(flags));
}

function addCommand(
  program: Command,
  name: string,
  description: string,
  { options, uses }: { options: Option[]; uses: Record<string, string> },
): Command {
  const command = program.command(name).description(description);
  for (const option of [...options, ...commonOptions()]) command.addOption(option);
  return command.addHelpText('after', SECRETS).addHelpText('after', examples(uses));
}

export function watcherOptions(): Option[] {
  return [
    flag('--repo <url>', 'the git repository').makeOptionMandatory(),
    flag('--branch <name>', "the branch to follow; without it, the remote's default"),
    pathOption(),
    confirmTargetOption(),
    flag('--verify <path>', 'apply only commits signed by an SSH or OpenPGP key in this file or directory'),
    durationFlag('--poll <duration>', 'how often to ask for the tip and for pull requests', '15s'),
    durationFlag('--resync <duration>', 'how often to look for drift', '5m'),
    durationFlag('--lease <duration>', 'how long a standby waits for a leader that has gone silent', '15s'),
    durationFlag('--stuck-after <duration>', 'how long work may make no progress before /readyz fails', '2m'),
    flag('--listen <address>', 'serve the dashboard, webhook, health and metrics here')
      .argParser(toAddress)
      .default(toAddress(DEFAULT_LISTEN), DEFAULT_LISTEN),
    flag('--public-url <url>', 'where people reach the dashboard, for links to it').argParser(toPublicUrl),
    flag('--trusted-proxy <ranges>', 'the addresses of a proxy that signs people in, such as 10.0.0.0/24, with commas'),
    flag('--proxy-user-header <name>', 'the header in which that proxy names the user'),
    flag('--proxy-groups-header <name>', "the header with the user's groups; each team then sees only its own units"),
    flag('--proxy-admin-groups <groups>', 'the groups that still see everything, with commas'),
  ];
}

function sharedRedisOption(): Option {
  return flag('--redis <url>', 'the Redis that the watcher and its workers share').makeOptionMandatory();
}

export function commonOptions(): Option[] {
  return [
    ...forgeOptions(),
    gitAuthorOption(),
    kubeconfigOption(),
    contextOption(),
    helmOption(),
    caFileOption(),
    countFlag('--concurrency <count>', 'how many units to apply at once', DEFAULT_CONCURRENCY),
    ansibleConcurrencyOption(),
    flag('--data-dir <directory>', 'where to keep clones; without it, ~/.cache/tenantry'),
    durationFlag('--shutdown-timeout <duration>', 'how long work in flight may take once told to stop', '25s'),
    flag('--log-level <level>', 'the least level to log').choices(['debug', 'info', 'warn', 'error']).default('info'),
    flag('--log-format <format>', 'without it, text on a terminal and otherwise json').choices(['json', 'text']),
  ];
}

function toAddress(text: string): { host: string; port: number } {
  const [, bracketed, host, port] = /^(?:\[([^\]]+)\]|([^:[\]]*)):(\d{1,5})$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535) {
    throw new InvalidArgumentError('Give HOST:PORT, such as 127.0.0.1:8080, or :8080 for every interface.');
  }
  return { host: bracketed ?? (host || '0.0.0.0'), port: Number(port) };
}

function toPublicUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
    // Commander would repeat the text, which may hold a password.
    throw new UsageError('--public-url must be like https://example.org/tenantry, with no login, query or #');
  }
  return url.origin + url.pathname;
}

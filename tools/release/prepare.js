// npm's `prepare` script: builds what the package holds. It may import nothing but Node's own modules.
import { existsSync, mkdirSync, readdirSync, realpathSync, rmSync, statSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { licenceNotices } from './notices.js';
import { npm, root, SHIPPED_WORKSPACES } from './npm.js';

const { env } = process;
const isGlobal = env.npm_config_global === 'true' || env.npm_config_location === 'global';
/** npm names the package when it packs or links it, and not when it installs a checkout's dependencies. */
const isPacking = env.npm_package_resolved !== undefined;
/** Before it packs a git clone, npm runs `npm install` there. That inherits --global, and so links the clone instead. */
const isLinkingClone = isGlobal && env._PACOTE_NO_PREPARE_ !== undefined;

if (isPacking && !isLinkingClone) {
  if (!existsSync(join(root, 'node_modules'))) {
    npm('ci', ...SHIPPED_WORKSPACES, '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund');
  }
  buildAfresh();
  writeFileSync(join(root, 'dist/third-party-licenses.txt'), licenceNotices());
  if (isGlobal && root.includes('git-clone')) unlinkClone();
}

/** A build keeps the files of earlier ones for the processes that still run from them. */
function buildAfresh() {
  const dist = join(root, 'dist');
  const writtenAt = (name) => statSync(join(dist, name), { throwIfNoEntry: false })?.ctimeMs;
  const names = existsSync(dist) ? readdirSync(dist, { recursive: true }) : [];
  const before = names.filter((name) => statSync(join(dist, name)).isFile()).map((name) => [name, writtenAt(name)]);
  npm('run', 'build');
  for (const [name, time] of before) if (writtenAt(name) === time) rmSync(join(dist, name));
}

/** npm would unpack the package through that link into the clone, and then delete the clone. */
function unlinkClone() {
  const installed = join(env.npm_config_global_prefix, 'lib/node_modules', env.npm_package_name);
  if (!existsSync(installed) || realpathSync(installed) !== root) return;
  unlinkSync(installed);
  mkdirSync(installed);
}

import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { npm, root, SHIPPED_WORKSPACES } from './npm.js';

const HEADING = 'Tenantry is built with these packages, and its bundle may hold code of each.\n';
const NOTICE_FILE = /^(licen[cs]e|copying|notice)/i;
const BUNDLED_PACKAGE = /(?<=^\/\/ )[\w/-]*node_modules\/(?:\S*node_modules\/)?(?:@[\w.-]+\/)?[\w.-]+(?=\/)/gm;

/** The licence of every package that the command and the dashboard depend on. */
export function licenceNotices() {
  const listing = npm('ls', ...SHIPPED_WORKSPACES, '--all', '--omit=dev', '--parseable', '--long=false');
  const declared = listing.split('\n').filter((path) => path && isThirdParty(relative(root, path)));
  const directories = [...new Set([...declared, ...namedInBundle()])];
  return [HEADING, ...new Set(directories.map(noticeOf).sort())].join(`\n${'='.repeat(80)}\n`);
}

/** esbuild names each module in a comment. Some are nobody's dependency, and are required only if they are there. */
function namedInBundle() {
  const chunks = join(root, 'dist/chunks');
  return readdirSync(chunks)
    .flatMap((name) => readFileSync(join(chunks, name), 'utf8').match(BUNDLED_PACKAGE) ?? [])
    .map((path) => join(root, path));
}

function isThirdParty(path) {
  return /node_modules\/(?!@tenantry\/)/.test(path);
}

function noticeOf(directory) {
  const read = (name) => readFileSync(join(directory, name), 'utf8');
  const { name, version, license = 'no licence named in package.json' } = JSON.parse(read('package.json'));
  const files = readdirSync(directory, { withFileTypes: true }).filter((entry) => entry.isFile());
  const texts = files.filter((file) => NOTICE_FILE.test(file.name)).map((file) => read(file.name).trim());
  return `${[`${name} ${version} (${license.type ?? license})`, ...texts].join('\n\n')}\n`;
}

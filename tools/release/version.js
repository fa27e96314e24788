// npm's `version` script. npm has set the version in package.json and the lockfile, and commits what we stage.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './npm.js';
import { placesIn } from './version-places.js';

const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const changed = [];
for (const { file, pattern } of placesIn(root)) {
  const before = readFileSync(join(root, file), 'utf8');
  const after = before.replace(pattern, version);
  if (after === before) continue;
  writeFileSync(join(root, file), after);
  changed.push(file);
}

// npm turns --no-git-tag-version into an empty variable.
const commits = existsSync(join(root, '.git')) && !['', 'false'].includes(process.env.npm_config_git_tag_version);
if (commits) execFileSync('git', ['add', '--', ...changed], { cwd: root, stdio: 'inherit' });

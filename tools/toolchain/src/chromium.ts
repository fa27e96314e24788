import { execFile } from 'node:child_process';
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';

const launcher = `#!/bin/sh
prefix=$(dirname "$0")/..
for directory in "$prefix"/lib/*-linux-* "$prefix"/usr/lib/*-linux-* "$prefix"/usr/lib/*-linux-*/pulseaudio; do
  export LD_LIBRARY_PATH="$directory\${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
done
export FONTCONFIG_FILE="$prefix/fonts.conf"
exec "$prefix/usr/lib/chromium/chromium-headless-shell" "$@"
`;

/** The system's hooks are for its own lists. */
const aptSettings = `#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
Debug::NoLocking true;
`;

const fontSettings = `<fontconfig>
  <include ignore_missing="yes">/etc/fonts/fonts.conf</include>
  <dir prefix="relative">usr/share/fonts</dir>
  <cachedir prefix="relative">font-cache</cachedir>
</fontconfig>
`;

/** Unpacks the packages and those of their dependencies that the system lacks. It needs no root, and installs nothing. */
export async function unpackChromium(prefix: string, packages: readonly string[]): Promise<void> {
  const [lists, archives] = [join(prefix, 'apt/lists'), join(prefix, 'apt/archives')];
  for (const directory of [join(lists, 'partial'), join(archives, 'partial'), join(prefix, 'bin')]) {
    await mkdir(directory, { recursive: true });
  }
  const settings = join(prefix, 'apt/settings');
  await writeFile(settings, aptSettings);
  const places = [`Dir::State::Lists=${lists}`, `Dir::Cache=${join(prefix, 'apt')}`];
  const options = ['--quiet', '--config-file', settings, ...places.flatMap((place) => ['--option', place])];
  await run('apt-get', [...options, 'update']);
  await run('apt-get', [...options, 'install', '--yes', '--download-only', '--no-install-recommends', ...packages]);
  const downloaded = (await readdir(archives)).filter((name) => name.endsWith('.deb'));
  for (const name of downloaded) await run('dpkg-deb', ['--extract', join(archives, name), prefix]);
  await rm(join(prefix, 'apt'), { recursive: true });
  await writeFile(join(prefix, 'fonts.conf'), fontSettings);
  await writeFile(join(prefix, 'bin/chromium'), launcher, { mode: 0o755 });
  await run(join(prefix, 'bin/chromium'), ['--version']);
}

function run(command: string, args: readonly string[]): Promise<unknown> {
  return promisify(execFile)(command, args, { maxBuffer: Infinity });
}

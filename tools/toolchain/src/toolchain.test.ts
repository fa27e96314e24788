import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { prefixOf } from './cache.ts';
import { ensureToolchain, toolPath } from './toolchain.ts';

/** Stands in for conda: installs a program `tool` that prints its pin. */
const installer = `PATH=/usr/bin:/bin
echo "$*" >> "$0.calls"
mkdir -p "$5/bin"
[ "$9" = tool==broken ] && { echo nothing provides tool >&2; exit 1; }
printf '#!/bin/sh\\necho %s' "$9" > "$5/bin/tool"
chmod +x "$5/bin/tool"`;

function machine(programs) {
  const dir = mkdtempSync(join(tmpdir(), 'tenantry-toolchain-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  for (const [name, script] of Object.entries(programs)) {
    writeFileSync(join(dir, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
  return {
    dir,
    pinning: (spec) => ({
      cache: join(dir, 'cache'),
      searchPath: dir,
      environments: [{ name: 'main', packages: [{ spec, programs: ['tool'] }] }],
    }),
  };
}

const outputOf = (program, ...args) => execFileSync(program, args, { encoding: 'utf8' }).trim();

test('both major versions of Helm are installed, and the newer is on PATH', () => {
  expect(outputOf('helm', 'version', '--short')).toMatch(/^v4\./);
  expect(outputOf(toolPath('helm3'), 'version', '--short')).toMatch(/^v3\./);
});

describe('with an installer', () => {
  test('installs from conda-forge alone, and again only when a pin changes', async () => {
    const { dir, pinning } = machine({ mamba: installer });
    for (const spec of ['tool==1', 'tool==1', 'tool==2']) {
      await ensureToolchain(pinning(spec));
      expect(outputOf(toolPath('tool', pinning(spec)))).toBe(spec);
    }
    expect(readFileSync(join(dir, 'mamba.calls'), 'utf8').match(/--override-channels.*/g)).toEqual([
      '--override-channels --channel conda-forge tool==1',
      '--override-channels --channel conda-forge tool==2',
    ]);
  });

  test('several installs at once leave one prefix and its link', async () => {
    const toolchain = machine({ micromamba: installer }).pinning('tool==1');
    await Promise.all([1, 2, 3].map(() => ensureToolchain(toolchain)));
    expect(outputOf(toolPath('tool', toolchain))).toBe('tool==1');
    expect(readdirSync(toolchain.cache)).toHaveLength(2);
  });

  test('replaces what an interrupted install left', async () => {
    const toolchain = machine({ conda: installer }).pinning('tool==1');
    const endedPid = spawnSync('true').pid;
    mkdirSync(`${prefixOf(toolchain.cache, toolchain.environments[0])}.${endedPid}.abc/env/bin`, { recursive: true });
    await ensureToolchain(toolchain);
    expect(outputOf(toolPath('tool', toolchain))).toBe('tool==1');
    expect(readdirSync(toolchain.cache)).toHaveLength(2);
  });

  test('a failed install says why and keeps nothing', async () => {
    const toolchain = machine({ micromamba: installer }).pinning('tool==broken');
    await expect(ensureToolchain(toolchain)).rejects.toThrow('nothing provides tool');
    expect(readdirSync(toolchain.cache)).toEqual([]);
  });
});

describe('without an installer', () => {
  test('uses tools on PATH', async () => {
    const { dir, pinning } = machine({ tool: '' });
    await ensureToolchain(pinning('tool==1'));
    expect(toolPath('tool', pinning('tool==1'))).toBe(join(dir, 'tool'));
  });

  test('says exactly what is missing', async () => {
    const packages = [
      { spec: 'servers==1.2', programs: ['present', 'absent'] },
      { spec: 'helm==3.19.0', programs: ['helm'], suffix: '3' },
    ];
    const toolchain = { ...machine({ present: '', helm: '' }).pinning(''), environments: [{ name: 'main', packages }] };
    await expect(ensureToolchain(toolchain)).rejects.toThrow(
      /Install micromamba, mamba or conda.*\n.*PATH.*\n {2}absent \(servers 1\.2\)\n {2}helm3 \(helm 3\.19\.0\)$/,
    );
    expect(() => toolPath('absent', toolchain)).toThrow('absent is not installed. Run "npm run toolchain".');
  });
});

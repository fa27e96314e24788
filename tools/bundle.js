import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import { dirname, join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { bundledImportsForEsbuild } from './bundled-imports.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const dayMs = 24 * 60 * 60 * 1000;

/** Bundled CommonJS dependencies call `require` for Node's own modules. */
const banner = `import { createRequire as createBundleRequire } from 'node:module';
const require = createBundleRequire(import.meta.url);`;

/** `import text from './file?raw'`, as Vitest reads it. */
const rawImports = {
  name: 'raw-imports',
  setup(bundler) {
    bundler.onResolve({ filter: /\?raw$/ }, ({ path, resolveDir }) => ({
      path: relative(root, resolve(resolveDir, path.replace(/\?raw$/, ''))),
      namespace: 'raw',
    }));
    bundler.onLoad({ filter: /./, namespace: 'raw' }, async ({ path }) => ({
      contents: await readFile(join(root, path)),
      loader: 'text',
    }));
  },
};

/**
 * The chunk that esbuild makes of a CommonJS package has only a default export, so `const { X } = await import('pkg')`
 * would pass in tests and yield undefined in the bundle. Static imports do get the names, and a module that exports
 * `then` decides what `import()` resolves to, so each lazily imported package goes behind such a module.
 */
const lazyPackages = {
  name: 'lazy-packages',
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./]/ }, ({ path, kind, importer, resolveDir }) => {
      if (kind !== 'dynamic-import' || isBuiltin(path) || importer.includes('node_modules')) return undefined;
      // The extension makes esbuild treat default exports as Node does.
      return { path: `${path}.mjs`, namespace: 'lazy', pluginData: { name: path, resolveDir } };
    });
    bundler.onLoad({ filter: /./, namespace: 'lazy' }, ({ pluginData: { name, resolveDir } }) => ({
      contents: `import * as all from ${JSON.stringify(name)}; export const then = (resolve) => resolve(all);`,
      resolveDir,
    }));
  },
};

/**
 * Builds dist/tenantry.js. A process that runs from an earlier build is not disturbed: chunks are named by their
 * content and outlive their build by a day, and the entry point is replaced last, in one step.
 */
export async function bundle({ source = 'apps/cli/src/main.ts', outdir = join(root, 'dist') } = {}) {
  const entryPath = join(outdir, 'tenantry.js');
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: { tenantry: source },
    outdir,
    chunkNames: 'chunks/[name]-[hash]',
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    banner: { js: banner },
    plugins: [rawImports, bundledImportsForEsbuild, lazyPackages],
    write: false,
    logLevel: 'warning',
  });
  const entry = outputFiles.find(({ path }) => path === entryPath);
  await mkdir(join(outdir, 'chunks'), { recursive: true });
  for (const chunk of outputFiles.filter((file) => file !== entry))
    await replaceFile(chunk.path, chunk.contents, 0o644);
  await replaceFile(entryPath, `#!/usr/bin/env node\n${entry.text.replace(/^#!.*\n/, '')}`, 0o755);
  await removeOldFiles(join(outdir, 'chunks'));
}

/** Builds the dashboard into dist/web, with the same care: its assets first, and then the page that names them. */
async function bundleWeb() {
  const outdir = join(root, 'dist/web');
  const vite = await import('vite');
  const { output } = await vite.build({
    root: join(root, 'apps/web'),
    configFile: false,
    base: './',
    logLevel: 'warn',
    // Vitest sets NODE_ENV, which would give its tests another build than the one that is shipped.
    define: { 'process.env.NODE_ENV': '"production"' },
    oxc: { jsx: { development: false } },
    build: {
      write: false,
      // The page's policy allows no `data:` address.
      assetsInlineLimit: 0,
      modulePreload: false,
      rolldownOptions: { checks: { bundlerTimings: false } },
    },
  });
  const page = output.find(({ fileName }) => fileName === 'index.html');
  await mkdir(join(outdir, 'assets'), { recursive: true });
  for (const { fileName, code, source } of [...output.filter((file) => file !== page), page])
    await replaceFile(join(outdir, fileName), code ?? source, 0o644);
  await removeOldFiles(join(outdir, 'assets'));
}

async function replaceFile(path, contents, mode) {
  const draft = join(dirname(path), `.draft-${process.pid}`);
  await writeFile(draft, contents, { mode });
  await rename(draft, path);
}

async function removeOldFiles(directory) {
  for (const name of await readdir(directory)) {
    const path = join(directory, name);
    // Another build may have renamed or removed it since the listing.
    const stats = await stat(path).catch(() => undefined);
    if (stats && Date.now() - stats.mtimeMs > dayMs) await rm(path, { force: true });
  }
}

export async function bundleAll() {
  await Promise.all([bundle(), bundleWeb()]);
}

/** Vitest's global set-up for the end-to-end tests. */
export const setup = bundleAll;

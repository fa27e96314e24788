import { relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

// `import program from './file.ts?bundled'` gives that module, with all that it imports, as the text of one script.
// A worker thread runs it the same way from the bundle and from source.

const root = fileURLToPath(new URL('..', import.meta.url));
const SUFFIX = /\?bundled$/;

async function scriptOf(path) {
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: [path.replace(SUFFIX, '')],
    bundle: true,
    format: 'cjs',
    platform: 'node',
    target: 'node20.19',
    write: false,
  });
  return outputFiles[0].text;
}

export const bundledImportsForEsbuild = {
  name: 'bundled-imports',
  setup(bundler) {
    bundler.onResolve({ filter: SUFFIX }, ({ path, resolveDir }) => ({
      path: relative(root, resolve(resolveDir, path)),
      namespace: 'bundled',
    }));
    bundler.onLoad({ filter: /./, namespace: 'bundled' }, async ({ path }) => ({
      contents: await scriptOf(resolve(root, path)),
      loader: 'text',
    }));
  },
};

export const bundledImportsForVitest = {
  name: 'bundled-imports',
  enforce: 'pre',
  load: async (id) => (SUFFIX.test(id) ? `export default ${JSON.stringify(await scriptOf(id))};` : undefined),
};

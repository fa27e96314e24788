import { dirname } from 'node:path';

/** A local Nx plugin. It gives every workspace the same cached targets, so that `nx affected` runs few of them. */
export const createNodesV2 = [
  '{apps,packages,packages/addons,tools}/*/package.json',
  (files) => files.map((file) => [file, { projects: { [dirname(file)]: { targets: targetsOf(dirname(file)) } } }]),
];

function targetsOf(root) {
  const target = (command, ...shared) => ({
    command,
    cache: true,
    inputs: ['default', '^default', ...['package-lock.json', ...shared].map((path) => `{workspaceRoot}/${path}`)],
  });
  const readByTests = ['vitest.config.ts', 'tools/*.js', 'examples/**/*', 'manifests/**/*', 'docs/**/*', '*.md'];
  return {
    lint: target(`eslint ${root}`, 'eslint.config.js', 'tools/no-import-cycles.js', 'tsconfig.*.json'),
    typecheck: target(`node node_modules/@typescript/native/bin/tsc -b ${root}`, 'tsconfig.base.json'),
    test: target(`vitest run --passWithNoTests ${root}/`, ...readByTests),
  };
}

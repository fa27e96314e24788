import js from '@eslint/js';
import nx from '@nx/eslint-plugin';
import { defineConfig } from 'eslint/config';
import reactHooks from 'eslint-plugin-react-hooks';
import typescript from 'typescript-eslint';
import { noImportCycles } from './tools/no-import-cycles.js';

const tests = ['**/*.test.ts', '**/testing/**'];

/** Each layer may import the ones before it. */
const layers = [
  'model',
  'base',
  'client',
  'stage',
  'hooks',
  'addon',
  'pipeline',
  'kind',
  'commands',
  'convert',
  'jobs',
  'pulls',
  'service',
  'cli',
].map((name) => `layer:${name}`);

const manifestsAsText = String.raw`^(\.\./)+manifests/.+\?raw$`;

function boundaries(alsoAllowed) {
  const depConstraints = [
    ...layers.map((sourceTag, index) => ({
      sourceTag,
      onlyDependOnLibsWithTags: [...layers.slice(0, index), ...alsoAllowed],
    })),
    { sourceTag: 'layer:tool', onlyDependOnLibsWithTags: ['layer:tool', ...layers] },
  ];
  return { '@nx/enforce-module-boundaries': ['error', { depConstraints, allow: [manifestsAsText] }] };
}

export default defineConfig(
  { ignores: ['**/dist', '.cache', '.nx'] },
  js.configs.recommended,
  { plugins: { '@nx': nx }, rules: boundaries([]) },
  {
    files: ['**/*.js'],
    languageOptions: { globals: { process: 'readonly', console: 'readonly', URL: 'readonly' } },
  },
  {
    files: ['**/src/**/*.{ts,tsx}'],
    ignores: tests,
    extends: [typescript.configs.strictTypeChecked],
    plugins: { tenantry: { rules: { 'no-import-cycles': noImportCycles } } },
    // A program for each package would check the packages below it again.
    languageOptions: {
      parserOptions: {
        project: ['tsconfig.lint.json', 'apps/web/tsconfig.json'],
        tsconfigRootDir: import.meta.dirname,
      },
    },
    rules: {
      'tenantry/no-import-cycles': 'error',
      'no-restricted-syntax': [
        'error',
        {
          selector: "ImportDeclaration[source.value='zod'] > ImportSpecifier[imported.name='z']",
          message: 'Write `import * as z`, or the bundle holds all of zod, with every locale.',
        },
        {
          selector:
            "CallExpression[callee.property.name='addEventListener'][arguments.0.value='abort'][arguments.length=2]",
          message:
            'Pass `{ once: true }`. Node keeps a signal of `AbortSignal.any` while it has a listener, even after the abort.',
        },
      ],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      // It is slow, and we have unions in place of enums.
      '@typescript-eslint/no-unsafe-enum-assignment': 'off',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
    },
  },
  { files: ['apps/web/src/**/*.{ts,tsx}'], extends: [reactHooks.configs['recommended-latest']] },
  {
    files: ['packages/model/src/**/*.ts'],
    ignores: tests,
    rules: {
      'no-restricted-imports': [
        'error',
        { patterns: [{ regex: '^node:(?!crypto$|path$)', message: 'model does no I/O.' }] },
      ],
    },
  },
  {
    files: [...tests, '*.ts', 'tools/*.ts'],
    extends: [typescript.configs.recommended],
    rules: boundaries(['layer:tool']),
  },
);

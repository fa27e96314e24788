import { defineConfig } from 'vitest/config';
import { bundledImportsForVitest } from './tools/bundled-imports.js';

const timeouts = { testTimeout: 120_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    maxWorkers: 2,
    globalSetup: 'tools/toolchain/src/global-setup.ts',
    projects: [
      {
        plugins: [bundledImportsForVitest],
        test: {
          ...timeouts,
          name: 'packages',
          include: ['{packages,apps,tools}/*/src/**/*.test.ts', 'tools/*.test.ts'],
          exclude: ['tools/e2e/**'],
        },
      },
      { test: { ...timeouts, name: 'e2e', include: ['tools/e2e/src/**/*.test.ts'], globalSetup: 'tools/bundle.js' } },
    ],
  },
});

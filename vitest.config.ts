import { defineConfig } from 'vitest/config';
import { bundledImportsForVitest } from './tools/bundled-imports.js';

const common = {
  // Files share a process, which spares loading the packages and starting a cluster for each. So a test undoes its stubs.
  isolate: false,
  // The workers fill the cores, so a Go program's other threads would only spin and wake each other.
  env: { SANDBOX_REUSE: '1', GOMAXPROCS: '1', GOGC: '400' },
  execArgv: ['--max-semi-space-size=64'],
  // Only a hang should reach these, however busy the machine is.
  testTimeout: 120_000,
  hookTimeout: 120_000,
};

export default defineConfig({
  test: {
    // On two cores, two more fill the time that the others spend waiting for servers.
    maxWorkers: 4,
    globalSetup: ['tools/toolchain/src/global-setup.ts', 'tools/timer-slack.js'],
    projects: [
      {
        plugins: [bundledImportsForVitest],
        test: {
          ...common,
          name: 'packages',
          include: ['{packages,packages/addons,apps,tools}/*/src/**/*.test.ts', 'tools/*.test.ts'],
          exclude: ['tools/e2e/**'],
        },
      },
      {
        test: {
          ...common,
          testTimeout: 300_000,
          name: 'e2e',
          include: ['tools/e2e/src/**/*.test.ts'],
          globalSetup: 'tools/bundle.js',
        },
      },
    ],
  },
});

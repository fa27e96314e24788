import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

class ImageFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ moduleId }: TestSpecification) => (moduleId.endsWith('/image.test.ts') ? 0 : 1);
    return files.toSorted((left, right) => rank(left) - rank(right));
  }
}

/** For `npm run test:node`, which starts the node that these tests need. */
export default defineConfig({
  test: {
    include: ['tools/e2e/node/**/*.test.ts'],
    globalSetup: 'tools/bundle.js',
    // The image's file takes longest. The others take turns beside it, on the core that its build leaves idle.
    maxWorkers: 2,
    sequence: { sequencer: ImageFirst },
    // Only a hang should reach these, however busy the machine is.
    testTimeout: 600_000,
    hookTimeout: 900_000,
  },
});

import { reportFailure } from './failure.ts';
import { dropEmptyVariables } from './options.ts';
import { tolerateClosedPipes } from './output.ts';
import { createProgram } from './program.ts';

tolerateClosedPipes();
dropEmptyVariables(process.env);
createProgram()
  .parseAsync()
  .catch((error: unknown) => {
    process.exitCode = reportFailure(error);
  });

import { setFlagsFromString } from 'node:v8';
import { reportFailure } from './failure.ts';
import { dropEmptyVariables } from './options.ts';
import { tolerateClosedPipes } from './output.ts';
import { createProgram } from './program.ts';

// undici parses HTTP in WebAssembly. V8 would optimise that after a few replies, which takes longer than most commands
// spend in it. With this budget, only a busy service gets that far.
setFlagsFromString('--wasm-tiering-budget=2000000000');
tolerateClosedPipes();
dropEmptyVariables(process.env);
createProgram()
  .parseAsync()
  .catch((error: unknown) => {
    process.exitCode = reportFailure(error);
  });

import { access, constants, stat } from 'node:fs/promises';
import { delimiter, resolve } from 'node:path';
import { LIMITS } from '@tenantry/model';
import { GO_MEMORY, TOO_MUCH_MEMORY, TOO_MUCH_OUTPUT, withinMemory } from './process-limits.ts';

export interface Invocation {
  /** An absolute path, as the program gets no PATH and so can start no other. */
  program: string;
  args: readonly string[];
  /** Its whole environment. */
  env: Readonly<Record<string, string>>;
  cwd: string;
  input: string;
}

export type Exit =
  | { status: 'done'; output: string }
  /** `error` is the program's own text, which may quote secret values. */
  | { status: 'refused'; code?: number; error: string }
  | { status: 'failed'; cause: string };

/** Finds helper programs, and runs them with a time-out and a cap on their output and memory. */
export class Programs {
  readonly #closing = new AbortController();

  constructor(
    private readonly path: string | undefined,
    private readonly timeoutMs: number,
  ) {}

  async find(name: string): Promise<string | undefined> {
    for (const directory of (this.path ?? '').split(delimiter).filter(Boolean)) {
      const candidate = resolve(directory, name);
      if (await isProgram(candidate)) return candidate;
    }
    return undefined;
  }

  async run({ program, args, env, cwd, input }: Invocation): Promise<Exit> {
    const { execa } = await import('execa');
    const running = execa(program, args, {
      input,
      cwd,
      env: { ...env, ...GO_MEMORY },
      extendEnv: false,
      reject: false,
      stripFinalNewline: false,
      timeout: this.timeoutMs,
      killSignal: 'SIGKILL',
      maxBuffer: LIMITS.renderOutputBytes,
      cancelSignal: this.#closing.signal,
    });
    const result = await withinMemory(running);
    if (!result) return { status: 'refused', error: TOO_MUCH_MEMORY };
    if (!result.failed) return { status: 'done', output: result.stdout };
    if (result.isMaxBuffer) return { status: 'refused', error: TOO_MUCH_OUTPUT };
    if (result.timedOut) return { status: 'failed', cause: `did not finish in ${this.timeoutMs / 1000}s` };
    if (result.exitCode !== undefined) return { status: 'refused', code: result.exitCode, error: result.stderr };
    return { status: 'failed', cause: `stopped unexpectedly (${result.signal ?? result.code ?? 'no exit code'})` };
  }

  /** Ends the processes that are running, and starts no more. */
  close(): void {
    this.#closing.abort();
  }
}

async function isProgram(path: string): Promise<boolean> {
  try {
    await access(path, constants.X_OK);
    return (await stat(path)).isFile();
  } catch {
    return false;
  }
}

"""Imports what every run needs, and then forks a supervisor for each run. See src/warm.ts.

This process is outside the sandbox. It takes orders from its standard input alone, and all that it learns of a run is
the name of a directory: the fork reads the job. It ends when its input does.
"""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import json
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

import supervise
import warm_compile
import warm_modules
import warm_yaml
from warm_interpreter import Interpreter, close_files, fork, reap

# File descriptors 0 to 3 of a supervisor, and then its exit code.
PIPES = ("input", "stdout", "stderr", "events", "code")


def start_playbook(interpreter: Interpreter, job: supervise.Job, confine: supervise.Confine) -> int:
    program, *argv = job["command"]
    if program != sys.executable or not interpreter.suits(job["env"]):
        return supervise.start_program(job, confine)

    def prepare() -> None:
        warm_compile.keep_in(job["env"]["TMPDIR"])
        warm_yaml.install()
        warm_modules.install(interpreter)
        warm_compile.shorten_import_search()

    def run() -> NoReturn:
        if confine:
            confine()
        os.dup2(os.open(os.devnull, os.O_RDWR), 0)
        close_files(keep=range(PIPES.index("code")))
        os.chdir(job["cwd"])
        interpreter.run(argv, job["env"], prepare)

    return fork(run)


def supervise_run(interpreter: Interpreter, pipes: list[int]) -> NoReturn:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.setsid()
    for number, pipe in enumerate(pipes):
        os.set_blocking(pipe, True)
        os.dup2(pipe, number)
    close_files(keep=range(len(PIPES)))
    code = PIPES.index("code")
    os.set_inheritable(code, False)
    os.write(code, b"%d" % supervise.main(functools.partial(start_playbook, interpreter)))
    os._exit(0)


def obey(interpreter: Interpreter, order: str, directory: str) -> None:
    paths = [os.path.join(directory, name) for name in PIPES]
    if order == "make-pipes":
        for path in paths:
            os.mkfifo(path, 0o600)
        return
    # Tenantry has opened the other ends by now. If it has gone since, nothing here waits for it.
    pipes: list[int] = []
    try:
        for path in paths:
            pipes.append(os.open(path, (os.O_WRONLY if pipes else os.O_RDONLY) | os.O_NONBLOCK))
        fork(lambda: supervise_run(interpreter, pipes))
    finally:
        for pipe in pipes:
            os.close(pipe)


def read_ahead() -> None:
    spec = importlib.util.find_spec("ansible")
    if spec and spec.origin:
        warm_compile.precompile(Path(spec.origin).parent)
        warm_yaml.preparse(Path(spec.origin).parent)


def main() -> None:
    interpreter = Interpreter(json.loads(sys.argv[1]), read_ahead)
    signal.signal(signal.SIGCHLD, lambda *_: reap())
    # Not through sys.stdin and sys.stdout, whose buffers the forks inherit.
    with open(0, "rb", buffering=0, closefd=False) as orders, contextlib.suppress(BrokenPipeError):
        for line in orders:
            is_done = False
            # The directory of a run that was cancelled meanwhile is gone.
            with contextlib.suppress(OSError):
                obey(interpreter, *json.loads(line))
                is_done = True
            os.write(1, bytes([is_done]))
    os._exit(0)


if __name__ == "__main__":
    main()

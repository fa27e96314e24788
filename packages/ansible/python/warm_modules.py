"""Runs a local task's module in a fork, where Ansible would start Python.

Each run has a server of its own, which is forked inside the run's sandbox before Ansible is imported. So a module
starts from a clean interpreter, and not from a worker's. The server has no address: the workers inherit a socket.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import json
import os
import re
import selectors
import shlex
import signal
import socket
import sys
from typing import Any, NoReturn

from warm_interpreter import Interpreter, close_files, fork, reap

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.ASCII | re.DOTALL)
MODULE_FILE = re.compile(r"/.*/AnsiballZ_[\w.]+\.py")
WRAPPER_MARK = b"_ANSIBALLZ_WRAPPER = True"


def install(interpreter: Interpreter) -> None:
    server, servers_end = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    fork(lambda: serve(interpreter, servers_end))
    servers_end.close()

    # The CLI comes first, as it sets Ansible up. The built-in plugin is changed in place, so that one of the user's own
    # with its name still takes precedence.
    importlib.import_module("ansible.cli.playbook")
    local = importlib.import_module("ansible.plugins.connection.local").Connection
    exec_command = local.exec_command

    @functools.wraps(exec_command)
    def exec_in_fork(connection: Any, cmd: Any, in_data: bytes | None = None, sudoable: bool = True) -> Any:
        parsed = parse(cmd) if isinstance(cmd, str) and connection.cwd else None
        if parsed and (parsed[1] or WRAPPER_MARK in (in_data or b"")):
            cwd = os.path.realpath(os.fsdecode(connection.cwd))
            env = {**os.environ, "PWD": cwd, **parsed[0]}
            if interpreter.suits(env) and os.path.isdir(cwd):
                umask = os.umask(0o77)
                os.umask(umask)
                result = call(server, {"argv": parsed[1], "env": env, "cwd": cwd, "umask": umask}, in_data or b"")
                if result:
                    return result
        return exec_command(connection, cmd, in_data=in_data, sudoable=sudoable)

    local.exec_command = exec_in_fork


def parse(command: str) -> tuple[dict[str, str], list[str]] | None:
    """The variables and arguments, if the command does nothing but start our own Python for a module.

    So `become`, `async`, another interpreter and another shell all go the usual way.
    """
    try:
        shell, flag, line = shlex.split(command)
        line = line.removesuffix(" && sleep 0")
        words = shlex.split(line)
    except ValueError:
        return None
    variables = []
    while words and (assignment := ASSIGNMENT.fullmatch(words[0])):
        variables.append((assignment[1], assignment[2]))
        words.pop(0)
    # Quoting it again shows that the shell would have expanded nothing.
    quoted = [*(f"{name}={shlex.quote(value)}" for name, value in variables), shlex.join(words)]
    if (shell, flag, line, words[:1]) != ("/bin/sh", "-c", " ".join(quoted), [sys.executable]) or "\0" in line:
        return None
    is_module = len(words) == 1 or (len(words) == 2 and MODULE_FILE.fullmatch(words[1]))
    return (dict(variables), words[1:]) if is_module else None


def call(server: socket.socket, request: object, script: bytes) -> tuple[int, bytes, bytes] | None:
    """The exit code, stdout and stderr. None if the server has gone, and so nothing was started."""
    with contextlib.ExitStack() as files:
        (stdin, to_stdin), *outputs = [
            (files.enter_context(open(read, "rb", 0)), files.enter_context(open(write, "wb")))
            for read, write in (os.pipe() for _ in range(4))
        ]
        theirs = [stdin, *(write for _, write in outputs)]
        try:
            socket.send_fds(server, [b"."], [file.fileno() for file in theirs])
        except OSError:
            return None
        for file in theirs:
            file.close()
        with contextlib.suppress(BrokenPipeError), to_stdin:
            to_stdin.write(json.dumps(request).encode() + b"\n" + script)
        stdout, stderr, code = read_all([read.fileno() for read, _ in outputs])
    return int(code or 1), stdout, stderr


def read_all(pipes: list[int]) -> list[bytes]:
    read = {pipe: bytearray() for pipe in pipes}
    with selectors.DefaultSelector() as selector:
        for pipe in pipes:
            selector.register(pipe, selectors.EVENT_READ)
        while selector.get_map():
            for key, _ in selector.select():
                chunk = os.read(key.fd, 1 << 16)
                read[key.fd] += chunk
                if not chunk:
                    selector.unregister(key.fd)
    return [bytes(data) for data in read.values()]


def serve(interpreter: Interpreter, workers: socket.socket) -> NoReturn:
    close_files(keep=(0, 1, 2, workers.fileno()))
    code_pipes: dict[int, int] = {}

    def report(*_: object) -> None:
        for pid, status in reap():
            code = os.waitstatus_to_exitcode(status)
            with contextlib.suppress(BrokenPipeError), open(code_pipes.pop(pid), "wb") as pipe:
                pipe.write(b"%d" % (code if code >= 0 else 128 - code))

    signal.signal(signal.SIGCHLD, report)
    while pipes := socket.recv_fds(workers, 1, 4)[1]:
        *stdio, code_pipe = pipes
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
        code_pipes[fork(functools.partial(run_module, interpreter, workers, stdio))] = code_pipe
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
        for pipe in stdio:
            os.close(pipe)
    os._exit(0)


def run_module(interpreter: Interpreter, workers: socket.socket, stdio: list[int]) -> NoReturn:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
    workers.close()
    for number, pipe in enumerate(stdio):
        os.dup2(pipe, number)
    close_files(keep=range(len(stdio)))
    # Unbuffered, as the script follows.
    with open(0, "rb", buffering=0, closefd=False) as stdin:
        request = json.loads(stdin.readline())
    os.chdir(request["cwd"])
    os.umask(request["umask"])
    interpreter.run(request["argv"], request["env"])

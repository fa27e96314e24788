"""An interpreter with libraries imported, whose forks behave as a Python that has just started.

Ansible itself is not among the libraries: it fixes its configuration as it is imported.
"""

from __future__ import annotations

import atexit
import contextlib
import gc
import importlib
import multiprocessing
import os
import re
import sys
import tempfile
import threading
import time
import traceback
import types
from collections.abc import Callable, Container, Iterator, Mapping
from typing import Any, NoReturn

LIBRARIES = """
    argparse cmd concurrent.futures configparser ctypes.util curses decimal email.mime.application email.mime.multipart
    email.policy encodings.cp437 fcntl getpass glob grp gzip importlib.metadata importlib.resources logging.handlers
    multiprocessing.popen_fork multiprocessing.queues multiprocessing.synchronize netrc pkgutil platform pty pwd runpy
    secrets shlex syslog tarfile tomllib unittest.mock uuid xml.dom.minidom xml.etree.ElementTree zipfile
    cryptography.hazmat.primitives.ciphers cryptography.hazmat.primitives.hmac cryptography.hazmat.primitives.kdf.pbkdf2
    cryptography.hazmat.primitives.padding jinja2 jinja2.nativetypes jinja2.sandbox jmespath jsonpatch kubernetes
    kubernetes.dynamic packaging.specifiers typing_extensions yaml
""".split()  # noqa: SIM905

# What Python, the loader and C libraries read once.
READ_AT_START = re.compile(r"PYTHON|LD_|LC_|LANG|LOCPATH|GCONV_|GLIBC_|MALLOC_|OPENSSL_|RES_OPTIONS|LOCALDOMAIN")


def fork(work: Callable[[], NoReturn]) -> int:
    pid = os.fork()
    if pid:
        return pid
    try:
        work()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def close_files(keep: Container[int]) -> None:
    for number in map(int, os.listdir("/proc/self/fd")):
        if number not in keep:
            with contextlib.suppress(OSError):
                os.close(number)


def reap() -> list[tuple[int, int]]:
    """The id and the status of each child that has ended."""
    ended = []
    with contextlib.suppress(ChildProcessError):
        while (child := os.waitpid(-1, os.WNOHANG))[0]:
            ended.append(child)
    return ended


@contextlib.contextmanager
def variables_read() -> Iterator[set[str]]:
    names: set[str] = set()
    environ: Any = type(os.environ)
    get = environ.__getitem__

    def note(variables: object, name: str | bytes) -> object:
        names.add(os.fsdecode(name))
        return get(variables, name)

    environ.__getitem__ = note
    try:
        yield names
    finally:
        environ.__getitem__ = get


class Interpreter:
    def __init__(self, started_with: Mapping[str, str], prepare: Callable[[], None]) -> None:
        own = sys.path.pop(0)
        for name, module in list(sys.modules.items()):
            if name != "__main__" and os.path.dirname(getattr(module, "__file__", None) or "") == own:
                del sys.modules[name]
        self._started_with = started_with
        # Python sets LC_CTYPE for itself in the C locale.
        self._added = {
            name: os.environ[name] for name in ["LC_CTYPE"] if os.environ.get(name) != started_with.get(name)
        }
        with variables_read() as self._read_at_import:
            for name in LIBRARIES:
                # A run that needs a missing or broken one gets the error when it imports that.
                with contextlib.suppress(Exception):
                    importlib.import_module(name)
        # These two differ in every run, so `_enter` corrects what the libraries have made of them.
        self._read_at_import -= {"HOME", "KUBECONFIG"}
        self._paths_in_home = [
            (vars(module), name, value.removeprefix(os.environ["HOME"]))
            for module in list(sys.modules.values())
            for name, value in getattr(module, "__dict__", {}).items()
            if type(value) is str and value.startswith(os.environ["HOME"])
        ]
        prepare()
        self._path = list(sys.path)
        self._modules = set(sys.modules)
        # The collector would otherwise touch, and so copy, every page in every fork.
        gc.collect()
        gc.freeze()

    def suits(self, env: Mapping[str, str]) -> bool:
        """Whether a Python that started with these variables would have come to the same state."""
        names = self._read_at_import | set(filter(READ_AT_START.match, [*env, *self._started_with]))
        if any(env.get(name) not in (self._started_with.get(name), self._added.get(name, ())) for name in names):
            return False
        user_base = env.get("PYTHONUSERBASE")
        return bool(user_base) or not os.path.exists(os.path.join(env.get("HOME", ""), ".local", "lib"))

    def run(self, argv: list[str], env: Mapping[str, str], prepare: Callable[[], None] | None = None) -> NoReturn:
        """Does in this fork what `python ARGV` does. With no arguments, the script is the standard input."""
        self._enter(argv, env)
        main = sys.modules["__main__"] = types.ModuleType("__main__")
        main.__file__ = argv[0] if argv else "<stdin>"
        code: object = 0
        try:
            with open(argv[0] if argv else 0, "rb", closefd=bool(argv)) as script:
                source = script.read()
            if prepare:
                prepare()
            exec(compile(source, main.__file__, "exec", dont_inherit=True), vars(main))
        except SystemExit as error:
            code = error.code or 0
        except BaseException as error:
            # Without this function's frame.
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            sys.excepthook(type(error), error, error.__traceback__)
            code = 1
        if not isinstance(code, int):
            print(code, file=sys.stderr)
        del main
        self._exit(code if isinstance(code, int) else 1)

    def _enter(self, argv: list[str], env: Mapping[str, str]) -> None:
        os.environ.clear()
        os.environ.update({**env, **self._added})
        time.tzset()
        sys.argv = argv[:] or [""]
        sys.path = [os.path.dirname(argv[0]) if argv else "", *self._path]
        sys.dont_write_bytecode = bool(env.get("PYTHONDONTWRITEBYTECODE"))
        tempfile.tempdir = None
        # `random` and OpenSSL seed themselves again after a fork.
        process: Any = multiprocessing.current_process()
        process.authkey = os.urandom(32)
        for variables, name, rest in self._paths_in_home:
            variables[name] = os.path.expanduser("~") + rest
        for name in ("kubernetes.config", "kubernetes.config.kube_config"):
            if name in sys.modules:
                vars(sys.modules[name])["KUBE_CONFIG_DEFAULT_LOCATION"] = env.get("KUBECONFIG", "~/.kube/config")

    def _exit(self, code: int) -> NoReturn:
        """As Python ends, but without taking the libraries apart, which costs more than most modules do."""
        vars(threading)["_shutdown"]()
        atexit._run_exitfuncs()
        # This closes the files that the script has left open.
        for name in {"__main__", *sys.modules.keys() - self._modules}:
            del sys.modules[name]
        gc.collect()
        for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
            with contextlib.suppress(OSError, ValueError):
                if stream:
                    stream.flush()
        os._exit(code & 0xFF)

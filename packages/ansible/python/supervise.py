"""Runs a program in its sandbox, and kills all that it started once it ends or our input closes.

The first line of input says what to run: see src/process.ts. This process stays outside the sandbox.

Killing a process group is not enough: each of Ansible's workers starts a session of its own.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, Optional

import landlock

PR_SET_CHILD_SUBREAPER = 36
NOT_FOUND = 127

Job = dict[str, Any]
Confine = Optional[Callable[[], None]]


def parents() -> Iterator[tuple[int, int]]:
    """The id of each process, with its parent's."""
    if sys.platform == "linux":
        for name in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as stat:
                yield int(name), int(stat.read().rpartition(b")")[2].split()[1])
    else:
        with subprocess.Popen(["/bin/ps", "-A", "-o", "pid=", "-o", "ppid="], stdout=subprocess.PIPE) as ps:
            rows = [line.split() for line in ps.communicate()[0].splitlines()]
        yield from ((int(pid), int(parent)) for pid, parent in rows if int(pid) != ps.pid)


def kill_descendants() -> bool:
    """Tells whether there were any."""
    children: dict[int, list[int]] = {}
    for pid, parent in parents():
        children.setdefault(parent, []).append(pid)
    family = [os.getpid()]
    for pid in family:
        family.extend(children.pop(pid, []))
    for pid in family[1:]:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(pid, signal.SIGKILL)
    return len(family) > 1


def kill_when_input_closes() -> None:
    with contextlib.suppress(OSError):
        os.read(0, 1)
    kill_descendants()


def clear_up() -> None:
    # What runs as another user through `become` cannot be killed, so the rounds are limited.
    for _ in range(100):
        if not kill_descendants():
            return
        time.sleep(0.01)
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


def start_program(job: Job, confine: Confine) -> int:
    child = subprocess.Popen(
        job["command"],
        cwd=job["cwd"],
        env=job["env"],
        stdin=subprocess.DEVNULL,
        close_fds=False,
        preexec_fn=confine,
    )
    # Otherwise `subprocess` would wait for it too.
    child.returncode = 0
    return child.pid


def main(start: Callable[[Job, Confine], int] = start_program) -> int:
    job = json.loads(sys.stdin.buffer.readline())
    if sys.platform == "linux":
        # Orphans become our children, so that a daemon can be found too.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    os.nice(10)
    sandbox = job.get("sandbox")
    confine = functools.partial(landlock.restrict_self, landlock.create_ruleset(**sandbox)) if sandbox else None
    try:
        child = start(job, confine)
    except FileNotFoundError:
        return NOT_FOUND
    signal.signal(signal.SIGTERM, lambda *_: kill_descendants())
    threading.Thread(target=kill_when_input_closes, daemon=True).start()
    pid, status = os.wait()
    while pid != child:
        pid, status = os.wait()
    clear_up()
    code = os.waitstatus_to_exitcode(status)
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    sys.exit(main())

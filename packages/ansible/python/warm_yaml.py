"""Parses Ansible's own large YAML files once. They would take a third of each run's start."""

from __future__ import annotations

import contextlib
import functools
import pickle
from pathlib import Path
from typing import Any

import yaml

# Ansible's versions differ in the loader that they use.
FILES = {"config/ansible_builtin_runtime.yml": ["CSafeLoader", "CBaseLoader"], "config/base.yml": ["CSafeLoader"]}

# By content, and by path. Pickled, so that each caller gets a copy.
parsed: dict[tuple[bytes | str, object], bytes] = {}


def preparse(ansible: Path) -> None:
    for name, loaders in FILES.items():
        # Without libyaml there are no such loaders.
        with contextlib.suppress(OSError, AttributeError):
            content = (ansible / name).read_bytes()
            for loader in (getattr(yaml, each) for each in loaders):
                parsed[content, loader] = parsed[str(ansible / name), loader] = pickle.dumps(yaml.load(content, loader))


def install() -> None:
    load = yaml.load

    @functools.wraps(load)
    def load_known(stream: Any, Loader: Any) -> Any:
        known = parsed.get((stream if type(stream) is bytes else str(getattr(stream, "name", "")), Loader))
        return pickle.loads(known) if known else load(stream, Loader)

    yaml.load = load_known

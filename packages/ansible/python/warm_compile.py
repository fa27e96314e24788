"""Remembers what `compile` makes of a source text.

Ansible ships a module's libraries as source, and loads collections without bytecode, so each task compiles them all
again. The key is the whole text: a vendored or changed file is never taken for the installed one.
"""

from __future__ import annotations
import __future__

import _imp
import ast
import builtins
import contextlib
import hashlib
import importlib
import marshal
import os
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from types import CodeType
from typing import Any

FUTURE_ANNOTATIONS = __future__.annotations.compiler_flag
COLLECTION = "ansible_collections/kubernetes/core/plugins"

really_compile = builtins.compile
# Filled before any run, from the installation alone.
installed_code: dict[bytes, CodeType] = {}
installed_imports: dict[bytes, ast.Module] = {}


def precompile(ansible: Path) -> None:
    libraries = [*(ansible / "module_utils").rglob("*.py"), *(ansible.parent / COLLECTION).glob("module_utils/**/*.py")]
    plugins = (ansible.parent / COLLECTION).glob("[am]*/k8s*.py")
    for path in {*libraries, *plugins}:
        if "facts" in path.parts:
            continue
        with contextlib.suppress(OSError, SyntaxError, ValueError), warnings.catch_warnings():
            # A run must see the warnings, so it compiles such a file itself.
            warnings.simplefilter("error")
            source = path.read_bytes()
            installed_code[source] = really_compile(source, str(path), "exec", dont_inherit=True)
            if path in libraries:
                installed_imports[source] = imports_of(ast.parse(source))


def imports_of(tree: ast.Module) -> ast.Module:
    """Only the imports. Those that are nested stay so, which to Ansible means that they are optional."""
    kinds = (ast.Import, ast.ImportFrom)

    def nested_in(node: ast.AST) -> list[ast.stmt]:
        blocks = [value for _, value in ast.iter_fields(node) if isinstance(value, list)]
        items = [item for block in blocks for item in block if isinstance(item, ast.AST)]
        return [found for item in items for found in ([item] if isinstance(item, kinds) else nested_in(item))]

    nested = [found for node in tree.body if not isinstance(node, kinds) for found in nested_in(node)]
    required = [node for node in tree.body if isinstance(node, kinds)]
    return ast.Module([*required, ast.If(ast.Constant(True), nested, [])], [])


def shorten_import_search() -> None:
    """To pack a module, Ansible parses each library only to find its imports."""
    common = importlib.import_module("ansible.executor.module_common")
    visited = {name for name in dir(getattr(common, "ModuleDepFinder", None)) if name.startswith("visit_")}
    # An Ansible that looks for more gets the whole tree.
    if visited - {"visit_Constant"} != {"visit_Import", "visit_ImportFrom"}:
        return

    def parse(source: Any, filename: Any, mode: str, flags: int = 0, **options: Any) -> Any:
        is_known = flags == ast.PyCF_ONLY_AST and isinstance(source, bytes) and source in installed_imports
        return installed_imports[source] if is_known else really_compile(source, filename, mode, flags, **options)

    vars(common)["compile"] = parse


def keep_in(temp: str) -> None:
    """From now on. What is not installed is kept for the later tasks of this run, among its own files."""
    directory = tempfile.mkdtemp(prefix="bytecode-", dir=temp)

    def remembering(
        source: Any,
        filename: Any,
        mode: str,
        flags: int = 0,
        dont_inherit: bool = False,
        optimize: int = -1,
        **rest: Any,
    ) -> Any:
        if not dont_inherit:
            flags |= sys._getframe(1).f_code.co_flags & FUTURE_ANNOTATIONS

        def make() -> Any:
            return really_compile(source, filename, mode, flags, True, optimize, **rest)

        is_file = type(source) is bytes and isinstance(filename, str) and filename.endswith(".py")
        # A module's wrapper holds its arguments, and is used once.
        if not is_file or (mode, flags, optimize) != ("exec", 0, -1) or "AnsiballZ_" in filename:
            return make()
        code = installed_code.get(source) or kept(os.path.join(directory, hashlib.sha256(source).hexdigest()), make)
        # As Python does for bytecode that has moved, so that tracebacks name the file that was asked for.
        vars(_imp)["_fix_co_filename"](code, filename)
        return code

    vars(builtins)["compile"] = remembering


def kept(path: str, make: Callable[[], CodeType]) -> CodeType:
    with contextlib.suppress(OSError, EOFError, ValueError), open(path, "rb") as file:
        found: CodeType = marshal.loads(file.read())
        return found
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        code = make()
    if said:
        return make()
    with contextlib.suppress(OSError):
        draft = Path(f"{path}.{os.getpid()}")
        draft.write_bytes(marshal.dumps(code))
        draft.rename(path)
    return code

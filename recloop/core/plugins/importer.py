"""Runs a plug-in file as a module that can import the files beside it.

Each file's module is named after its path and after the code that it can reach. So an edit takes effect at once,
and two folders can each have a `helpers.py`, neither of which `sys.path` would allow.
"""

import builtins
import hashlib
import json
import linecache
import sys
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from functools import partial
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from recloop.core.errors import InputError
from recloop.core.plugins.import_scan import (
    PACKAGE_FILE,
    Import,
    files_of,
    imports_in,
    is_installed,
    is_stdlib_or_recloop,
    read_file,
)

MODULE_PREFIX = "recloop_plugin_"

Sources = Mapping[str, str]
"""The code of some files, by their paths."""

job_files: ContextVar[Sources | None] = ContextVar("job_files", default=None)
"""Files that a job has brought with it: a worker may not have them, and the user may edit them."""


def run_file(path: str, root: str | None = None) -> ModuleType:
    """`root` is the folder of its neighbours, which is its own unless it is in a package there."""
    of_job = job_files.get() or {}
    folder = Path(root) if root else Path(path).parent
    return _module(path, folder, of_job if path in of_job else _reachable(path, folder, None))


def sources_of(module: ModuleType) -> Sources:
    """The code that a plug-in's module ran, with that of the neighbours it can import."""
    return module.__plugin_sources__


def _reachable(path: str, root: Path, known: Sources | None) -> Sources:
    """A file and the neighbours that it imports, directly or not, from `known` or else from the disk."""
    read = read_file if known is None else partial(_look_up, known)
    if known is None and not Path(path).is_file():
        raise FileNotFoundError("there is no such file")
    sources = {path: (read_file(Path(path)) or "") if known is None else known.get(path, "")}
    waiting = [path]
    while waiting:
        importer = waiting.pop()
        for wanted in imports_in(sources[importer]):
            files = list(files_of(wanted.name, wanted.start(root, Path(importer)), read))
            if files and (
                wanted.level or known is not None or not (is_stdlib_or_recloop(wanted.top) or is_installed(wanted.top))
            ):
                for file in (file for file in files if str(file) not in sources):
                    sources[str(file)] = read(file) or ""
                    waiting.append(str(file))
    return sources


def _look_up(sources: Sources, path: Path) -> str | None:
    return sources.get(str(path))


def _module(path: str, root: Path, known: Sources) -> ModuleType:
    sources = _reachable(path, root, known)
    code = hashlib.sha256(json.dumps(sorted(sources.items())).encode()).hexdigest()[:16]
    name = f"{MODULE_PREFIX}{code}_{json.dumps([path, str(root)]).encode().hex()}"
    source = sources[path]
    # Tracebacks and `inspect` then show the code that ran, whatever is on disk.
    linecache.cache[path] = (len(source), None, source.splitlines(keepends=True), path)
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        own_builtins = vars(builtins) | {"__import__": _Importer(Path(path), root, sources)}
        vars(module).update(__file__=path, __builtins__=own_builtins, __plugin_sources__=sources)
        try:
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


class _Importer:
    """What an `import` statement does in one plug-in file."""

    def __init__(self, importer: Path, root: Path, sources: Sources) -> None:
        self._importer = importer
        self._root = root
        self._sources = sources

    def __call__(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] | None = (), level: int = 0
    ) -> ModuleType:
        wanted = Import(name, level)
        start = wanted.start(self._root, self._importer)
        files = self._files(name, start) if name else [start / PACKAGE_FILE]
        if not level and (not files or is_stdlib_or_recloop(wanted.top) or self._is_ordinary(wanted.top, files[0])):
            return builtins.__import__(name, globals, locals, fromlist or (), level)
        parts = name.split(".")
        if len(files) < len(parts):
            raise ModuleNotFoundError(f"No module named {'.' * level + name!r}")
        modules = [self._load(files[0])]
        for part, file in zip(parts[1:], files[1:], strict=True):
            modules.append(self._attach(modules[-1], part, file))
        for part in (fromlist or ()) if files[-1].name == PACKAGE_FILE else ():
            for file in self._files(part, files[-1].parent):
                self._attach(modules[-1], part, file)
        if fromlist == [] and getattr(sys.modules.get(name), "__name__", MODULE_PREFIX).startswith(MODULE_PREFIX):
            sys.modules[name] = modules[-1]  # `pickle.load` asks in this way, and then looks there
        return modules[-1] if fromlist else modules[0]

    def _files(self, name: str, start: Path) -> list[Path]:
        return list(files_of(name, start, partial(_look_up, self._sources)))

    def _is_ordinary(self, top: str, file: Path) -> bool:
        """Whether the name means an installed package, or this same file as the user's script has imported it."""
        imported = sys.modules.get(top)
        is_same_file = Path(getattr(imported, "__file__", None) or "").resolve() == file
        return (is_same_file and getattr(imported, "__name__", "") == top) or (
            file == self._importer and is_installed(top)
        )

    def _load(self, file: Path) -> ModuleType:
        return _module(str(file), self._root, self._sources)

    def _attach(self, package: ModuleType, name: str, file: Path) -> ModuleType:
        module = self._load(file)
        if isinstance(getattr(package, name, module), ModuleType):  # a function of that name stays
            setattr(package, name, module)
        return module


class _Finder:
    """Lets plain pickle restore a model in another process, from the path and the hash in a module's name."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader) if name.startswith(MODULE_PREFIX) else None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        path, root = json.loads(bytes.fromhex(spec.name.rpartition("_")[2]))
        if (module := run_file(path, root)).__name__ != spec.name:
            raise InputError(f"{path}, or a file that it imports, has changed since this object was made")
        return module

    def exec_module(self, module: ModuleType) -> None:
        """`create_module` has run it."""


sys.meta_path.append(_Finder())

"""The user's code and objects in a form that a job can carry to a worker with no disk in common."""

import hashlib
import io
import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle
from pydantic import BaseModel

from recloop.core.errors import InputError
from recloop.core.plugins.import_scan import (
    PACKAGE_FILE,
    Import,
    files_of,
    imports_in,
    installed_code,
    is_installed,
    is_stdlib_or_recloop,
    read_file,
    root_of,
)
from recloop.core.plugins.importer import MODULE_PREFIX, job_files, sources_of


@dataclass
class UserCode:
    """All the code that some plug-ins can reach."""

    files: dict[str, str] = field(default_factory=dict)
    """The source of each plug-in file and of its neighbours, by path."""
    modules: dict[str, tuple[Path, str]] = field(default_factory=dict)
    """The path and source of each of the user's modules that Python imports by name."""
    installed: set[str] = field(default_factory=set)
    """Packages that a worker must have for itself."""
    classes: dict[str, bytes | InputError] = field(default_factory=dict)
    """Each class from a notebook, a script or a function: pickled whole, or the reason why it cannot be."""

    def update(self, other: "UserCode") -> None:
        for name, members in vars(other).items():
            getattr(self, name).update(members)

    def add_module(self, name: str, *, even_if_installed: bool = False) -> None:
        """Add a module that has been imported, and whatever it imports."""
        if name.startswith(MODULE_PREFIX):
            sources = sources_of(sys.modules[name])
            self.files |= sources
            own_names = {part.removesuffix(".py") for path in sources for part in Path(path).parts}
            for wanted in (wanted for source in sources.values() for wanted in imports_in(source)):
                is_neighbour = wanted.top in own_names and not (root_of(wanted.top) and wanted.top in sys.modules)
                if not wanted.level and not is_neighbour:
                    self._follow(wanted.name)
        else:
            self._follow(name, Import(name).top if even_if_installed else None)

    def _follow(self, name: str, own_package: str | None = None) -> None:
        top = Import(name).top
        if is_stdlib_or_recloop(top) or top == "__main__" or not (root := root_of(top)):
            return
        if top != own_package and is_installed(top) and installed_code(top):
            self.installed.add(top)
            return
        for file in files_of(name, root, read_file):
            package = ".".join(file.parent.relative_to(root).parts)
            module = package if file.name == PACKAGE_FILE else f"{package}.{file.stem}".lstrip(".")
            if module not in self.modules:
                self.modules[module] = file, (source := _source_as_imported(module, file))
                for wanted in imports_in(source):
                    above = package.rsplit(".", wanted.level - 1)[0] + "." if wanted.level else ""
                    self._follow(above + wanted.name, own_package)

    def hashes(self) -> list[list[str]]:
        """A name and a hash for each file and package. It holds no folder's name, so a project can move."""
        sources = {Path(path).resolve(): source for path, source in self.files.items()}
        sources |= {path.resolve(): source for path, source in self.modules.values()}
        named = [(path.name, source) for path, source in sources.items()]
        named += [(top, installed_code(top)) for top in self.installed]
        return sorted([name, hashlib.sha256(text.encode()).hexdigest()] for name, text in named)


_first_seen: dict[str, tuple[ModuleSpec | None, str]] = {}


def _source_as_imported(name: str, file: Path) -> str:
    """Python runs a module once, so after an edit its file no longer says what a run would do."""
    source = read_file(file) or ""
    if module := sys.modules.get(name):
        if name not in _first_seen or _first_seen[name][0] is not module.__spec__:
            _first_seen[name] = module.__spec__, source
        elif _first_seen[name][1] != source:
            raise InputError(f"{file} has changed since Python imported it; reload it, or restart Python")
    return source


_CACHED_FUNCTION: Any = type(lru_cache(id))


def _is_nameless(function: Any) -> bool:
    """cloudpickle sends a cached function by its name, which another process cannot look up in these cases."""
    return function.__module__ == "__main__" or "<" in function.__qualname__


def _cached(function: FunctionType, options: dict[str, Any]) -> Any:
    return lru_cache(**options)(function)


def pickled(value: Any) -> tuple[bytes, UserCode]:
    """Code from a notebook or a script goes into the pickle. Any other is only named there, and so comes beside it."""
    modules = set[str]()

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, member: Any) -> Any:
            if isinstance(member, _CACHED_FUNCTION) and _is_nameless(member):
                return _cached, (member.__wrapped__, member.cache_parameters())
            recipe = super().reducer_override(member)
            if isinstance(member, ModuleType):
                modules.add(member.__name__)
            elif isinstance(member, type | FunctionType) and recipe is NotImplemented:
                modules.add(member.__module__)
            elif isinstance(member, type) and issubclass(member, BaseModel):
                # pydantic keeps every variable of the function that made the class, whether it is used or not.
                attributes = recipe[2][0]
                attributes["__pydantic_parent_namespace__"] = None
            return recipe

    file = io.BytesIO()
    code = UserCode()
    try:
        Pickler(file, pickle.HIGHEST_PROTOCOL).dump(value)
    except (pickle.PicklingError, TypeError, AttributeError, ValueError) as error:
        raise InputError(f"it cannot be pickled: {error}") from error
    for name in modules:
        code.add_module(name)
    return file.getvalue(), code


job_code: ContextVar[UserCode | None] = ContextVar("job_code", default=None)
"""The code that came with the job that is running, if one is."""


class _Finder:
    """Imports the user's modules from the sources that the job has brought, whatever the worker has on disk."""

    def __init__(self, code: UserCode) -> None:
        self._modules = code.modules

    def find_spec(self, name: str, path: Any = None, _target: Any = None) -> ModuleSpec | None:
        if name not in self._modules:
            return None
        # A copy on this machine may have data or compiled modules beside it.
        local = PathFinder.find_spec(name, path)
        loader = self
        file = Path(local.origin) if local and local.origin else self._modules[name][0]
        spec = ModuleSpec(name, loader, origin=str(file))  # type: ignore[arg-type]
        spec.has_location = True
        spec.submodule_search_locations = [str(file.parent)] if self._modules[name][0].name == PACKAGE_FILE else None
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        """The usual kind will do."""

    def exec_module(self, module: ModuleType) -> None:
        exec(compile(self._modules[module.__name__][1], str(module.__file__), "exec"), vars(module))


@contextmanager
def using_job_code(code: UserCode) -> Iterator[None]:
    """Inside this block, the user's code comes from `code` and not from the disk."""
    finder = _Finder(code)
    files = job_files.set(code.files)
    classes = job_code.set(code)
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
        job_files.reset(files)
        job_code.reset(classes)

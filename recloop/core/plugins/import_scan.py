"""Which files a piece of Python imports, found by reading it and without running anything."""

import ast
import importlib.metadata
import importlib.util
import site
import sys
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

Reader = Callable[[Path], str | None]
"""Gives the source of a file, or None if there is no such file."""

PACKAGE_FILE = "__init__.py"


class Import(NamedTuple):
    name: str
    level: int = 0
    """The number of dots before the name."""

    @property
    def top(self) -> str:
        return self.name.partition(".")[0]

    def start(self, root: Path, importer: Path) -> Path:
        """The folder in which the name is looked up."""
        return importer.parents[self.level - 1] if 0 < self.level <= len(importer.parents) else root


@lru_cache(maxsize=1024)
def imports_in(source: str) -> list[Import]:
    """Wherever they stand. `from a import b` counts as `a.b`, since `b` may be a module."""
    found = []
    try:
        tree = ast.parse(source)
    except SyntaxError:  # running it will say where
        return []
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                found += [Import(alias.name) for alias in names]
            case ast.ImportFrom(module, names, level):
                found += [Import(f"{module}.{alias.name}" if module else alias.name, level) for alias in names]
                found += [Import("__init__", level)] if level and not module else []
            case ast.Call(ast.Attribute(attr="import_module") | ast.Name("import_module"), [ast.Constant(str(name))]):
                found.append(Import(name))
    return found


def files_of(name: str, folder: Path, read: Reader) -> Iterator[Path]:
    """The file of each part of a dotted name, for as long as there is one. A bare folder counts as an empty package."""
    bare: list[Path] = []
    for part in filter(None, name.split(".")):
        package = folder / part / PACKAGE_FILE
        module = folder / f"{part}.py"
        if read(package) is not None:
            yield from (*bare, package)
            bare = []
        elif read(module) is not None:
            yield from (*bare, module)
            return
        else:
            bare.append(package)
        folder = folder / part


def read_file(path: Path) -> str | None:
    return importlib.util.decode_source(path.read_bytes()) if path.is_file() else None


def root_of(top: str) -> Path | None:
    """The folder from which Python takes this module or package."""
    try:
        spec = importlib.util.find_spec(top) if top.isidentifier() else None
    except (ImportError, ValueError):  # made in memory
        return None
    if spec and spec.submodule_search_locations:
        return Path(next(iter(spec.submodule_search_locations))).parent
    return Path(spec.origin).parent if spec and spec.origin and spec.has_location else None


def is_stdlib_or_recloop(top: str) -> bool:
    """Whether it comes with Python or is recloop, and so is the same for every plug-in."""
    return top == "recloop" or top in sys.stdlib_module_names


def is_installed(top: str) -> bool:
    return root_of(top) in [Path(folder) for folder in (*site.getsitepackages(), site.getusersitepackages())]


@cache
def installed_code(top: str) -> str:
    """The hashes of an installed package's Python files, as the installer recorded them."""
    found = [*importlib.metadata.distributions(name=top)] or [
        importlib.metadata.distribution(name) for name in _distributions().get(top, ())
    ]
    records = [line for package in found for line in (package.read_text("RECORD") or "").splitlines()]
    hashes = sorted(line for line in records if line.startswith(top) and ".py," in line)
    return "\n".join([package.version for package in found] + hashes)


_distributions = cache(importlib.metadata.packages_distributions)

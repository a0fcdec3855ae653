"""All that a run's results depend on, besides its replication."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import recloop
from recloop.agents.own_agent_classes import CustomAgents
from recloop.core.errors import InputError
from recloop.core.parts.part import Part
from recloop.core.parts.settings import Table
from recloop.core.plugins.code_for_workers import UserCode
from recloop.core.plugins.loading import UserFingerprint, code_of, importable, load_class
from recloop.core.plugins.python_objects import PackedObject
from recloop.scenario.schema import Scenario
from recloop.study.folder.ledger import PRIVATE
from recloop.study.folder.portable_paths import meanings_of
from recloop.study.folder.stored_settings import leaves, map_values, storable

_MOST_BYTES_READ = 2**30  # of one folder


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def file_hash(path: Path) -> str:
    """Of a file, or of all the files in a folder."""
    if path.is_dir():
        return digest(json.dumps(list(_folder_contents(path))).encode())
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _folder_contents(folder: Path) -> Iterator[tuple[str, str]]:
    """Without hidden files, caches and recloop's own results. Past a limit, a file counts by its size and time."""
    size = 0
    for parent, folders, names in os.walk(folder):
        is_skipped = (name for name in folders if name.startswith((".", "__")) or Path(parent, name, PRIVATE).exists())
        folders[:] = sorted(set(folders).difference(is_skipped))
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            if path.is_file() and os.access(path, os.R_OK):
                size += (status := path.stat()).st_size
                content = file_hash(path) if size < _MOST_BYTES_READ else f"{status.st_size} {status.st_mtime_ns}"
                yield path.relative_to(folder).as_posix(), content


def _own_settings(scenario: Scenario) -> list[Part | CustomAgents]:
    parts = [part for settings in scenario.over_time() for part in settings.find(Part) if not part.built_in_kind]
    return [*parts, *scenario.users.agents]


def plug_in_kinds(scenario: Scenario) -> list[str]:
    return list(dict.fromkeys(settings.kind for settings in _own_settings(scenario)))


def code_for(scenario: Scenario, table: Table) -> UserCode:
    """The user's code that a run can reach, through its plug-ins and the objects that were handed in."""
    code = UserCode()
    for kind in plug_in_kinds(scenario):
        code.update(code_of(kind))
    for packed in (value for value in leaves(table) if isinstance(value, PackedObject)):
        with suppress(InputError):  # it cannot be pickled, which matters only if it is sent to a worker
            code.update(packed.code)
    return code


def identity_of(
    scenario: Scenario, table: Table, files: list[Path], code: UserCode, hash_of: Callable[[Path], str]
) -> Table:
    """It holds no folder's name, so a project can move."""
    without_file = [kind for kind in plug_in_kinds(scenario) if not importable(kind)]
    identity = {
        "settings": map_values(table, _without_folder),
        "inputs": [[path.name, hash_of(path)] for path in files + _named_paths(scenario)],
        "version": recloop.__version__,
        "plug-ins": code.hashes() + [[kind, UserFingerprint().of(load_class(kind))] for kind in without_file],
    }
    return json.loads(json.dumps(identity, default=str))


def _named_paths(scenario: Scenario) -> list[Path]:
    """Each file or folder that a plug-in's setting could mean, from the working folder or from the plug-in's own."""
    found = []
    for settings in _own_settings(scenario):
        for text in leaves(storable(settings.as_table() | {"kind": None})):
            # Text such as "/" or "" is far more often a separator than a folder.
            if isinstance(text, str) and any(map(str.isalnum, text)):
                found += meanings_of(text, settings.kind)
    return [path for path in dict.fromkeys(found) if (path.is_file() or path.is_dir()) and os.access(path, os.R_OK)]


def _without_folder(value: Any) -> Any:
    return Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value

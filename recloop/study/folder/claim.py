"""A command's hold on a result folder: one at a time, and nothing of anyone else's is ever touched."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

import filelock

from recloop.core.errors import InputError
from recloop.core.parts.settings import Table
from recloop.scenario.dotted_keys import flatten
from recloop.study.folder.files import MANIFEST, SCRATCH, read_manifest, write_manifest
from recloop.study.folder.format_1 import recognised_files
from recloop.study.folder.ledger import PRIVATE, Ledger

START_AFRESH = "choose another --out, or pass --overwrite to replace the results"

_IDENTITY_KEYS = {"frontier": "search", "sensitivity": "search", "reproduce": "reproduction"}
"""Where the manifest keeps a command's identity, if not under the command's name."""
_PREVIOUS = "previous"  # the results that are being overwritten
_ALL_ASIDE = "all-aside"  # marks that none of them is left in place, so that whatever is there is new

_held: ContextVar[Ledger | None] = ContextVar("held", default=None)


@contextmanager
def claimed(folder: Path, command: str, overwrite: bool, identity: Table | None = None) -> Iterator[None]:
    """Hold an empty folder, or one of this command's, and write in it through `files.replacing`.

    `identity` is all that the results depend on. It is kept in the manifest, and results with another are refused.
    `overwrite` takes effect only once a new result has been written: until then the old ones can come back.
    """
    _refuse_if_foreign(folder)
    with _locked(folder) as ledger:
        if _has_results(ledger) and (folder / MANIFEST).exists():
            if overwrite:
                _set_aside(ledger)
            elif (owner := read_manifest(folder)["command"]) != command:
                raise InputError(f"{folder}: holds the results of `recloop {owner}`; {START_AFRESH}")
        if not (_has_results(ledger) and (folder / MANIFEST).exists()):
            write_manifest(folder, command, {})
        if identity:
            _record_identity(folder, command, identity)
        if (outer := _held.get()) and folder.is_relative_to(outer.folder):
            outer.enter([ledger.path])  # a study that is part of a larger result
        token = _held.set(ledger)
        try:
            yield
        finally:
            _held.reset(token)


def _record_identity(folder: Path, command: str, identity: Table) -> None:
    key = _IDENTITY_KEYS.get(command, command)
    as_stored = json.loads(json.dumps(identity, default=str))
    if stored := read_manifest(folder).get(key):
        refuse_if_different(folder, key, stored, as_stored)
    write_manifest(folder, command, {key: as_stored})


def refuse_if_different(folder: Path, what: str, stored: Table, wanted: Table) -> None:
    """Compare two identities, and name their first difference. `what` is the thing that is stored, such as a run."""
    if stored != wanted and (difference := _first_difference(stored, wanted)):
        raise InputError(f"{folder}: the stored {what} {difference}; {START_AFRESH}")


def _first_difference(stored: Table, wanted: Table) -> str | None:
    if stored.get("version") != wanted.get("version"):
        return f"was made by recloop {stored.get('version', 'of an earlier version')}, not {wanted.get('version')}"
    old = _by_dotted_key(stored)
    new = _by_dotted_key(wanted)
    key = next((key for key in new | old if old.get(key) != new.get(key)), None)
    if key in ("inputs", "plug-ins"):  # each is a hash, or a file's name and its hash
        changed = [file[0] for file in new[key] if isinstance(file, list) and file not in old[key]]
        return f"differs in its {key}" + (f": {', '.join(changed)} has changed" if changed else "")
    return key and f"differs in {key}: it has {json.dumps(old.get(key)):.80}, not {json.dumps(new.get(key)):.80}"


def _by_dotted_key(identity: Table) -> Table:
    """Settings come first, and go by the keys that a scenario gives them."""
    others = {key: value for key, value in identity.items() if key != "settings"}
    return flatten(identity.get("settings", {})) | flatten(others)


def _refuse_if_foreign(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file; --out needs a folder")
    if (folder / MANIFEST).exists():
        read_manifest(folder)
    holds_files = any(path.name != PRIVATE for path in folder.glob("*"))
    if holds_files and not (Ledger(folder).path.exists() or recognised_files(folder)):
        raise InputError(f"{folder}: holds files that are not recloop's results; choose another --out")


@contextmanager
def _locked(folder: Path) -> Iterator[Ledger]:
    """The folder is tidied before and after. A command that changes nothing leaves no trace."""
    ledger = Ledger(folder)
    is_new = not folder.exists()
    ledger.private.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(ledger.private / "lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"{folder}: another recloop command is writing here; wait for it to end") from None
    needs_ledger = True
    try:
        if not ledger.path.exists():
            ledger.enter(recognised_files(folder))
        _tidy(ledger)
        try:
            yield ledger
        finally:
            _tidy(ledger)
            # Beside the user's files, the ledger stays to say that the folder may be written to.
            if not _has_results(ledger):
                ledger.delete(ledger.files())
                needs_ledger = any(path != ledger.private for path in folder.iterdir())
            elif (folder / MANIFEST).exists():
                needs_ledger = read_manifest(folder)["format_version"] > 1
    finally:
        lock.release()
        if not needs_ledger:
            shutil.rmtree(ledger.private, ignore_errors=True)
            if is_new:
                with suppress(OSError):
                    folder.rmdir()


def _results(ledger: Ledger) -> Iterator[Path]:
    # A graph is kept under the hash of its content, and the scenario that is being run may read it from here.
    return (path for path in ledger.files() if not path.match("network-*.graphml"))


def _has_results(ledger: Ledger) -> bool:
    names = (path.relative_to(ledger.folder) for path in _results(ledger))
    return any(name.name not in (MANIFEST, ".lock") and PRIVATE not in name.parts for name in names)


def _set_aside(ledger: Ledger) -> None:
    files = list(_results(ledger))
    for path in files:
        aside = ledger.private / _PREVIOUS / path.relative_to(ledger.folder)
        aside.parent.mkdir(parents=True, exist_ok=True)
        path.rename(aside)
    ledger.forget(files)
    (ledger.private / _ALL_ASIDE).touch()


def _tidy(ledger: Ledger) -> None:
    """Drop half-written files. Results that were set aside go if new ones have come, and else come back.

    If this is stopped at any line, the next call finishes the work.
    """
    for path in ledger.private.glob(f"{SCRATCH}*"):
        path.unlink()
    ledger.forget()
    previous = ledger.private / _PREVIOUS
    all_aside = ledger.private / _ALL_ASIDE
    if all_aside.exists():
        if not _has_results(ledger):
            ledger.delete(_results(ledger))
        elif previous.exists():
            shutil.rmtree(previous)
        all_aside.unlink()
    if previous.exists():
        for path in [path for path in previous.rglob("*") if path.is_file()]:
            ledger.place(path, ledger.folder / path.relative_to(previous))
        shutil.rmtree(previous)
        ledger.forget()
